"""The label distribution learning machine."""

from collections.abc import Iterator
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state, gen_batches
from sklearn.utils.metaestimators import available_if

from ldlkit._support.arrays import row_blocks
from ldlkit._support.state import stores
from ldlkit._support.types import Array, Data
from ldlkit.estimators.base import (
    COUNT,
    Choice,
    Method,
    Number,
    TopLabelLearner,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import LinearFit, RidgePath, Settings
from ldlkit.estimators.linear.engine.model import Tuning
from ldlkit.estimators.margin import theory
from ldlkit.estimators.margin.machine import (
    MARGIN_RULES,
    SubgradientDescent,
    margin_engine,
    output_link,
    support_rows,
)
from ldlkit.optim.solvers.sgd import Descent
from ldlkit.training import inputs
from ldlkit.training.inputs import over_labels
from ldlkit.training.target import Target


@register
@stores(support_rows="support_", descent="descent_")
class LDLM(TopLabelLearner):
    """Label distribution learning machine: a linear large-margin classifier that learns from D.

    With scores f = xW + b, y a row's top label, L its one-hot row, beta its second margin and
    (t)+ = max(t, 0), it minimises:

        alpha/2 ||W||^2 + sum over rows of
            (||f - L||_1 - rho)+ / (1 - rho)
            + margin_weight * sum_{j != y} (rho - f_y + f_j)+ / rho
            + adaptive_weight * (sum_{j != y} |f_j - d_j| - beta)+

    Parameters
    ----------
    alpha : float or "auto"
        The paper's lambda 1. "auto" chooses it by 0/1 loss on held-out training rows.
    margin_weight, adaptive_weight : float
        The paper's lambda 2 and lambda 3.
    rho : float between 0 and 1
        The radius of the tube, and the margin.
    link : "identity" or "softmax"
        "softmax" is the variant in the authors' code: f = softmax(xW + b), with no division by
        1 - rho or rho. It is not convex.
    kernel : "linear", "rbf" or "exponential"
        A kernel replaces x by its features, which the paper leaves open.
    gamma : float or "auto"
        The kernel is exp(-gamma r^2) or exp(-gamma r) at distance r.
    n_landmarks : int
        A kernel model is exact up to this many rows, and Nystroem's approximation beyond.
    solver : "lbfgs" or "sgd"
        "sgd" is the paper's Algorithm 1, and enables `partial_fit`.
    standardize, fit_intercept : bool
        The penalty acts on the weights of standardised features, and never on the intercept.
    tol : float
        Roughly the share of the objective by which "lbfgs" may miss the optimum.
    max_iter : int
        The limit for "lbfgs"; the number of batches for "sgd".
    batch_size : int
    learning_rate : float or "auto"
        For "sgd". A number is the paper's fixed rate; "auto" needs no tuning.
    random_state : int, RandomState or None
        Draws the batches of "sgd". "lbfgs" uses no randomness.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
        With a kernel, one column for each landmark of `kernel_`.
    intercept_ : array (m,)
    alpha_, objective_, n_iter_
        The penalty used, the objective reached, and the iterations taken.
    support_ : array
        The training rows that lie outside the tube and inside the margin, for data in memory.

    Notes
    -----
    The three losses are the tube, the margin and the adaptive loss. "lbfgs" smooths their kinks,
    less at each stage, on the principal axes of X; by default it ends within 0.5% of the optimum.
    The departures from the paper, and their reasons:

    - alpha is tuned, from the constant model down. The paper's 0.001 is almost no penalty, and
      overfits when it is solved accurately.
    - rho is 0.1, not 0.01, and both weights are 1. Once alpha is tuned they matter little, and
      the solver is quicker.
    - Features are standardised and there is an intercept, or their units would decide the result.
    - "sgd" uses the objective's own subgradient. As printed, Algorithm 1's margin term does not
      push the top label, and its adaptive term does not skip it.
    - The scores aim at one-hot rows, so `predict_proba` is their softmax at a fitted temperature.
      If that does worse than the constant predictor, the shares are centred on the training
      mean, and only the top label keeps its rank.
    - A kernel's width is that of least leave-one-out error in kernel ridge.

    Examples
    --------
    >>> X = [[0], [1], [2], [3]]
    >>> votes = [[8, 2, 0], [6, 3, 1], [1, 3, 6], [0, 2, 8]]
    >>> LDLM(alpha=1).fit(X, votes).predict(X).tolist()
    [0, 0, 2, 2]
    """

    method = Method(
        "ldlm",
        "Wang & Geng, Label Distribution Learning Machine, ICML 2021",
        "Only the top label matters; linear, or with kernel=rbf nonlinear.",
        "Standardises, adds an intercept and tunes alpha; solves by smoothed L-BFGS.",
    )
    rules = MARGIN_RULES | {
        "link": Choice("identity", "softmax"),
        "solver": Choice("lbfgs", "sgd"),
        "batch_size": COUNT,
        "learning_rate": Number(positive=True, also=("auto",)),
    }
    search_space = {"rho": [0.1, 0.5], "adaptive_weight": [0.1, 1.0]}

    alpha: float | str = "auto"
    _: KW_ONLY
    margin_weight: float = 1.0
    adaptive_weight: float = 1.0
    rho: float = 0.1
    link: str = "identity"
    kernel: str = "linear"
    gamma: float | str = "auto"
    n_landmarks: int = 2500
    solver: str = "lbfgs"
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-3
    max_iter: int = 5000
    batch_size: int = 64
    learning_rate: float | str = "auto"
    random_state: Any = 0

    def outputs(self, X: Data) -> Array:
        """The n x m values f to which the losses apply. They are sharpened, not estimates of D."""
        return output_link(self).shares(self._scores(self._checked(X)))

    def certify(self, X: Data, y: Data) -> theory.Certificates:
        """The rows of (X, y) whose prediction the paper's theorems prove right."""
        return theory.certify(over_labels(y, self.label_names_), self.outputs(X))

    def generalization_bounds(
        self, X: Data, y: Data, delta: float = 0.05
    ) -> dict[str, theory.Bound]:
        """The paper's bounds, which hold with probability 1 - delta, on the training rows (X, y).

        "svr_rho" and "svrm" (Theorem 3) bound 0/1 loss, and "ldlm" (Theorem 6) error probability.
        The intercept counts as the weight of a constant feature.

        They reconstruct Theorems 3 and 6, whose square roots are unverified against the paper.
        With r the largest row norm and Lambda the largest column norm of W, let
        c = r Lambda m / sqrt(n). The complexity terms are 2 sqrt(2) c / (1 - rho) for the tube,
        4 c / rho for the margin, and 2 sqrt(2) c for the adaptive loss. The confidence term is
        sqrt(ln(1/delta) / 2n), with 2/delta where the lesser of two bounds is taken. The theorems
        fix r and Lambda beforehand, whereas these are read off the fit.
        """
        if self.link != "identity" or self.kernel != "linear":
            raise ValueError("The paper's bounds hold for link='identity' and kernel='linear'.")
        features, scaling = self._checked(X), Settings.of(self).scaling(self.spread_)
        weights = np.divide(
            self.coef_, scaling.factor, out=np.zeros_like(self.coef_), where=scaling.factor > 0
        )
        bias = self.intercept_ + self.coef_ @ scaling.offset
        blocks = (scaling.apply(features[rows]) for rows in row_blocks(*features.shape))
        radius = max(np.square(block).sum(axis=1).max() for block in blocks) + self.fit_intercept
        capacity = np.sqrt(radius * (np.square(weights).sum(axis=1) + bias**2).max())
        D = over_labels(y, self.label_names_)
        if len(D) != features.shape[0]:
            raise ValueError(f"X has {features.shape[0]} rows but D has {len(D)}.")
        return theory.generalization_bounds(D, self._scores(features), self.rho, capacity, delta)

    @available_if(lambda self: self.solver == "sgd")
    def partial_fit(
        self, X: Data, y: Data, classes: Data = None, sample_weight: Data = None
    ) -> Self:
        """One pass of Algorithm 1 over these rows, in order, from where the last call stopped.

        With class labels, the first call must list all `classes`. The scaling follows all rows so
        far. ``alpha="auto"`` is chosen on the first call's rows, and shares are calibrated on the
        latest call's.
        """
        self._check_parameters()
        first = not hasattr(self, "descent_")
        names = _labels_of_stream(y, classes) if first else self.label_names_
        data = self._training_set(X, over_labels(y, names), sample_weight, None, reset=first)
        data = data.with_weight()
        engine = margin_engine(self, data)
        if first:
            weights, tuning = RidgePath(engine, data).tune()
            # The constant model would stay constant however many rows were to follow.
            alpha = data.weights.sum() if tuning.is_constant else weights.alpha
            self.descent_ = Descent.from_zero(data.X.shape[1], data.n_labels)
        else:
            alpha = self.alpha_
        self.spread_ = data.spread if first else self.spread_ + data.spread
        descent = SubgradientDescent(engine, alpha, self.learning_rate, self.spread_)
        model = descent.run(self.descent_, data, gen_batches(len(data), self.batch_size))
        self.predictor_ = engine.link.finish(LinearFit(model, Tuning()), data)
        self.label_names_ = names
        self.__dict__.pop("checks_", None)  # they were of another model
        return self

    def can_stream(self) -> bool:
        return self.solver == "lbfgs" and self.kernel == "linear"

    def _check_combination(self) -> None:
        if self.kernel != "linear" and (self.solver == "sgd" or not self.fit_intercept):
            raise ValueError("A kernel needs solver='lbfgs' and fit_intercept=True.")

    def _fit(self, data: TrainingSet) -> None:
        engine = margin_engine(self, data)
        if self.solver == "lbfgs":
            self.predictor_ = engine.fit(data)
        else:
            weights, tuning = RidgePath(engine, data).tune()
            self.descent_ = Descent.from_zero(data.X.shape[1], data.n_labels)
            descent = SubgradientDescent(engine, weights.alpha, self.learning_rate, data.spread)
            model = descent.run(self.descent_, data, _random_batches(self, len(data)))
            self.predictor_ = engine.link.finish(LinearFit(model, tuning, self.fit_intercept), data)
        if not data.whole:
            self.support_ = support_rows(self, data)
        elif data.whole.blocks.in_memory:
            found = data.whole.blocks.map(partial(support_rows, self)).results()
            self.support_ = np.concatenate(list(found))


def _random_batches(model: LDLM, n_rows: int) -> Iterator[Array | slice]:
    random, size = check_random_state(model.random_state), model.batch_size
    for _ in range(model.max_iter):
        yield slice(None) if size >= n_rows else random.randint(n_rows, size=size)


def _labels_of_stream(y: Data, classes: Data) -> Array:
    if not inputs.is_class_labels(y):
        return Target.of(y).labels
    if classes is None:
        raise ValueError("The first call to partial_fit with class labels must pass classes.")
    return np.unique(classes)
