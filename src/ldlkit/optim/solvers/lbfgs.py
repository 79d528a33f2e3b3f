"""Limited-memory BFGS with a diagonal preconditioner.

With SciPy's, preconditioned by a change of variables, our fits take 1.2 to 1.8 times as long.
"""

import math
from collections.abc import Callable

import numpy as np

from ldlkit._support.compiled import compiled
from ldlkit._support.types import Array
from ldlkit.optim.solvers.audit import Audited, Objective, can_fall
from ldlkit.optim.solvers.solution import Cause, Solution

Preconditioner = Callable[[Array, Array], Array]
"""From the last step and the change in gradient over it, the inverse curvature of each entry."""

_MEMORY = 10


def minimize(
    objective: Objective,
    start: Array,
    *,
    tol: float,
    max_iter: int,
    patience: int = 8,
    scales: Array | float = 1.0,
    rescale: Preconditioner | None = None,
) -> Solution:
    """Minimise until `patience` iterations together gain less than `tol` times the objective.

    `scales` is the first guess at the inverse curvature, and `rescale` revises it.
    """
    x, audited = start, Audited(objective)
    value, gradient = audited(x)
    history = [value]
    steps, changes = np.empty((2, _MEMORY, x.size))
    products = np.empty(_MEMORY)
    diagonal = np.full(x.shape, scales)
    n_pairs, size = 0, 1.0
    while len(history) <= max_iter:
        direction = _descent_direction(
            gradient.ravel(), diagonal.ravel(), size, steps, changes, products, n_pairs
        ).reshape(x.shape)
        slope = np.vdot(gradient, direction)
        if not (math.isfinite(value) and math.isfinite(slope)):
            return Solution(x, history, converged=False, cause=Cause.NOT_FINITE)
        found = _line_search(audited, x, value, slope, direction)
        if found is None:
            fault = audited.fault(x, gradient)
            if fault is None and can_fall(objective, x, value, slope, direction):
                fault = Cause.LINE_SEARCH
            return Solution.at_rest(x, history, fault)
        step, value, new_gradient = found
        change = new_gradient - gradient
        x, gradient = x + step, new_gradient
        history.append(value)
        stalled = len(history) > patience and history[-1 - patience] - value <= tol * abs(value)
        if stalled or abs(value) <= 1e-30 * abs(history[0]):
            return Solution.at_rest(x, history, audited.fault(x, gradient))

        product = np.vdot(step, change)
        if product > 1e-14 * abs(value) + 1e-100:
            slot = n_pairs % _MEMORY
            steps[slot], changes[slot], products[slot] = step.ravel(), change.ravel(), product
            n_pairs += 1
            if rescale is not None:
                diagonal[...] = rescale(step, change)
            size = product / np.vdot(change, diagonal * change)
    return Solution(x, history, converged=False)


def _line_search(
    objective: Objective, x: Array, value: float, slope: float, direction: Array
) -> tuple[Array, float, Array] | None:
    """A step that meets the weak Wolfe conditions, with the value and gradient at its end."""
    length, too_short, too_long = 1.0, 0.0, np.inf
    best = None
    for _ in range(30):
        if -slope * length <= 1e-15 * abs(value) + 1e-100:
            break
        step = length * direction
        new_value, new_gradient = objective(x + step)
        if new_value <= value + 1e-4 * length * slope:
            best, too_short = (step, new_value, new_gradient), length
            if np.vdot(new_gradient, direction) >= 0.9 * slope:
                break
        else:
            too_long = length
        if too_short:
            length = min(4 * too_short, (too_short + too_long) / 2)
        else:
            parabola = -slope * length / (2 * (new_value - value - slope * length))
            length *= min(parabola, 0.5) if parabola > 0.05 else 0.05
    return best


@compiled
def _descent_direction(
    gradient: Array,
    diagonal: Array,
    size: float,
    steps: Array,
    changes: Array,
    products: Array,
    n_pairs: int,
) -> Array:
    """Nocedal's two-loop recursion over a ring buffer of (step, change) pairs."""
    memory, n = steps.shape
    direction = np.empty(n)
    for i in range(n):
        direction[i] = -gradient[i]
    amounts = np.empty(memory)
    oldest = max(n_pairs - memory, 0)
    for pair in range(n_pairs - 1, oldest - 1, -1):
        slot, dot = pair % memory, 0.0
        for i in range(n):
            dot += steps[slot, i] * direction[i]
        amount = amounts[slot] = dot / products[slot]
        for i in range(n):
            direction[i] -= amount * changes[slot, i]
    for i in range(n):
        direction[i] *= size * diagonal[i]
    for pair in range(oldest, n_pairs):
        slot, dot = pair % memory, 0.0
        for i in range(n):
            dot += changes[slot, i] * direction[i]
        amount = amounts[slot] - dot / products[slot]
        for i in range(n):
            direction[i] += amount * steps[slot, i]
    return direction
