"""The maximum entropy model under its two classic solvers."""

from dataclasses import KW_ONLY
from functools import partial

from ldlkit.estimators.base import (
    FLAG,
    DistributionLearner,
    Method,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import LinearEngine, Ridge, Settings, Solver, Task
from ldlkit.estimators.papers import GENG_2016, RAW_FEATURES
from ldlkit.optim.solvers import Solution, lbfgs
from ldlkit.optim.solvers.iterative_scaling import iterative_scaling


@register
class SABFGS(DistributionLearner):
    """The maximum entropy model P = softmax(XW + b), fitted by L-BFGS. It minimises:

        sum_i KL(D_i, P_i) + alpha/2 ||W||^2

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses by KL on held-out training rows.
    precondition : bool
        Whether steps undo the features' covariance. The optimum is the same and comes far sooner,
        but the paper's only regulariser is to stop the plain solver early.
    standardize, fit_intercept : bool
    tol : float
        Stop once eight iterations together gain less than this share of the objective.
    max_iter : int

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    alpha_, objective_, n_iter_

    Examples
    --------
    >>> model = SABFGS(alpha=0).fit([[0], [1]], [[9, 1], [2, 8]])
    >>> model.predict([[0], [1]]).round(2).tolist()
    [[0.9, 0.1], [0.2, 0.8]]
    """

    method = Method(
        "sa-bfgs",
        GENG_2016,
        "The standard linear baseline: fast, convex and hard to beat by much.",
        "Standardises, adds an intercept and a tuned ridge penalty, and starts from zero.",
    )
    rules = {"precondition": FLAG}
    search_space = {"standardize": [True, False]}
    paper_settings = RAW_FEATURES | {
        "alpha": 0.0,
        "precondition": False,
        "tol": 1e-6,
        "max_iter": 300,
    }

    alpha: float | str = "auto"
    _: KW_ONLY
    precondition: bool = True
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def can_stream(self) -> bool:
        return self.precondition

    def _engine(self, data: TrainingSet) -> LinearEngine:
        solver = Solver() if self.precondition else Solver(final=_plain_lbfgs)
        return LinearEngine(Settings.of(self), Ridge(self.alpha, solver))


def _plain_lbfgs(task: Task) -> Solution:
    objective = partial(task.problem.evaluate, task.loss(0))
    return lbfgs.minimize(objective, task.start, tol=task.tol, max_iter=task.max_iter)


@register
class SAIIS(DistributionLearner):
    """The model and objective of `SABFGS`, fitted by improved iterative scaling.

    Both reach the same optimum, and differ only when they are stopped early.

    Parameters
    ----------
    alpha : float or "auto"
        "auto" chooses as `SABFGS` does.
    precondition : bool
        Whether to work on the principal axes of X and to stretch each step. False gives the
        paper's steps, which shrink as features are added.
    standardize, fit_intercept : bool
    tol : float
        Stop once eight iterations at the last one's pace would gain less than this share of the
        objective.
    max_iter : int

    Attributes
    ----------
    coef_ : array (m, d), in the units of X
    intercept_ : array (m,)
    alpha_, objective_, n_iter_
    objective_history_ : array
        The objective at the start and after each iteration. It never rises.
    """

    method = Method(
        "sa-iis",
        GENG_2016,
        "To compare with published results; sa-bfgs fits the same model sooner.",
        SABFGS.method.departures + " Each row's sum of |x| is rounded up by at most a fifth.",
    )
    paper_settings = SABFGS.paper_settings | {"max_iter": 200}
    rules = SABFGS.rules
    search_space = SABFGS.search_space

    alpha: float | str = "auto"
    _: KW_ONLY
    precondition: bool = True
    standardize: bool = True
    fit_intercept: bool = True
    tol: float = 1e-4
    max_iter: int = 1000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        # Unlike those of L-BFGS, the paper's steps change under a rotation.
        solver, rotate = Solver(final=self._scale_iteratively), self.precondition
        penalty = Ridge(self.alpha, solver, rotate=rotate, keeps_history=True)
        return LinearEngine(Settings.of(self), penalty)

    def _scale_iteratively(self, task: Task) -> Solution:
        return iterative_scaling(
            task.problem,
            task.loss(0),
            task.data.D * task.data.weights[:, None],
            task.start,
            accelerate=self.precondition,
            tol=task.tol / 8,
            max_iter=task.max_iter,
        )
