"""Networks with a softmax output, which differ in their loss."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from ldlkit._support.state import stores
from ldlkit.estimators.base import FLAG, DistributionLearner, Method, Number, TrainingSet, register
from ldlkit.estimators.networks.hidden_layer import RULES, SEARCH_SPACE, HiddenLayer
from ldlkit.estimators.papers import GENG_2016
from ldlkit.optim.losses.base import Loss, through_softmax
from ldlkit.optim.losses.distribution import entropy, squared_error
from ldlkit.optim.losses.tolerant import tolerant_kl


@register
class AABP(DistributionLearner):
    """A back-propagation network, P = softmax(sigmoid(XW + b) V + c). It minimises:

        1/2 ||P - D||^2 + alpha/2 ||weights||^2

    Parameters
    ----------
    n_hidden : int
    alpha : float
    early_stopping : bool
        Whether held-out training rows choose the number of iterations, up to `max_iter`.
    standardize : bool
    tol, max_iter
        Training is meant to stop early, so reaching `max_iter` raises no warning.
    random_state : int, RandomState or None

    Attributes
    ----------
    coef_, intercept_ : arrays (n_hidden, d) and (n_hidden,), in the units of X
    head_ : DenseHead
        The output layer.
    objective_, n_iter_
    """

    method = Method(
        "aa-bp",
        GENG_2016,
        "A small neural network, for many rows and curved effects.",
        "Trains by L-BFGS with early stopping, not by gradient descent. That the paper's output "
        "is a softmax is unverified; its package has two tanh layers and a linear output.",
    )
    search_space = SEARCH_SPACE
    paper_settings = {"early_stopping": False, "standardize": False, "max_iter": 100}
    rules = RULES

    n_hidden: int = 64
    _: KW_ONLY
    alpha: float = 0.0
    early_stopping: bool = True
    standardize: bool = True
    tol: float = 1e-4
    max_iter: int = 200
    random_state: Any = 0

    def _engine(self, data: TrainingSet) -> HiddenLayer:
        return HiddenLayer(
            self, loss=lambda rows: through_softmax(squared_error(rows.D, rows.weights))
        )


@register
@stores(tolerance="tolerance_")
class DeltaLDL(DistributionLearner):
    """A network that raises the share of rows whose KL is small. It minimises:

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
    rules = RULES | {
        "tolerance": Number(least=1e-6, below=100, also=("auto",)),
        "calibrate": FLAG,
    }
    search_space = SEARCH_SPACE

    n_hidden: int = 64
    _: KW_ONLY
    tolerance: float | str = "auto"
    calibrate: bool = True
    alpha: float = 0.0
    early_stopping: bool = True
    standardize: bool = True
    tol: float = 1e-4
    max_iter: int = 200
    random_state: Any = 0

    def _fit(self, data: TrainingSet) -> None:
        to_uniform = np.log(data.n_labels) - np.average(entropy(data.D), weights=data.weights)
        self.tolerance_ = float(
            max(to_uniform, 1e-6) if self.tolerance == "auto" else self.tolerance
        )
        super()._fit(data)

    def _engine(self, data: TrainingSet) -> HiddenLayer:
        return HiddenLayer(self, loss=self._loss, sharpens=self.calibrate)

    def _loss(self, data: TrainingSet) -> Loss:
        return tolerant_kl(data.D, data.weights, self.tolerance_)
