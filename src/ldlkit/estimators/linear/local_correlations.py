"""Softmax models for labels whose correlations differ from one cluster of rows to the next."""

from dataclasses import KW_ONLY, replace

import numpy as np

from ldlkit._support.state import stores
from ldlkit.estimators.base import (
    AUTO_OR_PENALTY,
    COUNT,
    PENALTY,
    DistributionLearner,
    Method,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import (
    KL,
    SQUARED_ERROR,
    LinearEngine,
    Ridge,
    Settings,
    Task,
    Term,
)
from ldlkit.estimators.linear.engine.own_terms import Named, OwnTerms
from ldlkit.estimators.linear.engine.variation import Variation
from ldlkit.estimators.papers import RAW_FEATURES
from ldlkit.optim.features.clusters import are_crowded, k_means, nearest
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import squared_error
from ldlkit.optim.losses.local import local_nuclear_norm
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.optim.solvers.sample_codes import SampleCodes


@register
@stores(centres="centres_")
class EDLLRL(DistributionLearner):
    """A softmax model whose predictions have low rank within each cluster of D. It minimises:

        1/2 ||P - D||^2 + alpha/2 ||W||^2 + alpha_rank sum_h ||P_h||_nuclear

    Parameters
    ----------
    alpha : float or "auto"
        Twice the paper's lambda 1. "auto" chooses by KL on held-out training rows.
    alpha_rank : float or "auto"
        The paper's lambda 2.
    n_clusters : int
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    centres_ : array (clusters, m)
        Of the clusters with at least five rows.
    alpha_, objective_, n_iter_
    """

    method = Method(
        "edl-lrl",
        "Jia, Zheng, Li, Zhang & Li, Facial Emotion Distribution Learning by Exploiting Low-Rank "
        "Label Correlations Locally, CVPR 2019",
        "Similar rows are thought to vary along only a few patterns of labels.",
        "L-BFGS on a smoothed nuclear norm replaces ADMM. The paper's own settings are "
        "unverified; ours are those of a later public implementation, but cluster D.",
    )
    rules = {"alpha_rank": AUTO_OR_PENALTY, "n_clusters": COUNT}
    search_space = {"alpha_rank": [1e-4, 1e-3, 1e-2], "n_clusters": [3, 5, 10]}
    paper_settings = RAW_FEATURES | {
        "alpha": 2e-3,
        "alpha_rank": 1e-2,
        "max_iter": 500,
    }

    alpha: float | str = "auto"
    _: KW_ONLY
    alpha_rank: float | str = 1e-3
    n_clusters: int = 5
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _fit(self, data: TrainingSet) -> None:
        self.centres_ = k_means(data.D, data.weights, self.n_clusters)
        super()._fit(data)
        self.centres_ = self.centres_[are_crowded(data.D, self.centres_)]

    def _engine(self, data: TrainingSet) -> LinearEngine:
        rank = Term("alpha_rank", self.alpha_rank, self._local_rank, steers_alpha=True)
        return LinearEngine(Settings.of(self), Ridge(self.alpha), loss=SQUARED_ERROR, terms=[rank])

    def _local_rank(self, rows: TrainingSet) -> Loss:
        return local_nuclear_norm(nearest(rows.D, self.centres_), rows.weights, 1.0)


@register
@stores(centres="centres_")
class LDLSCL(DistributionLearner):
    """A softmax model in which each training row also has a code C_i >= 0 over clusters of D.

    With P = softmax(XW + b + CV) and c_h the clusters' centres, it minimises:

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2 + alpha_effects/2 ||V||^2
        + locality sum_ih C_ih ||P_i - c_h||^2

    A new row's code is a ridge regression on its features, so the predictor is linear again. Its
    part CV has no higher rank than there are clusters, and that is what it can gain by.

    Parameters
    ----------
    alpha : float or "auto"
        Twice the paper's lambda 1. "auto" chooses as `SABFGS` does. Where tuning keeps the codes,
        it raises alpha until they do nearly all the work.
    alpha_effects : float or "auto"
        Twice the paper's lambda 2. "auto" is tuned for KL, and is infinite, which leaves the
        codes out, unless they clearly help.
    alpha_regression : float or "auto"
        The ridge on the regression of the codes; the paper has none. "auto" is tuned with
        `alpha_effects`, or if that is given, shrinks as much as alpha shrinks W.
    locality : float
        The paper's lambda 3.
    n_clusters : int
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`. The regression of the codes always has an intercept.

    Attributes
    ----------
    coef_, intercept_ : arrays (m, d) and (m,), in the units of X
        The whole predictor, with the regression of the codes folded in.
    centres_ : array (clusters, m)
        Of the clusters with at least five rows.
    reduces_to_ : "sa-bfgs" if tuning left the codes out, else None
    alpha_, alpha_effects_, objective_, n_iter_
    """

    method = Method(
        "ldl-scl",
        "Zheng, Jia & Li, Label Distribution Learning by Exploiting Sample Correlations Locally, "
        "AAAI 2018",
        "There are many labels, and the rows are blends of a few typical distributions.",
        "L-BFGS on the square roots of the codes replaces gradient steps under a barrier. "
        "By default the regression of the codes has a ridge. The text of the 2018 paper is "
        "unverified.",
    )
    rules = {
        "alpha_effects": AUTO_OR_PENALTY,
        "alpha_regression": AUTO_OR_PENALTY,
        "locality": PENALTY,
        "n_clusters": COUNT,
    }
    search_space = {"locality": [0.1, 1.0, 10.0], "n_clusters": [3, 6, 12]}
    paper_settings = RAW_FEATURES | {
        "alpha": 2e-3,
        "alpha_effects": 2e-3,
        "alpha_regression": 0.0,
        "locality": 1e-3,
        "max_iter": 250,
    }

    alpha: float | str = "auto"
    _: KW_ONLY
    alpha_effects: float | str = "auto"
    alpha_regression: float | str = "auto"
    locality: float = 1.0
    n_clusters: int = 6
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-3
    max_iter: int = 1000

    def _fit(self, data: TrainingSet) -> None:
        centres = k_means(data.D, data.weights, self.n_clusters)
        self.centres_ = centres[are_crowded(data.D, centres)]
        super()._fit(data)

    def _engine(self, data: TrainingSet) -> OwnTerms:
        settings, given = Settings.of(self), {"alpha_effects": self.alpha_effects}
        if self.alpha_effects == "auto":
            settings = replace(settings, tol=self.tol / 10)  # without codes, as exact as sa-bfgs
            if self.alpha_regression == "auto":
                given["alpha_regression"] = "auto"
        ladder = {
            "alpha": (300, 300),
            "alpha_effects": (1e-3, 1e-4),
            "alpha_regression": (0.6, 0.25),
        }
        parts = ladder, self._units, self._solve
        return OwnTerms(settings, self.alpha, given, *parts, off=np.inf, spares_constant=True)

    def _units(self, plain: Task) -> Named:
        rows, variation = plain.data, Variation.of(plain.data)
        per_row = (variation.kl / variation.squares) ** 2 / rows.n_labels
        return {
            "alpha_effects": rows.weights.sum() * per_row,
            "alpha_regression": plain.problem.alpha / KL.stiffness(rows),
        }

    def _solve(self, task: Task, weights: Named) -> Solution:
        """The minimum with the codes, whose regression is then folded into the parameters."""
        rows, linear, limits = task.data, replace(task.problem), {"max_iter": task.max_iter}
        start = task.solve().x
        # The centres of all rows would tell a fold of tuning about the rows that it holds out.
        centres = k_means(rows.D, rows.weights, self.n_clusters)
        penalty = weights["alpha_effects"]
        problem = SampleCodes(linear, rows.D, rows.weights, centres, penalty, self.locality)
        solution = problem.solve(start, tol=self.tol, **limits)
        parameters, effects, roots = problem.split(solution.x)

        ridge = self.alpha_regression
        if isinstance(ridge, str):
            ridge = weights.get("alpha_regression", linear.alpha / KL.stiffness(rows))
        design = replace(linear.design, fit_intercept=True)
        regression = RidgePenalised(design, ridge, rows.weights.sum())
        error = squared_error(roots**2 @ effects, rows.weights)
        folded = regression.solve(error, design.zeros(rows.n_labels), tol=self.tol / 100, **limits)
        return replace(solution, x=parameters + folded.x)
