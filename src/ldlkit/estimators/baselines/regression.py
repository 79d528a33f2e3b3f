"""Multi-output support vector regression, on the top label or on the logits of the shares."""

from typing import Any, ClassVar

import numpy as np
from scipy.special import logit

from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import PENALTY, DistributionLearner, Method, Number, TrainingSet
from ldlkit.estimators.base.linear import TopLabelRidgePath
from ldlkit.estimators.base.softmax import kl_of_softmax
from ldlkit.estimators.base.support_vector import SupportVectorPath
from ldlkit.estimators.tuning import Trial
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.hinges import tube
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.simplex import floor_for, one_hot, softmax

_LINEAR_AS_PUBLISHED: dict[str, Any] = {"C": 1.0, "standardize": False}


class _TubeRegression(SupportVectorPath):
    rules = SupportVectorPath.rules | {"epsilon": PENALTY}

    def _loss(self, data: TrainingSet) -> Loss:
        raise NotImplementedError

    def _solve(
        self, problem: RidgePenalised, data: TrainingSet, start: Array, tol: float, max_iter: int
    ) -> Solution:
        return problem.solve(self._loss(data), start, tol=tol, max_iter=max_iter, patience=2)

    def _solve_final(self, problem: RidgePenalised, data: TrainingSet, start: Array) -> Solution:
        return problem.solve(self._loss(data), start, tol=self.tol, max_iter=self.max_iter)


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
    rules = _TubeRegression.rules | {"negligible": Number(below=1)}
    search_space = {"epsilon": [0.001, 0.01, 0.1], "kernel": ["rbf", "linear"]}
    paper_settings: ClassVar[dict[str, Any]] = _LINEAR_AS_PUBLISHED | {
        "epsilon": 0.1,
        "negligible": 0.0,
        "kernel": "linear",
    }
    """As in the paper of LDLM. The method's own paper has ``kernel="rbf"``."""

    def __init__(
        self,
        C: float | str = "auto",
        *,
        epsilon: float = 0.001,
        negligible: float = 0.01,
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
        self.negligible = negligible

    def _fit(self, data: TrainingSet) -> None:
        fit, mean = self._fit_linear(data), np.maximum(data.mean, floor_for(data.mean))
        useless, constant = fit.is_constant, _logits(mean[None], 0)[0]
        if fit.held_out and fit.held_out_scores is not None:
            # C had only to beat the mean of the logits, which can be far from that of the shares.
            scores = np.broadcast_to(constant, fit.held_out_scores.shape)
            rivals = [Trial(True, scores), Trial(useless, fit.held_out_scores)]
            useless = fit.held_out.best(self._held_out_loss, rivals).setting
        if useless:
            self.coef_, self.intercept_ = np.zeros_like(self.coef_), constant

    def _loss(self, data: TrainingSet) -> Loss:
        return tube(_logits(data.D, self.negligible), data.weights / 16, 4 * self.epsilon)

    def _stiffness(self, data: TrainingSet) -> float:
        return 2 / 16

    def _held_out_loss(self, D: Array, scores: Array) -> Array:
        return kl_of_softmax(D, _log_sigmoid(scores))

    def _distribution(self, X: Matrix) -> Array:
        return softmax(_log_sigmoid(self._scores(X)))


def _logits(D: Array, negligible: float) -> Array:
    shares = np.where(D * D.shape[1] <= negligible, 1 / (10 * D.shape[1]), D)
    return logit(np.clip(shares / shares.sum(axis=1, keepdims=True), 1e-12, 1 - 1e-12))


def _log_sigmoid(scores: Array) -> Array:
    return np.minimum(scores, 0) - np.log1p(np.exp(-np.abs(scores)))
