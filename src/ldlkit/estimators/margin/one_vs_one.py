"""A support vector machine for each pair of labels."""

from collections.abc import Callable
from dataclasses import KW_ONLY
from functools import partial

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import (
    DistributionLearner,
    Method,
    TopLabelLearner,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import DataLoss, LinearEngine, Solver, Task
from ldlkit.estimators.margin import support_vector
from ldlkit.estimators.margin.links import PairCoupling, PairVotes, TopLabel
from ldlkit.estimators.papers import GENG_2016
from ldlkit.optim.losses.hinges import pairwise_hinge
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.small_pairs import has_small_pairs, solve_small_pairs
from ldlkit.simplex import one_hot

_MAX_CELLS = 5 * 10**7
_BY_LBFGS = Solver.for_kinks(0.3)


@register
class SVM(TopLabelLearner):
    """The one-vs-one support vector classifier, trained on each row's top label alone.

    For each pair of labels, over the rows that have either on top (s_i = 1 or -1), it minimises:

        1/2 ||w||^2 + C sum_i max(0, 1 - s_i f(x_i))

    Parameters
    ----------
    C : float or "auto"
        "auto" chooses by 0/1 loss on held-out training rows.
    kernel, gamma, n_landmarks, standardize
        As in `SVR`.
    tol : float
        Roughly the share of the objective by which the solver may miss the optimum.
    max_iter : int

    Attributes
    ----------
    coef_ : array (pairs, d) in the units of X, or (pairs, landmarks)
        A positive score is a vote for the first label of the pair.
    intercept_ : array (pairs,)
    kernel_ : Kernel or None
    calibration_, C_, objective_, n_iter_
        `objective_` is the sum of the objectives, divided by C.
    """

    method = Method(
        "svm",
        "Cortes & Vapnik, Support-Vector Networks, Machine Learning 1995",
        "The classic baseline for the top label; it ignores the other shares.",
        "Solves the primal problem by L-BFGS, or by LIBSVM if the classes are many and small. "
        "Breaks tied votes by the scores.",
    )
    search_space = {"kernel": ["linear", "rbf"]}
    paper_settings = {"C": 1.0, "standardize": False, "tol": 1e-3}
    rules = support_vector.RULES

    C: float | str = "auto"
    _: KW_ONLY
    kernel: str = "linear"
    gamma: float | str = "distance"
    n_landmarks: int = 300
    standardize: bool = True
    tol: float = 1e-2
    max_iter: int = 5000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        _check_size(self, data)
        loss = DataLoss(
            lambda rows: pairwise_hinge(_top_masses(rows)), lambda rows: 2 / rows.n_labels
        )
        solver = Solver(
            *(partial(_unless_small, way) for way in (_BY_LBFGS.tuning, _BY_LBFGS.final))
        )
        return support_vector.machine(self, data, TopLabel(PairVotes()), loss, solver)


def _top_masses(rows: TrainingSet) -> Array:
    """How much each row counts as an example of each label."""
    return one_hot(rows.D.argmax(axis=1), rows.n_labels) * rows.weights[:, None]


def _unless_small(solve: Callable[[Task], Solution], task: Task) -> Solution:
    if has_small_pairs(task.problem, task.data.n_labels):
        return solve_small_pairs(task.problem, _top_masses(task.data), tol=task.tol)
    return solve(task)


@register
class PTSVM(DistributionLearner):
    """One-vs-one machines for which row i is an example of label j with the weight m D_ij.

    For each pair of labels j and k it minimises:

        1/2 ||w||^2 + C m sum_i (D_ij max(0, 1 - f(x_i)) + D_ik max(0, 1 + f(x_i)))

    Platt's sigmoids and pairwise coupling then turn the scores into a distribution.

    Parameters
    ----------
    C : float or "auto"
        "auto" chooses by KL on held-out training rows, which also set the sigmoids' slopes.
    kernel, gamma, n_landmarks, standardize, tol, max_iter
        As in `SVM`.

    Attributes
    ----------
    coef_, intercept_, kernel_, C_, n_iter_
        As in `SVM`.
    sigmoids_ : PlattSigmoids
    objective_ : float
        The sum of the objectives, less the loss that no scores could avoid, divided by C.
    """

    method = Method(
        "pt-svm",
        GENG_2016,
        "To compare with published results; the hinge sees only which of two shares is larger.",
        "Weights the pairs by their expected counts and does not resample. The kernel is linear "
        "by default, and the RBF kernel uses landmarks. With a fixed C the sigmoids are fitted on "
        "the training scores.",
    )
    search_space = SVM.search_space
    paper_settings = {
        "C": 1.0,
        "kernel": "rbf",
        "gamma": "features",
        "standardize": False,
    }
    rules = support_vector.RULES

    C: float | str = "auto"
    _: KW_ONLY
    kernel: str = "linear"
    gamma: float | str = "distance"
    n_landmarks: int = 300
    standardize: bool = True
    tol: float = 1e-2
    max_iter: int = 5000

    def _engine(self, data: TrainingSet) -> LinearEngine:
        _check_size(self, data)
        loss = DataLoss(
            lambda rows: pairwise_hinge(rows.D * (rows.n_labels * rows.weights[:, None])),
            _typical_gap,
        )
        return support_vector.machine(self, data, PairCoupling(), loss, _BY_LBFGS)


def _typical_gap(rows: TrainingSet) -> float:
    """Between two labels' masses, which is all that pulls on a score."""
    return float(np.average(np.abs(rows.D - rows.mean).sum(axis=1), weights=rows.weights)) + 1e-6


def _check_size(model: SVM | PTSVM, data: TrainingSet) -> None:
    """The solver holds a score for each row and pair, and twenty vectors of weights."""
    n_pairs = PairVotes().n_scores(data)
    if n_pairs * max(len(data), 20 * data.X.shape[1]) > _MAX_CELLS:
        raise ValueError(
            f"{type(model).__name__} fits a machine for each pair of labels, and {n_pairs:,} "
            "pairs are too many for data of this size. Use sa-bfgs, or ldlm for the top label."
        )
