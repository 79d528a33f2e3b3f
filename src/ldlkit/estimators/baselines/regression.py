"""Multi-output support vector regression, on the top label or on the logits of the shares."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import logit

from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import PENALTY, DistributionLearner, Method, TrainingSet
from ldlkit.estimators.base.kernel import KernelPath
from ldlkit.estimators.base.linear import TopLabelRidgePath
from ldlkit.estimators.base.softmax import kl_of_softmax
from ldlkit.objectives.base import Loss
from ldlkit.objectives.hinges import tube
from ldlkit.simplex import floor_for, one_hot, softmax
from ldlkit.solvers import Solution
from ldlkit.solvers.ridge_penalised import RidgePenalised

_LINEAR_AS_PUBLISHED: dict[str, Any] = {"C": 1.0, "standardize": False}


class _TubeRegression(KernelPath):
    rules = KernelPath.rules | {"epsilon": PENALTY}

    def _loss(self, data: TrainingSet) -> Loss:
        raise NotImplementedError

    def _solve(
        self, problem: RidgePenalised, data: TrainingSet, start: Array, tol: float, max_iter: int
    ) -> Solution:
        return problem.solve(self._loss(data), start, tol=tol, max_iter=max_iter)


class SVR(_TubeRegression, TopLabelRidgePath):
    """A classifier that regresses the one-hot row L_i of the top label. It minimises::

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
    kernel_ : GaussianKernel or None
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
    paper_settings: ClassVar[dict[str, Any]] = _LINEAR_AS_PUBLISHED

    def __init__(
        self,
        C: float | str = "auto",
        *,
        epsilon: float = 0.1,
        kernel: str = "linear",
        gamma: float | str = "distance",
        n_landmarks: int = 500,
        standardize: bool = True,
        tol: float = 1e-4,
        max_iter: int = 1000,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.standardize = standardize
        self.tol = tol
        self.max_iter = max_iter

    def _loss(self, data: TrainingSet) -> Loss:
        return tube(one_hot(data.D.argmax(axis=1), data.n_labels), data.weights, self.epsilon)

    def _stiffness(self, data: TrainingSet) -> float:
        return 2.0


class LDLSVR(_TubeRegression, DistributionLearner):
    """Regresses the logits T of the shares, and predicts sigmoid(F) rescaled. It minimises::

        1/2 ||W||^2 + C sum_i max(0, ||F_i - T_i|| / 4 - epsilon)^2

    A share of zero first becomes 1 / (10 m).

    Parameters
    ----------
    C : float or "auto"
        "auto" chooses by KL on held-out training rows.
    epsilon : float
        The paper's 0.1 is wider than all the variation in nearly uniform data.
    kernel, gamma, n_landmarks, standardize, tol, max_iter
        As in `SVR`.

    Attributes
    ----------
    coef_ : array (m, landmarks), or (m, d) in the units of X
    intercept_ : array (m,)
    kernel_ : GaussianKernel or None
    C_, objective_, n_iter_
        `objective_` is the objective divided by C.
    """

    method = Method(
        "ldl-svr",
        "Geng & Hou, Pre-Release Prediction of Crowd Opinion on Movies by Label Distribution "
        "Learning, IJCAI 2015",
        "Curved effects in up to a few thousand rows, and few shares of zero.",
        "Minimises the stated objective by L-BFGS, on landmarks; the weights in the paper and in "
        "its package belong to other objectives. The tube is narrower by default.",
    )
    search_space = {"epsilon": [0.001, 0.01, 0.1], "kernel": ["rbf", "linear"]}
    paper_settings: ClassVar[dict[str, Any]] = _LINEAR_AS_PUBLISHED | {
        "epsilon": 0.1,
        "kernel": "linear",
    }
    """As in the paper of LDLM. The method's own paper has ``kernel="rbf"``."""

    def __init__(
        self,
        C: float | str = "auto",
        *,
        epsilon: float = 0.001,
        kernel: str = "rbf",
        gamma: float | str = "distance",
        n_landmarks: int = 500,
        standardize: bool = True,
        tol: float = 1e-4,
        max_iter: int = 1000,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.standardize = standardize
        self.tol = tol
        self.max_iter = max_iter

    def _fit(self, data: TrainingSet) -> None:
        if self._fit_linear(data).is_constant:  # the mean of the logits is not that of the shares
            self.intercept_ = _logits(np.maximum(data.mean, floor_for(data.mean))[None])[0]

    def _loss(self, data: TrainingSet) -> Loss:
        return tube(_logits(data.D), data.weights / 16, 4 * self.epsilon)

    def _stiffness(self, data: TrainingSet) -> float:
        return 2 / 16

    def _held_out_loss(self, D: Array, scores: Array) -> Array:
        return kl_of_softmax(D, _log_sigmoid(scores))

    def _distribution(self, X: Matrix) -> Array:
        return softmax(_log_sigmoid(self._scores(X)))


def _logits(D: Array) -> Array:
    shares = D + (D == 0) / (10 * D.shape[1])
    return logit(np.clip(shares / shares.sum(axis=1, keepdims=True), 1e-12, 1 - 1e-12))


def _log_sigmoid(scores: Array) -> Array:
    return np.minimum(scores, 0) - np.log1p(np.exp(-np.abs(scores)))
