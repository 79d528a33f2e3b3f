"""Multi-output support vector regression, on the top label or on the logits of the shares."""

from dataclasses import KW_ONLY
from typing import Any

from ldlkit.estimators.base import (
    PENALTY,
    DistributionLearner,
    Method,
    Number,
    TopLabelLearner,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import DataLoss, LinearEngine, Link, Solver
from ldlkit.estimators.margin import support_vector
from ldlkit.estimators.margin.links import Sigmoids, TopLabel, logits
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.hinges import tube
from ldlkit.simplex import one_hot

_LINEAR_AS_PUBLISHED: dict[str, Any] = {"C": 1.0, "standardize": False}


@register
class SVR(TopLabelLearner):
    """A classifier that regresses the one-hot row L_i of the top label. It minimises:

        1/2 ||W||^2 + C sum_i max(0, ||F_i - L_i|| - epsilon)^2

    Parameters
    ----------
    C : float or "auto"
        "auto" chooses by 0/1 loss on held-out training rows.
    epsilon : float
        The radius of the ball within which a row costs nothing.
    kernel : "linear" or "rbf"
    gamma : float, "distance" or "features"
        The RBF kernel is exp(-gamma ||x - z||^2). "distance" is 1 / (2 s^2) for the mean distance
        s between rows, and "features" is 1 / d.
    n_landmarks : int
        The RBF kernel is exact up to this many distinct rows, and approximated beyond.
    standardize, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d) in the units of X, or (m, landmarks)
    intercept_ : array (m,)
    kernel_ : Kernel or None
    calibration_, C_, objective_, n_iter_
        `objective_` is the objective divided by C.
    """

    method = Method(
        "svr",
        "Sanchez-Fernandez, de-Prado-Cumplido, Arenas-Garcia & Perez-Cruz, SVM Multiregression "
        "for Nonlinear Channel Estimation in MIMO Systems, IEEE TSP 2004",
        "A baseline for the top label that ignores the other shares.",
        "L-BFGS replaces reweighted least squares, and the shares are calibrated. Which code the "
        "paper of ldlm ran is unverified.",
    )
    search_space = {"epsilon": [0.1, 0.5], "kernel": ["linear", "rbf"]}
    paper_settings = _LINEAR_AS_PUBLISHED
    rules = support_vector.RULES | {"epsilon": PENALTY}

    C: float | str = "auto"
    _: KW_ONLY
    epsilon: float = 0.1
    kernel: str = "linear"
    gamma: float | str = "distance"
    n_landmarks: int = 500
    standardize: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        loss = DataLoss.smooth(self._tube, stiffness=lambda _: 2.0)
        return support_vector.machine(self, data, TopLabel(Link()), loss, Solver())

    def _tube(self, rows: TrainingSet) -> Loss:
        return tube(one_hot(rows.D.argmax(axis=1), rows.n_labels), rows.weights, self.epsilon)


@register
class LDLSVR(DistributionLearner):
    """Regresses the logits T of the shares, and predicts sigmoid(F) rescaled. It minimises:

        1/2 ||W||^2 + C sum_i max(0, ||F_i - T_i|| / 4 - epsilon)^2

    A share of zero first becomes 1 / (10 m).

    Parameters
    ----------
    C : float or "auto"
        "auto" chooses by KL on held-out training rows.
    epsilon : float
        The paper's 0.1 is wider than all the variation in nearly uniform data.
    negligible : float
        A share of up to negligible / m counts as zero. Its huge logit would swamp the others.
    kernel, gamma, n_landmarks, standardize, tol, max_iter
        As in `SVR`.

    Attributes
    ----------
    coef_ : array (m, landmarks), or (m, d) in the units of X
    intercept_ : array (m,)
    kernel_ : Kernel or None
    C_, objective_, n_iter_
        `objective_` is the objective divided by C.
    """

    method = Method(
        "ldl-svr",
        "Geng & Hou, Pre-Release Prediction of Crowd Opinion on Movies by Label Distribution "
        "Learning, IJCAI 2015",
        "Curved effects in up to a few thousand rows, and few shares of zero.",
        "Minimises the stated objective by L-BFGS, on landmarks; the weights in the paper and in "
        "its package belong to other objectives. By default the tube is narrower, and tiny "
        "shares count as zero.",
    )
    rules = SVR.rules | {"negligible": Number(below=1)}
    search_space = {"epsilon": [0.001, 0.01, 0.1], "kernel": ["rbf", "linear"]}
    paper_settings = _LINEAR_AS_PUBLISHED | {
        "epsilon": 0.1,
        "negligible": 0.0,
        "kernel": "linear",
    }
    """As in the paper of LDLM. The method's own paper has ``kernel="rbf"``."""

    C: float | str = "auto"
    _: KW_ONLY
    epsilon: float = 0.001
    negligible: float = 0.01
    kernel: str = "rbf"
    gamma: float | str = "distance"
    n_landmarks: int = 500
    standardize: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        loss = DataLoss.smooth(self._tube, stiffness=lambda _: 2 / 16)
        return support_vector.machine(self, data, Sigmoids(), loss, Solver())

    def _tube(self, rows: TrainingSet) -> Loss:
        return tube(logits(rows.D, self.negligible), rows.weights / 16, 4 * self.epsilon)
