"""Objectives with a part that is frozen while the rest is minimised, and then refreshed."""

from collections.abc import Callable
from dataclasses import replace

from ldlkit._support.types import Array
from ldlkit.optim.solvers.audit import rounding_of
from ldlkit.optim.solvers.solution import Cause, Solution

_MAX_ROUNDS = 40


def alternate(solve: Callable[[Array], Solution], start: Array, *, tol: float) -> Solution:
    """Repeat `solve`, which refreshes at its start, until a round gains less than `tol`."""
    x, history = start, list[float]()
    for _ in range(_MAX_ROUNDS):
        found = solve(x)
        x = found.x
        history += found.history[bool(history) :]
        history[-1] = found.value
        gain = found.history[0] - found.value
        if not found.converged or gain <= tol * abs(found.value):
            return replace(found, history=history)
    return Solution(x, history, converged=gain <= rounding_of(found.value), cause=Cause.MAX_ROUNDS)
