"""A softmax model beside a matrix of label correlations that has low rank."""

from dataclasses import KW_ONLY, replace

import numpy as np

from ldlkit._support.state import stores
from ldlkit._support.types import Array
from ldlkit.estimators.base import (
    AUTO_OR_PENALTY,
    DistributionLearner,
    Method,
    Number,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import Settings, Task
from ldlkit.estimators.linear.engine.own_terms import Named, OwnTerms, solve_with
from ldlkit.estimators.linear.engine.variation import Variation
from ldlkit.optim.losses.correlations import (
    column_distances,
    mixed_residuals,
)
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.alternating import alternate
from ldlkit.optim.solvers.low_rank_mixing import low_rank_mixing
from ldlkit.simplex import softmax


@register
@stores(correlations="correlations_")
class LDLLCLR(DistributionLearner):
    """A softmax model whose predictions a matrix S of low rank should turn into D. It minimises:

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2 + alpha_residual sum_j ||D_j - P S_j||
        + alpha_rank (||S||_nuclear - distance_reward <G, S>)

    D_j and S_j are columns. G holds the squared distances between the columns of D, scaled to a
    largest singular value of 1. Predictions do not use S.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses as `SABFGS` does, and then rises with the tuned weights.
    alpha_residual, alpha_rank : float or "auto"
        "auto" are tuned together for KL, and are 0 unless the terms clearly help.
    distance_reward : float below 1
        Any more, and the objective could fall without end.
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    correlations_ : array (m, m)
        S. If tuning left the terms out, it is fitted afterwards, to the predictions.
    reduces_to_ : "sa-bfgs" if tuning left the terms out, else None
    alpha_, alpha_residual_, alpha_rank_, objective_, n_iter_
    """

    method = Method(
        "ldl-lclr",
        "Ren, Jia, Li & Zhao, Label Distribution Learning with Label Correlations via Low-Rank "
        "Approximation, IJCAI 2019",
        "Many labels move together in a few ways, or you want a matrix of their correlations.",
        "Alternates L-BFGS with reweighted least squares in place of ADMM. The reward for distant "
        "labels is symmetric and capped by the rank penalty: as the authors' code has it, the "
        "objective is unbounded below on large sets. There are no clusters, as their distances "
        "add up to the global ones. The paper's text is unverified.",
    )
    rules = {
        "alpha_residual": AUTO_OR_PENALTY,
        "alpha_rank": AUTO_OR_PENALTY,
        "distance_reward": Number(below=1),
    }
    search_space = {"distance_reward": [0.0, 0.5, 0.9]}

    alpha: float | str = "auto"
    _: KW_ONLY
    alpha_residual: float | str = "auto"
    alpha_rank: float | str = "auto"
    distance_reward: float = 0.5
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _fit(self, data: TrainingSet) -> None:
        super()._fit(data)
        if self.alpha_residual_ == self.alpha_rank_ == 0:
            P, weights = self._distribution(data.X), self._units_of(data)
            self.correlations_, _ = self._mixing(data, P, weights, np.eye(data.n_labels), self.tol)

    def _engine(self, data: TrainingSet) -> OwnTerms:
        given = {"alpha_residual": self.alpha_residual, "alpha_rank": self.alpha_rank}
        ladder = {"alpha": (1.3, 1.8, 3, 4.5)} | dict.fromkeys(given, (0.5, 1, 2, 4))
        parts = ladder, lambda plain: self._units_of(plain.data), self._solve
        return OwnTerms(Settings.of(self), self.alpha, given, *parts)

    def _units_of(self, rows: TrainingSet) -> Named:
        """The residuals count as much as KL, and S keeps only what several labels share."""
        variation, n_labels = Variation.of(rows), rows.n_labels
        per_label = rows.weights.sum() * variation.kl / n_labels
        return {
            "alpha_residual": per_label / variation.length,
            "alpha_rank": per_label * n_labels**0.5 / 4,
        }

    def _solve(self, task: Task, weights: Named) -> Solution:
        rows = task.data
        self.correlations_ = np.eye(rows.n_labels)

        def with_frozen_correlations(parameters: Array) -> Solution:
            P = softmax(task.problem.design.scores(parameters))
            S, penalty = self._mixing(rows, P, weights, self.correlations_, task.tol)
            self.correlations_ = S
            residuals = mixed_residuals(rows.D, rows.weights, S, weights["alpha_residual"])
            found = solve_with(replace(task, start=parameters), (1, residuals))
            return replace(found, history=[value + penalty for value in found.history])

        return alternate(with_frozen_correlations, task.solve_roughly().x, tol=task.tol)

    def _mixing(
        self, rows: TrainingSet, P: Array, weights: Named, start: Array, tol: float
    ) -> tuple[Array, float]:
        distances = column_distances(rows.D.T * rows.weights @ rows.D)
        distances *= self.distance_reward / (np.linalg.norm(distances, 2) or 1)
        terms = weights["alpha_residual"], weights["alpha_rank"], weights["alpha_rank"] * distances
        return low_rank_mixing(
            rows.D, P, rows.weights, *terms, start, tol=tol, max_iter=self.max_iter
        )
