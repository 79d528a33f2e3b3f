"""One-vs-one machines by LIBSVM, which is fastest where each pair of classes has few rows."""

import numpy as np
from scipy import sparse
from sklearn.svm import SVC

from ldlkit._support.types import Array
from ldlkit.optim.losses.hinges import pairwise_hinge
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.optim.solvers.solution import Solution

_MANY_CLASSES = 25
_FEW_ROWS_PER_CLASS = 100


def has_small_pairs(problem: RidgePenalised, n_classes: int) -> bool:
    rows = problem.design.rows
    small = n_classes >= _MANY_CLASSES and rows.shape[0] <= _FEW_ROWS_PER_CLASS * n_classes
    return small and not sparse.issparse(rows) and rows.shape[1] > 0


def solve_small_pairs(problem: RidgePenalised, masses: Array, *, tol: float) -> Solution:
    """Minimise `pairwise_hinge` where each row has mass on one class only."""
    present = masses.sum(axis=0) > 0
    first, second = (present[side] for side in np.triu_indices(len(present), 1))
    parameters = problem.design.zeros(len(first))
    parameters[-1] = 1.0 * first - second  # a class with no rows loses to every other
    if present.sum() > 1:
        machine = SVC(C=1 / problem.alpha, kernel="linear", tol=tol)
        machine.fit(problem.design.rows, masses.argmax(axis=1), masses.sum(axis=1))
        sign = -1 if present.sum() == 2 else 1  # scikit-learn flips a lone pair
        parameters[:, first & second] = sign * np.vstack([machine.coef_.T, machine.intercept_])
    return Solution(parameters, [problem.evaluate(pairwise_hinge(masses)(0), parameters)[0]], True)
