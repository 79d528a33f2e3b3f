"""Softmax models for labels whose correlations differ from one cluster of rows to the next."""

from dataclasses import replace
from typing import Any, ClassVar

from ldlkit._support.rules import COUNT
from ldlkit.estimators.base import AUTO_OR_PENALTY, PENALTY, Method, TrainingSet
from ldlkit.estimators.base.softmax import SoftmaxLinear
from ldlkit.estimators.baselines.papers import RAW_FEATURES
from ldlkit.optim.features.clusters import k_means, nearest
from ldlkit.optim.losses.base import Loss, through_softmax
from ldlkit.optim.losses.distribution import squared_error, total
from ldlkit.optim.losses.local import local_nuclear_norm
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.optim.solvers.sample_codes import SampleCodes


class EDLLRL(SoftmaxLinear):
    """A softmax model whose predictions have low rank within each cluster of D. It minimises::

        1/2 ||P - D||^2 + alpha/2 ||W||^2 + alpha_rank sum_h ||P_h||_nuclear

    Parameters
    ----------
    alpha : float or "auto"
        Twice the paper's lambda 1. "auto" chooses by KL on held-out training rows.
    alpha_rank : float
        The paper's lambda 2.
    n_clusters : int
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    centres_ : array (clusters, m)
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
    rules = {"alpha_rank": PENALTY, "n_clusters": COUNT}
    search_space = {"alpha_rank": [1e-4, 1e-3, 1e-2], "n_clusters": [3, 5, 10]}
    paper_settings: ClassVar[dict[str, Any]] = RAW_FEATURES | {
        "alpha": 2e-3,
        "alpha_rank": 1e-2,
        "max_iter": 500,
    }

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        alpha_rank: float = 1e-3,
        n_clusters: int = 5,
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        max_iter: int = 1000,
    ) -> None:
        self.alpha = alpha
        self.alpha_rank = alpha_rank
        self.n_clusters = n_clusters
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def _fit(self, data: TrainingSet) -> None:
        self.centres_ = k_means(data.D, data.weights, self.n_clusters)
        super()._fit(data)

    def _loss(self, data: TrainingSet) -> Loss:
        rank = local_nuclear_norm(nearest(data.D, self.centres_), data.weights, self.alpha_rank)
        return through_softmax(total([squared_error(data.D, data.weights), rank]))

    def _stiffness(self, data: TrainingSet) -> float:
        return 1 / data.n_labels**2


class LDLSCL(SoftmaxLinear):
    """A softmax model in which each training row also has a code C_i >= 0 over clusters of D.

    With P = softmax(XW + b + CV) and c_h the clusters' centres, it minimises::

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2 + alpha_effects/2 ||V||^2
        + locality sum_ih C_ih ||P_i - c_h||^2

    A new row's code is a ridge regression on its features, so the predictor is linear again.

    Parameters
    ----------
    alpha : float or "auto"
        Twice the paper's lambda 1. "auto" chooses as `SABFGS` does, which to first order has the
        same best value.
    alpha_effects : float or "auto"
        Twice the paper's lambda 2. "auto" is the total weight of the rows: the codes grow in
        number with the rows, and under a fixed penalty would come to explain all of D.
    alpha_regression : float or "auto"
        The ridge on the regression of the codes; the paper has none. "auto" shrinks it as much
        as alpha shrinks W.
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
    alpha_, objective_, n_iter_
    """

    method = Method(
        "ldl-scl",
        "Zheng, Jia & Li, Label Distribution Learning by Exploiting Sample Correlations Locally, "
        "AAAI 2018",
        "To compare with published results; its predictor has the form of sa-bfgs.",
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
    paper_settings: ClassVar[dict[str, Any]] = RAW_FEATURES | {
        "alpha": 2e-3,
        "alpha_effects": 2e-3,
        "alpha_regression": 0.0,
        "locality": 1e-3,
        "max_iter": 250,
    }

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        alpha_effects: float | str = "auto",
        alpha_regression: float | str = "auto",
        locality: float = 1.0,
        n_clusters: int = 6,
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 1e-3,
        max_iter: int = 1000,
    ) -> None:
        self.alpha = alpha
        self.alpha_effects = alpha_effects
        self.alpha_regression = alpha_regression
        self.locality = locality
        self.n_clusters = n_clusters
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def _fit(self, data: TrainingSet) -> None:
        self.centres_ = k_means(data.D, data.weights, self.n_clusters)
        fit = self._fit_linear(data)
        if fit.is_constant:
            return
        linear, limits = self._problem(fit.design, data, fit.alpha), {"max_iter": self.max_iter}
        penalty = _unless_auto(self.alpha_effects, data.weights.sum())
        problem = SampleCodes(linear, data.D, data.weights, self.centres_, penalty, self.locality)
        solution = problem.solve(fit.parameters, tol=self.tol, **limits)
        self._record(solution)

        parameters, effects, roots = problem.split(solution.x)
        design = replace(fit.design, fit_intercept=True)
        ridge = _unless_auto(self.alpha_regression, fit.alpha / self._stiffness(data))
        regression = RidgePenalised(design, ridge, data.weights.sum())
        error = squared_error(roots**2 @ effects, data.weights)
        folded = regression.solve(error, design.zeros(data.n_labels), tol=self.tol / 100, **limits)
        self.coef_, self.intercept_ = design.to_user_units(parameters + folded.x)


def _unless_auto(setting: float | str, automatic: float) -> float:
    return automatic if isinstance(setting, str) else setting
