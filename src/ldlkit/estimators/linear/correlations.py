"""Softmax models that tie the labels to one another."""

from dataclasses import KW_ONLY, replace

import numpy as np

from ldlkit._support.state import stores
from ldlkit._support.types import Array
from ldlkit.estimators.base import (
    COUNT,
    PENALTY,
    DistributionLearner,
    Method,
    Number,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import LinearEngine, Ridge, Settings, Solver, Task, Term
from ldlkit.optim.features.clusters import k_means, nearest
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.correlations import (
    column_distances,
    correlation_signs,
    label_manifold,
    local_quadratic,
    mixed_residuals,
    signed_distances,
)
from ldlkit.optim.losses.distribution import kl_of_scores
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.alternating import alternate
from ldlkit.optim.solvers.low_rank_mixing import low_rank_mixing
from ldlkit.optim.solvers.weight_penalised import WeightPenalised
from ldlkit.simplex import softmax


@register
class LDLLC(DistributionLearner):
    """A softmax model that draws correlated labels' weights together and pushes the rest apart.

    With w_j the weights of label j, it minimises::

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2
        + alpha_correlation sum_{j<k} sign(corr(w_j, w_k)) ||w_j - w_k||

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses as `SABFGS` does, without the last term. That term rewards distance, so
        keep alpha above 0.
    alpha_correlation : float
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    alpha_, objective_, n_iter_
    """

    method = Method(
        "ldllc",
        "Jia, Li, Liu & Zhang, Label Distribution Learning by Exploiting Label Correlations, "
        "AAAI 2018",
        "Some labels are thought to depend on the features in the same way.",
        "Starts from the sa-bfgs fit, then freezes the signs and refreshes them in turns. The "
        "authors' code has a gradient that does not match its objective; ours does. The paper's "
        "text, and which of its two lambdas is which, are unverified.",
    )
    rules = {"alpha_correlation": PENALTY}
    search_space = {"alpha_correlation": [1e-3, 1e-2, 1e-1, 1.0]}

    alpha: float | str = "auto"
    _: KW_ONLY
    alpha_correlation: float = 1e-2
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        return LinearEngine(Settings.of(self), Ridge(self.alpha, Solver(final=self._alternate)))

    def _alternate(self, task: Task) -> Solution:
        design, loss = task.problem.design, task.loss(0)

        def with_frozen_signs(parameters: Array) -> Solution:
            coef, factor = design.to_user_units(parameters)[0], design.scaling.factor
            signs = correlation_signs((coef / np.where(factor, factor, 1)).T)
            problem = WeightPenalised(
                task.problem, signed_distances(self.alpha_correlation * signs)
            )
            return problem.solve(loss, parameters, tol=task.tol, max_iter=task.max_iter)

        return alternate(with_frozen_signs, task.solve_roughly().x, tol=task.tol)


@register
@stores(correlations="correlations_")
class LDLLCLR(DistributionLearner):
    """A softmax model whose predictions a matrix S of low rank should turn into D. It minimises::

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2 + alpha_residual sum_j ||D_j - P S_j||
        + alpha_rank (||S||_nuclear - distance_reward <G, S>)

    D_j and S_j are columns. G holds the squared distances between the columns of D, scaled to a
    largest singular value of 1. Predictions do not use S.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses as `SABFGS` does, without the terms in S.
    alpha_residual, alpha_rank : float
    distance_reward : float below 1
        Any more, and the objective could fall without end.
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    correlations_ : array (m, m)
        S.
    alpha_, objective_, n_iter_
    """

    method = Method(
        "ldl-lclr",
        "Ren, Jia, Li & Zhao, Label Distribution Learning with Label Correlations via Low-Rank "
        "Approximation, IJCAI 2019",
        "You want a matrix of label correlations beside the model.",
        "Alternates L-BFGS with reweighted least squares in place of ADMM. The reward for distant "
        "labels is symmetric and capped by the rank penalty: as the authors' code has it, the "
        "objective is unbounded below on large sets. There are no clusters, as their distances "
        "add up to the global ones. The paper's text is unverified.",
    )
    rules = {"alpha_residual": PENALTY, "alpha_rank": PENALTY, "distance_reward": Number(below=1)}
    search_space = {"alpha_residual": [1e-2, 1e-1, 1.0], "alpha_rank": [1e-3, 1e-2, 1e-1]}

    alpha: float | str = "auto"
    _: KW_ONLY
    alpha_residual: float = 1e-2
    alpha_rank: float = 1e-2
    distance_reward: float = 0.5
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        return LinearEngine(Settings.of(self), Ridge(self.alpha, Solver(final=self._alternate)))

    def _alternate(self, task: Task) -> Solution:
        D, weights, tol, max_iter = task.data.D, task.data.weights, task.tol, task.max_iter
        distances = column_distances(D.T * weights @ D)
        distances *= self.distance_reward / (np.linalg.norm(distances, 2) or 1)
        terms = self.alpha_residual, self.alpha_rank, self.alpha_rank * distances
        self.correlations_ = np.eye(D.shape[1])

        def with_frozen_correlations(parameters: Array) -> Solution:
            P = softmax(task.problem.design.scores(parameters))
            self.correlations_, penalty = low_rank_mixing(
                D, P, weights, *terms, self.correlations_, tol=tol, max_iter=max_iter
            )
            residuals = mixed_residuals(D, weights, self.correlations_, self.alpha_residual)
            loss = kl_of_scores(D, weights, [residuals])
            found = task.problem.solve(loss, parameters, tol=tol, max_iter=max_iter)
            return replace(found, history=[value + penalty for value in found.history])

        return alternate(with_frozen_correlations, task.solve_roughly().x, tol=tol)


@register
@stores(centres="centres_", forms="forms_")
class LDLLDM(DistributionLearner):
    """A softmax model whose labels should rebuild one another as those of D do. It minimises::

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2
        + alpha_global ||P (I - Z)||^2 + alpha_local sum_h ||P_h (I - Z_h)||^2

    Z writes each column of D as a combination of the others, and Z_h does so within cluster h of
    D. This is not `LDLM`.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses as `SABFGS` does, without the other terms.
    alpha_global, alpha_local : float
    n_clusters : int
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    centres_ : array (clusters, m)
    forms_ : array (clusters, m, m)
        A row p of cluster h pays p' forms_[h] p.
    alpha_, objective_, n_iter_
    """

    method = Method(
        "ldl-ldm",
        "Wang & Geng, Label Distribution Learning by Exploiting Label Distribution Manifold, "
        "IEEE TNNLS 2023",
        "There are many labels, and each is close to a blend of others.",
        "With two labels the manifold terms are left out, as they would only pull towards the "
        "uniform row. They weigh less by default than the 1 of the authors' demo. The paper's "
        "text and grids are unverified.",
    )
    rules = {"alpha_global": PENALTY, "alpha_local": PENALTY, "n_clusters": COUNT}
    search_space = {"alpha_global": [1e-2, 1e-1, 1.0], "alpha_local": [1e-2, 1e-1, 1.0]}

    alpha: float | str = "auto"
    _: KW_ONLY
    alpha_global: float = 1e-2
    alpha_local: float = 1e-2
    n_clusters: int = 10
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _fit(self, data: TrainingSet) -> None:
        def form(rows: Array | slice) -> Array:
            residuals = label_manifold(data.D[rows], data.weights[rows])
            return residuals @ residuals.T

        self.centres_ = k_means(data.D, data.weights, self.n_clusters)
        clusters = nearest(data.D, self.centres_)
        local = np.array([form(clusters == cluster) for cluster in range(len(self.centres_))])
        self.forms_ = self.alpha_global * form(slice(None)) + self.alpha_local * local
        super()._fit(data)

    def _engine(self, data: TrainingSet) -> LinearEngine:
        manifold = Term("", 1.0, self._manifold)  # the forms hold both weights
        return LinearEngine(Settings.of(self), Ridge(self.alpha), terms=[manifold])

    def _manifold(self, rows: TrainingSet) -> Loss:
        return local_quadratic(nearest(rows.D, self.centres_), rows.weights, self.forms_)
