"""Softmax models that tie the labels to one another."""

from dataclasses import KW_ONLY

import numpy as np

from ldlkit._support.state import stores
from ldlkit._support.types import Array
from ldlkit.estimators.base import (
    AUTO_OR_PENALTY,
    COUNT,
    DistributionLearner,
    Method,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import Settings, Task
from ldlkit.estimators.linear.engine.own_terms import Named, OwnTerms, solve_with
from ldlkit.estimators.linear.engine.variation import Variation
from ldlkit.optim.features.clusters import are_crowded, k_means, nearest
from ldlkit.optim.losses.correlations import (
    correlation_signs,
    label_manifold,
    local_quadratic,
    signed_distances,
)
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.alternating import alternate
from ldlkit.optim.solvers.weight_penalised import WeightPenalised


@register
class LDLLC(DistributionLearner):
    """A softmax model that draws correlated labels' weights together and pushes the rest apart.

    With w_j the weights of label j, it minimises:

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2
        + alpha_correlation sum_{j<k} sign(corr(w_j, w_k)) ||w_j - w_k||

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses as `SABFGS` does, and then rises with a tuned weight. The last term rewards
        distance, so keep alpha above 0.
    alpha_correlation : float or "auto"
        "auto" is tuned for KL, and is 0 unless the term clearly helps.
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    reduces_to_ : "sa-bfgs" if tuning left the term out, else None
    alpha_, alpha_correlation_, objective_, n_iter_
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
    rules = {"alpha_correlation": AUTO_OR_PENALTY}
    search_space = {"standardize": [True, False]}

    alpha: float | str = "auto"
    _: KW_ONLY
    alpha_correlation: float | str = "auto"
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> OwnTerms:
        given = {"alpha_correlation": self.alpha_correlation}
        ladder = {"alpha": (1.5, 2.5, 4), "alpha_correlation": (0.8, 1.6, 2.8)}
        return OwnTerms(Settings.of(self), self.alpha, given, ladder, self._units, self._solve)

    def _units(self, plain: Task) -> Named:
        """All other labels together pull on a label's weights as hard as noise does."""
        noise = Variation.of(plain.data).length * plain.problem.design.total_variance**0.5
        return {"alpha_correlation": noise / plain.data.n_labels}

    def _solve(self, task: Task, weights: Named) -> Solution:
        design, loss = task.problem.design, task.loss(0)

        def with_frozen_signs(parameters: Array) -> Solution:
            coef, factor = design.to_user_units(parameters)[0], design.scaling.factor
            signs = correlation_signs((coef / np.where(factor, factor, 1)).T)
            problem = WeightPenalised(
                task.problem, signed_distances(weights["alpha_correlation"] * signs)
            )
            return problem.solve(loss, parameters, tol=task.tol, max_iter=task.max_iter)

        return alternate(with_frozen_signs, task.solve_roughly().x, tol=task.tol)


@register
@stores(centres="centres_", forms="forms_")
class LDLLDM(DistributionLearner):
    """A softmax model whose labels should rebuild one another as those of D do. It minimises:

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2
        + alpha_global ||P (I - Z)||^2 + alpha_local sum_h ||P_h (I - Z_h)||^2

    Z writes each column of D as a combination of the others, and Z_h does so within cluster h of
    D. This is not `LDLM`.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses as `SABFGS` does, and then falls as the tuned weights take its place.
    alpha_global, alpha_local : float or "auto"
        "auto" are tuned together for KL, and are 0 unless the terms clearly help.
    n_clusters : int
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    centres_ : array (clusters, m)
        Of the clusters with at least five rows.
    forms_ : array (clusters, m, m)
        A row p of cluster h pays p' forms_[h] p.
    reduces_to_ : "sa-bfgs" if tuning left the terms out, else None
    alpha_, alpha_global_, alpha_local_, objective_, n_iter_
    """

    method = Method(
        "ldl-ldm",
        "Wang & Geng, Label Distribution Learning by Exploiting Label Distribution Manifold, "
        "IEEE TNNLS 2023",
        "There are many labels, and each is close to a blend of others.",
        "With two labels the manifold terms are left out, as they would only pull towards the "
        "uniform row. Their weights are tuned, where the authors' demo has 1. The paper's text "
        "and grids are unverified.",
    )
    rules = {"alpha_global": AUTO_OR_PENALTY, "alpha_local": AUTO_OR_PENALTY, "n_clusters": COUNT}
    search_space = {"n_clusters": [3, 10]}

    alpha: float | str = "auto"
    _: KW_ONLY
    alpha_global: float | str = "auto"
    alpha_local: float | str = "auto"
    n_clusters: int = 10
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _fit(self, data: TrainingSet) -> None:
        super()._fit(data)
        if self.alpha_global_ == self.alpha_local_ == 0:
            self.centres_ = data.mean[np.newaxis]
            self.forms_ = np.zeros((1, data.n_labels, data.n_labels))
        kept = are_crowded(data.D, self.centres_)
        self.centres_, self.forms_ = self.centres_[kept], self.forms_[kept]

    def _engine(self, data: TrainingSet) -> OwnTerms:
        given = {"alpha_global": self.alpha_global, "alpha_local": self.alpha_local}
        ladder = {
            "alpha": (0.7, 0.4, 0.2),
            "alpha_global": (0.1, 0.3, 0.9),
            "alpha_local": (0.03, 0.1, 0.1),
        }
        return OwnTerms(Settings.of(self), self.alpha, given, ladder, self._units, self._solve)

    def _units(self, plain: Task) -> Named:
        """A squared distance counts as much as KL."""
        variation = Variation.of(plain.data)
        return dict.fromkeys(("alpha_global", "alpha_local"), variation.kl / variation.squares)

    def _solve(self, task: Task, weights: Named) -> Solution:
        rows = task.data

        def form(members: Array | slice) -> Array:
            residuals = label_manifold(rows.D[members], rows.weights[members])
            return residuals @ residuals.T

        self.centres_ = k_means(rows.D, rows.weights, self.n_clusters)
        clusters = nearest(rows.D, self.centres_)
        local = np.array([form(clusters == cluster) for cluster in range(len(self.centres_))])
        self.forms_ = weights["alpha_global"] * form(slice(None)) + weights["alpha_local"] * local
        return solve_with(task, (1, local_quadratic(clusters, rows.weights, self.forms_)))
