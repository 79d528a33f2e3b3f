"""The label distribution learning machine."""

from typing import Any

import numpy as np

from ldlkit._support.arrays import row_blocks
from ldlkit._support.rules import COUNT
from ldlkit._support.types import Array, Data
from ldlkit.estimators.base import PENALTY, Choice, Method, Number, TrainingSet
from ldlkit.estimators.base.kernel_map import KERNEL_RULES, KernelMap
from ldlkit.estimators.ldlm import theory
from ldlkit.estimators.ldlm.online import OnlineClassifier
from ldlkit.optim.losses.base import KinkedLoss, through_softmax
from ldlkit.optim.losses.margin import MarginLoss
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.blocked_ridge import BlockedRidge
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.simplex import softmax
from ldlkit.training.inputs import over_labels


class LDLM(KernelMap, OnlineClassifier):
    """Label distribution learning machine: a linear large-margin classifier that learns from D.

    With scores f = xW + b, y a row's top label, L its one-hot row, beta its second margin and
    (t)+ = max(t, 0), it minimises::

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
    rules = KERNEL_RULES | {
        "margin_weight": PENALTY,
        "adaptive_weight": PENALTY,
        "rho": Number(positive=True, below=1),
        "link": Choice("identity", "softmax"),
        "solver": Choice("lbfgs", "sgd"),
        "batch_size": COUNT,
        "learning_rate": Number(positive=True, also=("auto",)),
    }
    search_space = {"rho": [0.1, 0.5], "adaptive_weight": [0.1, 1.0]}

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        margin_weight: float = 1.0,
        adaptive_weight: float = 1.0,
        rho: float = 0.1,
        link: str = "identity",
        kernel: str = "linear",
        gamma: float | str = "auto",
        n_landmarks: int = 2500,
        solver: str = "lbfgs",
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 1e-3,
        max_iter: int = 5000,
        batch_size: int = 64,
        learning_rate: float | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self.alpha = alpha
        self.margin_weight = margin_weight
        self.adaptive_weight = adaptive_weight
        self.rho = rho
        self.link = link
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.solver = solver
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state

    def outputs(self, X: Data) -> Array:
        """The n x m values f to which the losses apply. They are sharpened, not estimates of D."""
        return self._link(self._scores(self._checked(X)))

    def certify(self, X: Data, y: Data) -> theory.Certificates:
        """The rows of (X, y) whose prediction the paper's theorems prove right."""
        return theory.certify(over_labels(y, self.label_names_), self.outputs(X))

    def generalization_bounds(
        self, X: Data, y: Data, delta: float = 0.05
    ) -> dict[str, theory.Bound]:
        """The paper's bounds, which hold with probability 1 - delta, on the training rows (X, y).

        "svr_rho" and "svrm" (Theorem 3) bound 0/1 loss, and "ldlm" (Theorem 6) error probability.
        The intercept counts as the weight of a constant feature.
        """
        if self.link != "identity" or self.kernel != "linear":
            raise ValueError("The paper's bounds hold for link='identity' and kernel='linear'.")
        features, scaling = self._checked(X), self._scaling()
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

    def can_stream(self) -> bool:
        return self.solver == "lbfgs" and self.kernel == "linear"

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.kernel != "linear" and (self.solver == "sgd" or not self.fit_intercept):
            raise ValueError("A kernel needs solver='lbfgs' and fit_intercept=True.")

    def _fit(self, data: TrainingSet) -> None:
        fit = self._fit_linear(data) if self.solver == "lbfgs" else self._fit_by_sgd(data)
        scores = np.asfortranarray(self._scores(data.X))
        self._calibrate(data, fit, scores)
        if not data.whole:
            self.support_ = self._support(data, scores)
        elif data.whole.blocks.in_memory:
            found = data.whole.blocks.map(lambda rows: self._support(rows, self._scores(rows.X)))
            self.support_ = np.concatenate(list(found.results()))

    def _support(self, data: TrainingSet, scores: Array) -> Array:
        outputs, has_margin = self._link(np.asfortranarray(scores)), self.margin_weight > 0
        return data.input_rows(
            theory.support_vectors(data.D, outputs, self.rho, has_margin=has_margin)
        )

    def _loss(self, data: TrainingSet) -> KinkedLoss:
        rho, margin, adaptive = self.rho, self.margin_weight, self.adaptive_weight
        if self.link == "identity":
            return MarginLoss.of(data.D, data.weights, rho, (1 / (1 - rho), margin / rho, adaptive))
        loss = MarginLoss.of(data.D, data.weights, rho, (1, margin, adaptive))
        return lambda width: through_softmax(loss(width))

    def _solve(
        self, problem: RidgePenalised, data: TrainingSet, start: Array, tol: float, max_iter: int
    ) -> Solution:
        width = 0.05 if start.any() else 0.1
        return problem.solve_kinked(
            self._loss(data), start, width=width, tol=tol, max_iter=max_iter
        )

    def _solve_whole(self, problem: BlockedRidge, start: Array) -> Solution:
        return problem.solve_blocks(start, tol=self.tol, max_iter=self.max_iter, width=0.01)

    def _stiffness(self, data: TrainingSet) -> float:
        if self.link == "softmax":
            return (1 + self.margin_weight) / data.n_labels
        return 1 / (1 - self.rho) + self.margin_weight / self.rho**2

    def _link(self, scores: Array) -> Array:
        return softmax(scores) if self.link == "softmax" else scores
