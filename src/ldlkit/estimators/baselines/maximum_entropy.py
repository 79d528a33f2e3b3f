"""The maximum entropy model under its two classic solvers."""

from functools import partial
from typing import Any, ClassVar

import numpy as np

from ldlkit._support.rules import FLAG
from ldlkit._support.types import Array
from ldlkit.estimators.base import Method, TrainingSet
from ldlkit.estimators.base.softmax import SoftmaxLinear
from ldlkit.estimators.baselines.papers import GENG_2016, RAW_FEATURES
from ldlkit.optim.features.design import Design
from ldlkit.optim.solvers import Solution, lbfgs
from ldlkit.optim.solvers.iterative_scaling import iterative_scaling
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised


class SABFGS(SoftmaxLinear):
    """The maximum entropy model P = softmax(XW + b), fitted by L-BFGS. It minimises::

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
    paper_settings: ClassVar[dict[str, Any]] = RAW_FEATURES | {
        "alpha": 0.0,
        "precondition": False,
        "tol": 1e-6,
        "max_iter": 300,
    }

    def __init__(
        self,
        alpha: float | str = "auto",
        *,
        precondition: bool = True,
        standardize: bool = True,
        fit_intercept: bool = True,
        tol: float = 1e-4,
        max_iter: int = 1000,
    ) -> None:
        self.alpha = alpha
        self.precondition = precondition
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.tol = tol
        self.max_iter = max_iter

    def can_stream(self) -> bool:
        return self.precondition and type(self) is SABFGS

    def _solve_final(self, problem: RidgePenalised, data: TrainingSet, start: Array) -> Solution:
        if self.precondition:
            return super()._solve_final(problem, data, start)
        objective = partial(problem.evaluate, self._loss(data))
        return lbfgs.minimize(objective, start, tol=self.tol, max_iter=self.max_iter)


class SAIIS(SABFGS):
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
    paper_settings: ClassVar[dict[str, Any]] = SABFGS.paper_settings | {"max_iter": 200}

    def _design(self, data: TrainingSet) -> Design:
        if self.precondition:
            return super()._design(data)
        # Unlike those of L-BFGS, the paper's steps change under a rotation.
        return Design.build(
            data.X,
            data.weights,
            self._scaling(),
            rotate=False,
            fit_intercept=self.fit_intercept,
            tol=self.tol,
        )

    def _solve_final(self, problem: RidgePenalised, data: TrainingSet, start: Array) -> Solution:
        solution = iterative_scaling(
            problem,
            self._loss(data),
            data.D * data.weights[:, None],
            start,
            accelerate=self.precondition,
            tol=self.tol / 8,
            max_iter=self.max_iter,
        )
        self.objective_history_ = np.array(solution.history)
        return solution
