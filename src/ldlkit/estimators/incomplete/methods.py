"""The two methods differ only in their loss."""

import numpy as np

from ldlkit.estimators.base import PENALTY, Method, Number, TrainingSet
from ldlkit.estimators.incomplete.base import IncompleteLearner
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.local import local_nuclear_norm
from ldlkit.optim.losses.masked import masked_squared_error

_SHARED_DEPARTURES = (
    "Standardises, adds an intercept and a tuned ridge penalty, and solves by L-BFGS, not ADMM. By "
    "default it floors the outputs instead of constraining them; alpha=0 and "
    "nonnegative='exact' give the paper's problem."
)


class IncomLDL(IncompleteLearner):
    """A linear model of low rank, for distributions in which a missing degree is NaN.

    With F = XW + b, whose rows sum to one, it minimises::

        1/2 sum_observed (F_ij - D_ij)^2 + alpha_rank ||F||_nuclear + alpha/2 ||W||^2

    The observed degrees of a row with gaps are not rescaled, so they must be shares or
    percentages, and not counts.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses on held-out training rows, by the KL of `score`, without the rank term.
    alpha_rank : float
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
        "Some degrees are missing, and the labels move together.",
        f"{_SHARED_DEPARTURES} The nuclear norm is smoothed.",
    )
    rules = IncompleteLearner.rules | {"alpha_rank": PENALTY}
    search_space = {"alpha_rank": [1e-3, 1e-2, 1e-1, 1.0]}

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        alpha_rank: float = 1e-3,
        nonnegative: str = "clip",
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        max_iter: int = 1000,
    ) -> None:
        self.alpha = alpha
        self.alpha_rank = alpha_rank
        self.nonnegative = nonnegative
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def _terms(self, data: TrainingSet) -> list[Loss]:
        return [local_nuclear_norm(np.zeros(len(data), int), data.weights, self.alpha_rank)]


class WInLDL(IncompleteLearner):
    """A linear model that attends most to small degrees, for distributions with NaN in them.

    With F = XW + b, whose rows sum to one, it minimises::

        1/2 sum_observed emphasis^(2 (1 - D_ij)) (F_ij - D_ij)^2 + alpha/2 ||W||^2

    Parameters
    ----------
    emphasis : float
        How many times more an error counts at a degree of 0 than at one of 1, before squaring.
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
        "Some degrees are missing, and errors in the small ones matter most.",
        f"{_SHARED_DEPARTURES} The growing weights at the gaps are left out: their targets are the "
        "model's own outputs, so they slow the iteration without moving its limit. Follows the "
        "objective in PyLDL; the paper's text and settings are unverified.",
    )
    rules = IncompleteLearner.rules | {"emphasis": Number(least=1, below=100)}
    search_space = {"emphasis": [1.0, 2.0, 4.0]}

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        emphasis: float = 2.0,
        nonnegative: str = "clip",
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        max_iter: int = 1000,
    ) -> None:
        self.alpha = alpha
        self.emphasis = emphasis
        self.nonnegative = nonnegative
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def _error(self, data: TrainingSet) -> Loss:
        emphasis = np.exp(2 * np.log(self.emphasis) * (1 - data.D))
        return masked_squared_error(data.D, data.weights, emphasis)
