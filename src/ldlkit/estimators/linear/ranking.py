"""Softmax models that attend to the order of the labels."""

from dataclasses import KW_ONLY

import numpy as np

from ldlkit import metrics
from ldlkit._support.state import stores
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
from ldlkit.optim.losses.ranking import pairwise_ranking, rank_reward, variance_gap
from ldlkit.optim.solvers import Solution

_PAPERS_STEEPNESS = 100.0
_MOST_STEEPNESS = 900.0  # beyond 1000, the loss would overflow


@register
@stores(steepness="steepness_")
class LDLLRR(DistributionLearner):
    """A softmax model that also pays for each pair of labels out of order. It minimises:

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2
        + ranking_weight / m^2 sum_i sum_{D_ij > D_ik}
              (D_ij - D_ik)^2 softplus(-steepness (P_ij - P_ik))

    Parameters
    ----------
    alpha : float or "auto"
        The paper's beta. "auto" chooses as `SABFGS` does, and then moves with a tuned weight.
    ranking_weight : float or "auto"
        The paper's lambda over the number of rows. "auto" is tuned for Kendall's tau, and is 0
        unless the term clearly helps.
    steepness : float or "auto"
        The paper's sigma. "auto" is the paper's 100 beside a given `ranking_weight`, and else 15
        over the standard deviation within a row, up to 900.
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    reduces_to_ : "sa-bfgs" if tuning left the term out, else None
    alpha_, ranking_weight_, steepness_, objective_, n_iter_
    """

    method = Method(
        "ldl-lrr",
        "Jia, Shen, Li, Lu & Zhu, Label Distribution Learning by Maintaining Label Ranking "
        "Relation, IEEE TKDE 2023",
        "The order of the labels matters, and is more reliable than their shares.",
        "L-BFGS replaces AMSGrad. The ranking term is summed over rows, like KL; as printed it is "
        "a mean, and fades as rows are added. The authors' own scaling is unverified.",
    )
    rules = {
        "ranking_weight": AUTO_OR_PENALTY,
        "steepness": Number(positive=True, below=1000, also=("auto",)),
    }
    search_space = {"steepness": [10.0, 100.0, "auto"]}

    alpha: float | str = "auto"
    _: KW_ONLY
    ranking_weight: float | str = "auto"
    steepness: float | str = "auto"
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _fit(self, data: TrainingSet) -> None:
        if not isinstance(self.steepness, str):
            self.steepness_ = self.steepness
        elif self.ranking_weight != "auto":
            self.steepness_ = _PAPERS_STEEPNESS
        else:
            self.steepness_ = min(15 / _mean_variance(data) ** 0.5, _MOST_STEEPNESS)
        super()._fit(data)

    def _engine(self, data: TrainingSet) -> OwnTerms:
        given = {"ranking_weight": self.ranking_weight}
        ladder = {"alpha": (1.5, 3, 6), "ranking_weight": (1, 5, 25)}
        parts = ladder, self._units, self._solve
        return OwnTerms(Settings.of(self), self.alpha, given, *parts, metrics.kendall)

    def _units(self, plain: Task) -> Named:
        """Up to ln 2, the term of a uniform prediction is the row's variance."""
        return {"ranking_weight": Variation.of(plain.data).kl / _mean_variance(plain.data)}

    def _solve(self, task: Task, weights: Named) -> Solution:
        rows = task.data
        ranking = pairwise_ranking(rows.D, rows.weights / rows.n_labels**2, self.steepness_)
        return solve_with(task, (weights["ranking_weight"], ranking))


@register
class LDLDPA(DistributionLearner):
    """A softmax model that favours the labels of high true rank. It minimises:

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2 + ranking_weight sum_ij (1 - R_ij / m) P_ij
        + variance_weight sum_i (var(D_i) - var(P_i))^2

    R_ij is the rank of D_ij in its row, from 1 for the smallest.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses as `SABFGS` does, and then moves with the tuned weights.
    ranking_weight : float or "auto"
        Moves shares towards the top label. "auto" is tuned for the measure `dpa`, and is 0 unless
        the terms clearly help.
    variance_weight : float or "auto"
        Restrains that, by keeping each row as peaked as the true one. "auto" is tuned with it.
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    reduces_to_ : "sa-bfgs" if tuning left the terms out, else None
    alpha_, ranking_weight_, variance_weight_, objective_, n_iter_
    """

    method = Method(
        "ldl-dpa",
        "Jia, Qin, Lu & Li, Adaptive Weighted Ranking-Oriented Label Distribution Learning, "
        "IEEE TNNLS 2024",
        "Like ldl-lrr, but cheaper when there are many labels.",
        "Follows the objective in PyLDL. The paper's own objective, any adaptive weights in it "
        "and its settings are unverified.",
    )
    rules = {"ranking_weight": AUTO_OR_PENALTY, "variance_weight": AUTO_OR_PENALTY}
    search_space = {"standardize": [True, False]}

    alpha: float | str = "auto"
    _: KW_ONLY
    ranking_weight: float | str = "auto"
    variance_weight: float | str = "auto"
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> OwnTerms:
        given = {"ranking_weight": self.ranking_weight, "variance_weight": self.variance_weight}
        ladder = {
            "alpha": (1, 1.5, 2.5),
            "ranking_weight": (0.5, 1.2, 3),
            "variance_weight": (0.005, 0.012, 0.03),
        }
        parts = ladder, self._units, self._solve
        return OwnTerms(Settings.of(self), self.alpha, given, *parts, metrics.dpa)

    def _units(self, plain: Task) -> Named:
        """As the shares flatten, KL falls with the square, and the terms with powers 1 and 4."""
        kl, variance = Variation.of(plain.data).kl, _mean_variance(plain.data)
        return {"ranking_weight": kl**0.5, "variance_weight": kl / variance**2}

    def _solve(self, task: Task, weights: Named) -> Solution:
        rows = task.data
        return solve_with(
            task,
            (weights["ranking_weight"], rank_reward(rows.D, rows.weights)),
            (weights["variance_weight"], variance_gap(rows.D, rows.weights)),
        )


def _mean_variance(rows: TrainingSet) -> float:
    """Of the shares within a row."""
    return max(float(np.average(rows.D.var(axis=1), weights=rows.weights)), 1e-15)
