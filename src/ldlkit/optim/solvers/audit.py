"""Telling a minimum from a breakdown, when a descent can go no further.

Progress also ends at a true minimum, once rounding hides what is left to gain. So a breakdown is
declared only on evidence well above single precision, in which designs are held.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.solvers.solution import Cause

Objective = Callable[[Array], tuple[float, Array]]

_ROUNDING = 1e-6
"""A smaller share of a value, or of a point, may be lost in single precision."""
_NEAR_ZERO = 1e-8
"""At a perfect fit a loss's terms cancel to noise: of up to this, or this share of its start."""


class _Point(NamedTuple):
    x: Array
    value: float
    gradient: Array


class Audited:
    """An objective that keeps the evidence against itself, at no further evaluations."""

    def __init__(self, objective: Objective) -> None:
        self._objective = objective
        self._latest: _Point | None = None
        self._not_finite: Array | None = None
        self._worst_miss = self._noise = 0.0
        self._doubtful_step: tuple[_Point, Array] | None = None

    def __call__(self, x: Array) -> tuple[float, Array]:
        before, point = self._latest, _Point(x, *self._objective(x))
        self._latest = point
        if not math.isfinite(point.value):
            self._not_finite = x
        elif before is None:
            self._noise = _NEAR_ZERO * abs(point.value)
        elif (miss := _miss(before, point)) > max(self._worst_miss, self._noise):
            self._worst_miss, self._doubtful_step = miss, (before, x - before.x)
        return point.value, point.gradient

    def fault(self, x: Array, gradient: Array) -> Cause | None:
        """Why a descent that ends at `x` cannot be trusted, if it cannot."""
        if not np.isfinite(gradient).all() or self._is_walled_in(x):
            return Cause.NOT_FINITE
        if self._doubtful_step and self._misses_at_every_length(*self._doubtful_step):
            return Cause.WRONG_GRADIENT
        return None

    def _is_walled_in(self, x: Array) -> bool:
        """A long step may overflow without harm, but not the last or the very shortest."""
        if self._not_finite is None or self._latest is None:
            return False
        return self._not_finite is self._latest.x or not _are_apart(x, self._not_finite)

    def _misses_at_every_length(self, start: _Point, step: Array) -> bool:
        """A miss that is due to bends vanishes on shorter steps, and one due to rounding stays.

        That of a wrong gradient shrinks with the step or its square, until it is too small to see.
        """
        misses = [self._worst_miss]
        while misses[-1]:
            step = step / 3
            end = start.x + step
            misses.append(_miss(start, _Point(end, *self._objective(end))))
        if len(misses) < 4:
            return False
        long, middle, short = misses[-4:-1]
        return 2 < long / middle < 10 and 2 < middle / short < 10


def can_fall(objective: Objective, x: Array, value: float, slope: float, direction: Array) -> bool:
    """Whether a step along `direction`, sized for a gain well above rounding, does gain."""
    gain = 1000 * rounding_of(value)
    if gain > abs(value) or not -slope > 1e-36 * gain:  # to gain more than all is rounding
        return False
    with np.errstate(all="ignore"):  # at a minimum, the slope is tiny and the step is huge
        end = x + gain / -slope * direction
        return _are_apart(x, end) and objective(end)[0] < value - gain / 2


def rounding_of(value: float) -> float:
    """A change in an objective that is too small to be believed."""
    return _ROUNDING * abs(value) + _NEAR_ZERO


def _miss(start: _Point, end: _Point) -> float:
    """How far the change in value lies outside what the slopes at the two ends allow."""
    step, change = end.x - start.x, end.value - start.value
    first, last = float(np.vdot(start.gradient, step)), float(np.vdot(end.gradient, step))
    miss = max(min(first, last) - change, change - max(first, last))
    visible = miss > rounding_of(max(abs(start.value), abs(end.value)))
    return miss if visible and math.isfinite(miss) and _are_apart(start.x, end.x) else 0.0


def _are_apart(x: Array, other: Array) -> bool:
    return bool(np.abs(other - x).max() > _ROUNDING * (np.abs(x).max() + _ROUNDING))
