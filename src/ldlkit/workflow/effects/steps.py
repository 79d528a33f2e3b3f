"""How far to step an amount, and where to draw its curve. No number here is a row's own."""

import math

import numpy as np

from ldlkit._support.types import Array

_MAY_LEAVE = 0.1
_CURVE_QUANTILES = 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98


def usual_spread(values: Array) -> float:
    """The standard deviation, unless a long tail makes that larger than the usual differences.

    >>> round(usual_spread(np.arange(100.0))), round(usual_spread(np.r_[0:100.0, 1e6]))
    (29, 51)
    """
    gaps = np.abs(values - np.median(values))
    return float(min(values.std(), 2 * np.median(gaps[gaps > 0])))


def step_for(values: Array) -> float:
    """A round amount near the usual spread, after which most rows are still within the range.

    >>> step_for(np.random.default_rng(0).normal(0, 7, 1000)), step_for(np.arange(500.0))
    (7.0, 50.0)
    >>> step_for(np.tile([1.0, 2, 3, 4, 5], 10))
    1.0
    """
    spread, top = usual_spread(values), values.max()
    room = top - np.quantile(values[values < top], 1 - _MAY_LEAVE, method="lower")
    step = float(f"{spread:.0e}")
    if step > room:
        unit = 10.0 ** math.floor(math.log10(room := max(room, spread / 10)))
        step = float(f"{math.floor(room / unit + 1e-9) * unit:.0e}")
    return max(step, 1.0) if _are_whole(values) else step


def curve_points(values: Array) -> list[float]:
    """Round numbers from near the lowest value to near the highest, closer where rows are many."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= len(_CURVE_QUANTILES) and counts.min() >= 5:
        return distinct.tolist()
    decimals = -math.floor(math.log10(usual_spread(values) / 2))
    edge = min(2.5 / len(values), 0.4)  # the outermost rows stay out of a model's file
    points = np.quantile(values, np.clip(_CURVE_QUANTILES, edge, 1 - edge))
    rounded = points.round(min(decimals, 0) if _are_whole(values) else decimals)
    return np.unique(rounded + 0.0).tolist()


def _are_whole(values: Array) -> bool:
    return bool((values == values.round()).all())
