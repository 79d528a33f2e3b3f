"""Softmax models that attend to the order of the labels."""

from dataclasses import KW_ONLY

from ldlkit.estimators.base import (
    AUTO_OR_PENALTY,
    DistributionLearner,
    Method,
    Number,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import LinearEngine, Ridge, Settings, Term
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.ranking import pairwise_ranking, rank_reward, variance_gap


@register
class LDLLRR(DistributionLearner):
    """A softmax model that also pays for each pair of labels out of order. It minimises::

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2
        + ranking_weight / m^2 sum_i sum_{D_ij > D_ik}
              (D_ij - D_ik)^2 softplus(-steepness (P_ij - P_ik))

    Parameters
    ----------
    alpha : float or "auto"
        The paper's beta. "auto" chooses as `SABFGS` does, without the other terms.
    ranking_weight : float or "auto"
        The paper's lambda over the number of rows.
    steepness : float
        The paper's sigma.
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    alpha_, objective_, n_iter_
    """

    method = Method(
        "ldl-lrr",
        "Jia, Shen, Li, Lu & Zhu, Label Distribution Learning by Maintaining Label Ranking "
        "Relation, IEEE TKDE 2023",
        "The order of the labels matters as well as their shares.",
        "L-BFGS replaces AMSGrad. The ranking term is summed over rows, like KL; as printed it is "
        "a mean, and fades as rows are added. The authors' own scaling is unverified.",
    )
    rules = {"ranking_weight": AUTO_OR_PENALTY, "steepness": Number(positive=True, below=1000)}
    search_space = {"ranking_weight": [1e-3, 1e-2, 1e-1, 1.0]}

    alpha: float | str = "auto"
    _: KW_ONLY
    ranking_weight: float | str = 1e-2
    steepness: float = 100.0
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        ranking = Term("ranking_weight", self.ranking_weight, self._ranking)
        return LinearEngine(Settings.of(self), Ridge(self.alpha), terms=[ranking])

    def _ranking(self, rows: TrainingSet) -> Loss:
        return pairwise_ranking(rows.D, rows.weights / rows.n_labels**2, self.steepness)


@register
class LDLDPA(DistributionLearner):
    """A softmax model that favours the labels of high true rank. It minimises::

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2 + ranking_weight sum_ij (1 - R_ij / m) P_ij
        + variance_weight sum_i (var(D_i) - var(P_i))^2

    R_ij is the rank of D_ij in its row, from 1 for the smallest.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses as `SABFGS` does, without the other terms.
    ranking_weight : float or "auto"
        Moves shares towards the top label.
    variance_weight : float or "auto"
        Restrains that, by keeping each row as peaked as the true one.
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    alpha_, objective_, n_iter_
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
    search_space = {"ranking_weight": [1e-3, 1e-2, 1e-1], "variance_weight": [1e-3, 1e-1, 10.0]}

    alpha: float | str = "auto"
    _: KW_ONLY
    ranking_weight: float | str = 1e-3
    variance_weight: float | str = 1e-3
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        terms = [
            Term(
                "ranking_weight",
                self.ranking_weight,
                lambda rows: rank_reward(rows.D, rows.weights),
            ),
            Term(
                "variance_weight",
                self.variance_weight,
                lambda rows: variance_gap(rows.D, rows.weights),
            ),
        ]
        return LinearEngine(Settings.of(self), Ridge(self.alpha), terms=terms)
