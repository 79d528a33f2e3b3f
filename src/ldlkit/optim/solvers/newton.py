"""Newton's method, damped as Levenberg and Marquardt's is where a full step fails."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from ldlkit._support.types import Array
from ldlkit.optim.solvers.solution import Cause, Solution

_LEAST_DAMPING, _MOST_DAMPING = 1e-14, 1e12
_MOST_STEPS = 200


class Expansion(NamedTuple):
    """An objective at one point."""

    value: float
    gradient: Array
    hessian: Array


def minimize(
    objective: Callable[[Array], Expansion], x: Array, here: Expansion, *, tol: float
) -> tuple[Solution, Expansion]:
    """From `x`, at which the objective is `here`, until a step promises less than `tol`."""
    history, damping = [here.value], _LEAST_DAMPING
    metric = np.diag(abs(here.hessian.diagonal()) + abs(here.gradient) + tol)
    while len(history) <= _MOST_STEPS:
        if damping > _MOST_DAMPING:
            return Solution.at_rest(x, history, Cause.NOT_FINITE), here
        _, step, is_indefinite = dposv(here.hessian + damping * metric, -here.gradient)
        if is_indefinite:
            damping *= 10
            continue
        if -step @ here.gradient < tol:
            return Solution(x + step, history, converged=True), here
        there = objective(x + step)
        # The last steps gain less than the value can show, so they are taken on trust.
        if there.value <= here.value + 1e-13 * abs(here.value) + tol:
            x, here, damping = x + step, there, max(damping / 100, _LEAST_DAMPING)
            history.append(here.value)
        else:
            damping = max(10 * damping, 0.01)
    return Solution(x, history, converged=False), here
