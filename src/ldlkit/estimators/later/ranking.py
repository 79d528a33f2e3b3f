"""Softmax models that attend to the order of the labels."""

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import PENALTY, Method, Number, TrainingSet
from ldlkit.estimators.base.kinked import KinkedSoftmax
from ldlkit.estimators.base.softmax import ExtendedSoftmax
from ldlkit.optim.losses.base import KinkedLoss, Loss
from ldlkit.optim.losses.ranking import (
    highest_and_rest,
    pairwise_ranking,
    rank_reward,
    variance_gap,
)
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised


class LDLLRR(ExtendedSoftmax):
    """A softmax model that also pays for each pair of labels out of order. It minimises::

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2
        + ranking_weight / m^2 sum_i sum_{D_ij > D_ik}
              (D_ij - D_ik)^2 softplus(-steepness (P_ij - P_ik))

    Parameters
    ----------
    alpha : float or "auto"
        The paper's beta. "auto" chooses as `SABFGS` does, without the other terms.
    ranking_weight : float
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
    rules = {"ranking_weight": PENALTY, "steepness": Number(positive=True, below=1000)}
    search_space = {"ranking_weight": [1e-3, 1e-2, 1e-1, 1.0]}

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        ranking_weight: float = 1e-2,
        steepness: float = 100.0,
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        max_iter: int = 1000,
    ) -> None:
        self.alpha = alpha
        self.ranking_weight = ranking_weight
        self.steepness = steepness
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def _terms(self, data: TrainingSet) -> list[Loss]:
        weights = self.ranking_weight / data.n_labels**2 * data.weights
        return [pairwise_ranking(data.D, weights, self.steepness)]


class LDLDPA(ExtendedSoftmax):
    """A softmax model that favours the labels of high true rank. It minimises::

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2 + ranking_weight sum_ij (1 - R_ij / m) P_ij
        + variance_weight sum_i (var(D_i) - var(P_i))^2

    R_ij is the rank of D_ij in its row, from 1 for the smallest.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses as `SABFGS` does, without the other terms.
    ranking_weight : float
        Moves shares towards the top label.
    variance_weight : float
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
    rules = {"ranking_weight": PENALTY, "variance_weight": PENALTY}
    search_space = {"ranking_weight": [1e-3, 1e-2, 1e-1], "variance_weight": [1e-3, 1e-1, 10.0]}

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        ranking_weight: float = 1e-3,
        variance_weight: float = 1e-3,
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        max_iter: int = 1000,
    ) -> None:
        self.alpha = alpha
        self.ranking_weight = ranking_weight
        self.variance_weight = variance_weight
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def _terms(self, data: TrainingSet) -> list[Loss]:
        return [
            rank_reward(data.D, self.ranking_weight * data.weights),
            variance_gap(data.D, self.variance_weight * data.weights),
        ]


class LDLHR(KinkedSoftmax):
    """A softmax classifier that learns the highest label and the rest of the shares apart.

    With y the true top label of row i and j any other label, it minimises::

        2 sum_i (1 - P_iy) + margin_weight sum_ij max(0, 1 - (P_iy - P_ij) / rho)
        + rest_weight sum_ij |P_ij - D_ij| + alpha/2 ||W||^2

    Parameters
    ----------
    alpha : float or "auto"
        The paper's lambda 1. "auto" chooses by 0/1 loss on held-out training rows.
    margin_weight, rest_weight : float
        The paper's lambda 2 and lambda 3.
    rho : float
    standardize, fit_intercept, tol, max_iter
        As in `LDLM`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    calibration_, alpha_, objective_, n_iter_
    """

    method = Method(
        "ldl-hr",
        "Wang & Geng, Learn the Highest Label and Rest Label Description Degrees, IJCAI 2021",
        "You want the top label, and its share is usually well ahead.",
        "Rounds the kinks over a narrowing width and calibrates the shares, which the paper "
        "leaves too sharp to be estimates. rho is 0.1 by default, not 0.01. Follows the paper's "
        "objective where the authors' code differs from it.",
    )
    rules = {
        "margin_weight": PENALTY,
        "rest_weight": PENALTY,
        "rho": Number(positive=True, below=1),
    }
    search_space = {"margin_weight": [0.01, 0.1, 1.0], "rest_weight": [0.01, 0.1, 1.0]}

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        margin_weight: float = 0.1,
        rest_weight: float = 0.1,
        rho: float = 0.1,
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 1e-2,
        max_iter: int = 2000,
    ) -> None:
        self.alpha = alpha
        self.margin_weight = margin_weight
        self.rest_weight = rest_weight
        self.rho = rho
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def _loss_of_shares(self, data: TrainingSet) -> KinkedLoss:
        terms = self.margin_weight, self.rest_weight, self.rho
        return highest_and_rest(data.D, data.weights, *terms)

    def _solve(
        self, problem: RidgePenalised, data: TrainingSet, start: Array, tol: float, max_iter: int
    ) -> Solution:
        # No warm start: under a strong penalty the commonest label takes all, and no slope is left.
        return super()._solve(problem, data, np.zeros_like(start), tol, max_iter)

    def _stiffness(self, data: TrainingSet) -> float:
        return (1 + self.rest_weight + self.margin_weight / self.rho) / data.n_labels
