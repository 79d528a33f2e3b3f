"""Networks with one hidden layer."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ldlkit import metrics
from ldlkit._support.rules import FLAG
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import HeldOut, Method, Number, TrainingSet
from ldlkit.estimators.base.network import HiddenLayer, log_mean
from ldlkit.estimators.base.sharpening import Sharpening
from ldlkit.estimators.tuning import Trial
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.differences import difference_error, differences, from_differences
from ldlkit.optim.losses.distribution import entropy, kl_of_scores
from ldlkit.optim.losses.heads import ConditionalHead, DenseHead, Head
from ldlkit.optim.losses.tolerant import tolerant_kl
from ldlkit.simplex import clip, floor_for, softmax

_SEARCH_SPACE: dict[str, list[Any]] = {"n_hidden": [16, 64, 128], "alpha": [0.0, 1e-3, 1e-1]}
_MAX_DIFFERENCES = 5 * 10**7


class DeltaLDL(HiddenLayer):
    """A network that raises the share of rows whose KL is small. It minimises::

        sum_i integral_0^tolerance sigmoid(KL(D_i, P_i) - t) dt + alpha/2 ||weights||^2

    The integral is shifted and scaled to agree with KL where that is small.

    Parameters
    ----------
    tolerance : float or "auto"
        "auto" is the paper's: the mean KL from the training rows to the uniform row.
    calibrate : bool
        A loss that gives up on far rows makes predictions too sharp, and on peaked data worse by
        KL than the constant. True lets the rows that stop training also set their sharpness.
    n_hidden, alpha, early_stopping, standardize, tol, max_iter, random_state
        As in `AABP`.

    Attributes
    ----------
    coef_, intercept_ : arrays (n_hidden, d) and (n_hidden,), in the units of X
    head_ : DenseHead
    sharpening_, tolerance_, objective_, n_iter_
    """

    method = Method(
        "delta-ldl",
        "Li, Wu, Lu & Jia, Approximately Correct Label Distribution Learning, ICML 2025",
        "Most rows should be nearly right, even if a few are far off.",
        "Integrates in closed form, trains by L-BFGS with early stopping, not by Adam, and "
        "calibrates the shares. Follows the network in PyLDL; the paper's architecture and "
        "settings are unverified.",
    )
    rules = HiddenLayer.rules | {
        "tolerance": Number(least=1e-6, below=100, also=("auto",)),
        "calibrate": FLAG,
    }
    search_space = _SEARCH_SPACE

    def __init__(
        self,
        n_hidden: int = 64,
        *,
        tolerance: float | str = "auto",
        calibrate: bool = True,
        alpha: float = 0.0,
        early_stopping: bool = True,
        standardize: bool = True,
        tol: float = 1e-4,
        max_iter: int = 200,
        random_state: Any = 0,
    ) -> None:
        self.n_hidden = n_hidden
        self.tolerance = tolerance
        self.calibrate = calibrate
        self.alpha = alpha
        self.early_stopping = early_stopping
        self.standardize = standardize
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _fit(self, data: TrainingSet) -> None:
        to_uniform = np.log(data.n_labels) - np.average(entropy(data.D), weights=data.weights)
        self.tolerance_ = float(
            max(to_uniform, 1e-6) if self.tolerance == "auto" else self.tolerance
        )
        self.sharpening_ = Sharpening(1.0, *np.zeros((2, data.n_labels)))
        super()._fit(data)

    def _loss(self, data: TrainingSet) -> Loss:
        return tolerant_kl(data.D, data.weights, self.tolerance_)

    def _best_stage(
        self, data: TrainingSet, held_out: HeldOut, trials: Iterable[Trial[int]]
    ) -> int:
        if not self.calibrate:
            return super()._best_stage(data, held_out, trials)

        def calibrated(trial: Trial[int]) -> Trial[tuple[int, Sharpening]]:
            P, sharpening = trial.outputs, self.sharpening_
            if trial.setting:  # stage 0 is the constant predictor
                sharpening = Sharpening.fit(P, held_out, data.mean, metrics.kl.loss)
            return Trial((trial.setting, sharpening), sharpening.apply(P))

        stage, self.sharpening_ = held_out.best(metrics.kl.loss, map(calibrated, trials)).setting
        return stage

    def _shares(self, outputs: Array) -> Array:
        return clip(softmax(outputs), 1e-30)

    def _distribution(self, X: Matrix) -> Array:
        return self.sharpening_.apply(super()._distribution(X))


class BCPNN(HiddenLayer):
    """`CPNN` for labels without an order: each label shifts the hidden units by a free u_j.

    With P_i the softmax over j of v' sigmoid(W'x_i + b + u_j) + ln(mean D_j), it minimises::

        sum_i KL(D_i, P_i) + alpha/2 ||weights||^2

    Parameters
    ----------
    augment : bool
        True gives the paper's ACPNN, which also trains on sharpened copies of each row.
    n_hidden, alpha, early_stopping, standardize, tol, max_iter, random_state
        As in `AABP`.

    Attributes
    ----------
    coef_, intercept_ : arrays (n_hidden, d) and (n_hidden,), in the units of X
    head_ : ConditionalHead
        The u_j and v.
    objective_, n_iter_
    """

    method = Method(
        "bcpnn",
        "Yang, Sun & Sun, Learning Visual Sentiment Distributions via Augmented Conditional "
        "Probability Neural Network, AAAI 2017",
        "cpnn for labels that have no order; augment=True gives ACPNN.",
        "Trains by L-BFGS with early stopping, not by Rprop, and adds the log of the mean "
        "distribution to the scores. With augment, each label at or above the mean share gets "
        "five rescaled copies, which share their row's weight; the paper leaves that open, so it "
        "is unverified.",
    )
    rules = HiddenLayer.rules | {"augment": FLAG}
    search_space = _SEARCH_SPACE | {"augment": [False, True]}

    def __init__(
        self,
        n_hidden: int = 64,
        *,
        augment: bool = False,
        alpha: float = 0.0,
        early_stopping: bool = True,
        standardize: bool = True,
        tol: float = 1e-4,
        max_iter: int = 200,
        random_state: Any = 0,
    ) -> None:
        self.n_hidden = n_hidden
        self.augment = augment
        self.alpha = alpha
        self.early_stopping = early_stopping
        self.standardize = standardize
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _head(self, data: TrainingSet, random: np.random.RandomState) -> Head:
        # Dealt out by the labels' mean shares, so that the order of the columns does not matter.
        shifts = random.normal(scale=3, size=(data.n_labels, self.n_hidden))
        parameters = np.vstack([shifts[data.mean.argsort().argsort()], np.zeros(self.n_hidden)])
        return ConditionalHead(parameters, np.eye(data.n_labels), log_mean(data))

    def _loss(self, data: TrainingSet) -> Loss:
        return kl_of_scores(with_sharpened_copies(data.D) if self.augment else data.D, data.weights)


def with_sharpened_copies(D: Array) -> Array:
    """The mean of each row and its copies, in which one large share d grows by d^2 / t, t = 1..5.

    Cross-entropy is linear in its targets, so training on the mean is training on them all.
    """
    is_large = D.shape[1] * D > 1 - 1e-12
    sums = D.copy(order="F")
    for t in range(1, 6):
        growth = D**2 / t
        rescaling = is_large / (1 + growth)
        sums += D * rescaling.sum(axis=1, keepdims=True) + growth * rescaling
    return sums / sums.sum(axis=1, keepdims=True)


class DuoLDL(HiddenLayer):
    """A network with a tanh output o_jk for each pair of labels. It minimises::

        1/(2m) sum_i sum_{j<k} (o_ijk - (D_ij - D_ik))^2 + alpha/2 ||weights||^2

    It predicts (1 + sum_k o_jk) / m, where o_kj = -o_jk, raised to a small floor.

    Parameters
    ----------
    n_hidden, alpha, early_stopping, standardize, tol, max_iter, random_state
        As in `AABP`.

    Attributes
    ----------
    coef_, intercept_ : arrays (n_hidden, d) and (n_hidden,), in the units of X
    head_ : DenseHead
    floor_, objective_, n_iter_
    """

    method = Method(
        "duo-ldl",
        "Zychowski & Mandziuk, Duo-LDL Method for Label Distribution Learning Based on Pairwise "
        "Class Dependencies, Applied Soft Computing 2021",
        "There are few labels, and the gaps between them are what you care about.",
        "Has one output for each pair of labels, not two that mirror each other, floors the "
        "predictions, and trains by L-BFGS with early stopping. Follows the network in PyLDL; the "
        "paper's activations, penalty and schedule are unverified.",
    )
    search_space = _SEARCH_SPACE

    def _fit(self, data: TrainingSet) -> None:
        n_pairs = data.n_labels * (data.n_labels - 1) // 2
        if n_pairs * max(len(data), data.n_labels) > _MAX_DIFFERENCES:
            raise ValueError(
                f"DuoLDL has an output for each pair of labels, and {n_pairs:,} pairs on "
                f"{len(data):,} rows are too many. Use aa-bp."
            )
        self.floor_ = floor_for(data.mean)
        super()._fit(data)

    def _head(self, data: TrainingSet, random: np.random.RandomState) -> Head:
        (gaps,) = differences(clip(data.mean[None], self.floor_))
        return DenseHead.constant(self.n_hidden, np.arctanh(gaps) / self._gain)

    def _loss(self, data: TrainingSet) -> Loss:
        return difference_error(data.D, data.weights, self._gain)

    def _shares(self, outputs: Array) -> Array:
        gaps = np.tanh(self._gain * outputs)
        return clip(from_differences(gaps, len(self.floor_)), self.floor_)

    @property
    def _gain(self) -> float:
        """Differences are small. Without this so is the head, and the first layer never learns."""
        return len(self.floor_) ** -1.5
