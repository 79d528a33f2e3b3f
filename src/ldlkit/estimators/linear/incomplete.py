"""Linear models of shares, learned from rows with gaps. The two differ only in their loss."""

from collections.abc import Callable
from dataclasses import KW_ONLY
from functools import partial

import numpy as np

from ldlkit._support.rules import Rule
from ldlkit.estimators.base import (
    AUTO_OR_PENALTY,
    Choice,
    DistributionLearner,
    Method,
    Number,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import (
    DataLoss,
    LinearEngine,
    Ridge,
    Settings,
    Solver,
    Task,
    Term,
    UnitSum,
)
from ldlkit.estimators.tuning.held_out import quick_folds
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.local import local_nuclear_norm
from ldlkit.optim.losses.masked import masked_squared_error
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.multipliers import solve_on_simplex

_TASK = "distribution, from rows with gaps"
_RULES: dict[str, Rule] = {"nonnegative": Choice("clip", "exact")}
_SHARED_DEPARTURES = (
    "Standardises, adds an intercept and a tuned ridge penalty, and solves by L-BFGS, not ADMM. By "
    "default it floors the outputs instead of constraining them; alpha=0 and "
    "nonnegative='exact' give the paper's problem."
)


@register
class IncomLDL(DistributionLearner):
    """A linear model of low rank, for distributions in which a missing share is NaN.

    With F = XW + b, whose rows sum to one, it minimises:

        1/2 sum_observed (F_ij - D_ij)^2 + alpha_rank ||F||_nuclear + alpha/2 ||W||^2

    The observed shares of a row with gaps are not rescaled, so they must be shares or
    percentages, and not counts.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses on held-out training rows, by the KL of `score`, without the rank term.
    alpha_rank : float or "auto"
        The paper's lambda.
    nonnegative : "clip" or "exact"
        "exact" also constrains F >= 0 on the training rows. Predictions are floored either way.
    standardize, fit_intercept, tol, max_iter
        As in `SABFGS`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    floor_, alpha_, objective_, n_iter_

    Examples
    --------
    >>> D = [[0.6, np.nan, np.nan], [np.nan, 0.3, np.nan], [0.2, 0.3, 0.5]]
    >>> IncomLDL(alpha=0).fit([[0], [0], [1]], D).predict([[0]]).round(2).tolist()
    [[0.6, 0.3, 0.1]]
    """

    method = Method(
        "incom-ldl",
        "Xu & Zhou, Incomplete Label Distribution Learning, IJCAI 2017",
        "Some shares are missing, and the labels move together.",
        f"{_SHARED_DEPARTURES} The nuclear norm is smoothed.",
    )
    rules = _RULES | {"alpha_rank": AUTO_OR_PENALTY}
    search_space = {"alpha_rank": [1e-3, 1e-2, 1e-1, 1.0]}
    task = _TASK
    takes_gaps = True

    alpha: float | str = "auto"
    _: KW_ONLY
    alpha_rank: float | str = 1e-3
    nonnegative: str = "clip"
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        rank = Term("alpha_rank", self.alpha_rank, _nuclear_norm)
        return _engine(self, data, lambda rows: masked_squared_error(rows.D, rows.weights), [rank])


def _nuclear_norm(rows: TrainingSet) -> Loss:
    return local_nuclear_norm(np.zeros(len(rows), int), rows.weights, 1.0)


@register
class WInLDL(DistributionLearner):
    """A linear model that attends most to small shares, for distributions with NaN in them.

    With F = XW + b, whose rows sum to one, it minimises:

        1/2 sum_observed emphasis^(2 (1 - D_ij)) (F_ij - D_ij)^2 + alpha/2 ||W||^2

    Parameters
    ----------
    emphasis : float
        How many times more an error counts at a share of 0 than at one of 1, before squaring.
    alpha, nonnegative, standardize, fit_intercept, tol, max_iter
        As in `IncomLDL`.

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    floor_, alpha_, objective_, n_iter_
    """

    method = Method(
        "win-ldl",
        "Li & Chen, No Regularization Is Needed: Efficient and Effective Incomplete Label "
        "Distribution Learning, IJCAI 2024",
        "Some shares are missing, and errors in the small ones matter most.",
        f"{_SHARED_DEPARTURES} The growing weights at the gaps are left out: their targets are the "
        "model's own outputs, so they slow the iteration without moving its limit. Follows the "
        "objective in PyLDL; the paper's text and settings are unverified.",
    )
    rules = _RULES | {"emphasis": Number(least=1, below=100)}
    search_space = {"emphasis": [1.0, 2.0, 4.0]}
    task = _TASK
    takes_gaps = True

    alpha: float | str = "auto"
    _: KW_ONLY
    emphasis: float = 2.0
    nonnegative: str = "clip"
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        return _engine(self, data, self._error, [])

    def _error(self, data: TrainingSet) -> Loss:
        emphasis = np.exp(2 * np.log(self.emphasis) * (1 - data.D))
        return masked_squared_error(data.D, data.weights, emphasis)


def _engine(
    model: IncomLDL | WInLDL,
    data: TrainingSet,
    error: Callable[[TrainingSet], Loss],
    terms: list[Term],
) -> LinearEngine:
    final = Task.solve if model.nonnegative == "clip" else _solve_on_simplex
    solver = Solver(partial(Task.solve, patience=1), final)
    penalty = Ridge(model.alpha, solver, partial(quick_folds, enough=2000))
    loss = DataLoss.smooth(error, stiffness=_share_observed)
    return LinearEngine(Settings.of(model), penalty, UnitSum.of(data), loss, terms)


def _share_observed(rows: TrainingSet) -> float:
    return float(np.average(1 - np.isnan(rows.D).mean(axis=1), weights=rows.weights)) or 1.0


def _solve_on_simplex(task: Task) -> Solution:
    loss, weights = task.loss(0), task.data.weights
    return solve_on_simplex(
        task.problem, loss, weights, task.start, tol=task.tol, max_iter=task.max_iter
    )
