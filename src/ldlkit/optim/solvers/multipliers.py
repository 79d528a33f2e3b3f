"""The method of multipliers, for linear outputs that must lie on the simplex."""

from dataclasses import replace

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.masked import summing_to_one, through_unit_sum
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.optim.solvers.solution import Solution

_RHO = 100.0


def solve_on_simplex(
    problem: RidgePenalised, loss: Loss, weights: Array, start: Array, *, tol: float, max_iter: int
) -> Solution:
    """Minimise a loss of scores, subject to ``summing_to_one(scores) >= 0``.

    An iteration is one whole minimisation under a wall, which then moves by what got through it.
    """
    x, walls = start, np.zeros((len(weights), start.shape[1]), order="F")

    @through_unit_sum
    def beyond_wall(outputs: Array) -> tuple[float, Array]:
        depths = np.minimum(outputs - walls, 0)
        slopes = depths * (_RHO * weights[:, None])
        return np.vdot(depths.T, slopes.T) / 2, slopes

    def walled(scores: Array) -> tuple[float, Array]:
        (value, slopes), (more, more_slopes) = loss(scores), beyond_wall(scores)
        return value + more, slopes + more_slopes

    history = [problem.evaluate(loss, x)[0]]
    for _ in range(max_iter):
        found = problem.solve(walled, x, tol=tol / 10, max_iter=max_iter)
        x = found.x
        history.append(problem.evaluate(loss, x)[0])
        moves = np.maximum(-summing_to_one(problem.design.scores(x)), -walls)
        walls += moves
        if found.broke_down or (found.converged and np.abs(moves).max() <= 10 * tol):
            return replace(found, history=history)
    return Solution(x, history, converged=False)
