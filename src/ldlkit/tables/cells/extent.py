"""Where a column's numbers lie, and which are wild. Nothing kept here is an extreme cell.

One -999 among values near zero would hide the column's effect from most models. So a cell is wild
if a gap of 1.5 to 2 times the others' range parts it from them, or more in a short table or a long
tail. Up to three cells can be wild, or more if they hold one value, as a code does. In a long tail,
a wild cell counts as the nearest usual value, unless it lies very far out.
"""

import math
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ldlkit._support.state import storable
from ldlkit._support.types import Array

_FEW = 3
"""So many wild cells may differ from each other. More must be one value, such as a code."""
_LEAST_ROWS = 7
_CODES = [end - 10**digits for digits in range(2, 8) for end in (1, 2, 3)]
"""-99, -998 and the like, which stand for a missing value more often than for themselves."""


@storable("fences", capped="capped", blanked="blanked", sizes="sizes")
@dataclass(frozen=True)
class Fences:
    """Each is a lower and an upper limit."""

    capped: tuple[float, float]
    """A number beyond these counts as the nearest bound."""
    blanked: tuple[float, float]
    """A number beyond these counts as blank."""
    sizes: tuple[float, float]
    """Few numbers other than 0 have a size beyond these."""


class Extent(NamedTuple):
    """Rounded bounds of all but the wild numbers, their median, and what is wild."""

    low: float
    median: float
    high: float
    fences: Fences | None = None
    """None for a constant column, and in files of format 1, whose models take any number."""

    @classmethod
    def of(cls, values: Array, least_reach: float = 0) -> Self:
        """No training number within `least_reach` of the others is wild."""
        ordered = np.sort(values[~np.isnan(values)])
        if not ordered.size or ordered[0] == ordered[-1]:
            only = _to_digits(ordered[0], 2) if ordered.size else 0.0
            return cls(only, only, only)
        core = _without_wild(_without_codes(ordered), least_reach)
        low, high = _bounds(core[0], core[-1])
        lower, upper = _tail_weights(core)
        below = _margins(low - ordered[ordered < core[0]], low, high, len(core), lower)
        above = _margins(ordered[ordered > core[-1]] - high, low, high, len(core), upper)
        capped, blanked = ((low - below[i], high + above[i]) for i in (0, 1))
        small, large = np.quantile(np.abs(core[core != 0]), [0.05, 0.95])
        sizes = 0.21 * _to_digits(small, 1), 5.1 * _to_digits(large, 1)
        fences = Fences(capped, blanked, sizes)
        return cls(low, _rounded_median(core), high, fences)

    @property
    def width(self) -> float:
        return self.high - self.low

    def beyond(self, values: Array, margin: float) -> Array:
        return outside(values, (self.low - margin, self.high + margin))

    def is_wild(self, values: Array) -> Array:
        return outside(values, self.fences.capped if self.fences else (-np.inf, np.inf))

    def tamed(self, values: Array) -> Array:
        """With each wild number at the nearest bound, or blank."""
        if not self.fences or not (wild := self.is_wild(values)).any():
            return values
        capped = np.where(wild, np.clip(values, self.low, self.high), values)
        return np.where(outside(values, self.fences.blanked), np.nan, capped)

    def needs_flag(self, values: Array) -> bool:
        """Whether training has blanks to learn from: real ones, or a code that recurs."""
        return bool(np.isnan(values).any() or np.isnan(self.tamed(values)).sum() > _FEW)


def outside(values: Array, limits: tuple[float, float]) -> Array:
    return (values < limits[0]) | (values > limits[1])


def may_have_wild(values: Array) -> bool:
    """Sorting only a sample and what lies beyond it: is there a wide gap near either end?"""
    sample = values[:: len(values) // 2000 + 1]
    distinct = np.unique(sample[~np.isnan(sample)])
    if np.fmin.reduce(values) in _CODES:
        return True
    if len(distinct) < 2 * _FEW + 2:
        return len(pd.unique(values)) > 2
    ends = np.union1d(distinct, values[outside(values, (distinct[0], distinct[-1]))])
    gaps = np.append(np.diff(ends[: _FEW + 1]), np.diff(ends[-1 - _FEW :]))
    return bool(gaps.max() > ends[-1 - _FEW] - ends[_FEW])


def _without_codes(ordered: Array) -> Array:
    """However many they are, if all other numbers are positive or lie a whole range above them."""
    if ordered[0] not in _CODES:
        return ordered
    rest = ordered[(n_codes := int(np.isin(ordered, _CODES).argmin())) :]
    if not n_codes or rest[0] == rest[-1]:
        return ordered
    return rest if rest[0] > 0 or rest[0] - ordered[n_codes - 1] > rest[-1] - rest[0] else ordered


def _without_wild(ordered: Array, least_reach: float) -> Array:
    """The sorted numbers, less the outermost ones that a wide gap parts from all the others."""
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    distinct, starts = ordered[starts], np.append(starts, len(ordered))
    for n_low, n_high in product(range(_FEW, -1, -1), repeat=2):
        if (n_kept := len(distinct) - n_low - n_high) < 2:
            continue
        core = ordered[starts[n_low] : starts[n_low + n_kept]]
        if len(core) < max(_LEAST_ROWS, 0.7 * len(ordered)):
            continue
        least, greatest = float(core[0]), float(core[-1])
        gaps = (
            least - float(distinct[n_low - 1]) if n_low else math.inf,
            float(distinct[-n_high]) - greatest if n_high else math.inf,
        )
        if min(gaps) <= max(greatest - least, least_reach):
            continue
        if n_high and _goes_on_in_ratio(*distinct[-n_high - 2 :][:3].tolist()):
            continue
        reaches = [_reach(len(core), weight) for weight in _tail_weights(core)]
        are_many = len(ordered) - len(core) > _FEW
        if are_many and max(n_low, n_high) > 1:
            continue
        if n_kept < 10 and (are_many or len(core) < 10):  # the doses 0, 1, 5 and 100 are all meant
            reaches = [max(reach, 50) for reach in reaches]
        if all(gap > reach * (greatest - least) for gap, reach in zip(gaps, reaches, strict=True)):
            return core
    return ordered


def _goes_on_in_ratio(before: float, last: float, next_one: float) -> bool:
    """As do the doses 10, 100 and 1000, or the prices 2, 5 and 30."""
    return (
        before > 0 and last >= 2 * before and next_one / last <= (last / before) * (last / before)
    )


def _margins(
    wild: Array, low: float, high: float, n_rows: int, tail_weight: float
) -> tuple[float, float]:
    """How far beyond one bound numbers are capped, and blanked. `wild` ones lie so far beyond."""
    reach = max(5, _reach(n_rows, tail_weight)) * (high - low)
    near = _to_digits(max(reach, abs(high) / 50), 1)  # room to go on from the years 2019 and 2020
    far = 3 * near
    if wild.size:
        near = min(near, _round_down(0.9 * wild.min()))
    # Where cities are many times larger than towns, one more may be larger still.
    return near, near if wild.size and tail_weight < 2 else far


def _tail_weights(ordered: Array) -> tuple[float, float]:
    """Of the lower and the upper tail: 1 up to a normal one's, and about 10 for populations."""
    median = ordered[len(ordered) // 2]
    usual = 5 * np.abs(ordered - median).mean()
    lower, upper = np.maximum(1, np.abs(ordered[[0, -1]] - median) / usual).tolist()
    return lower, upper


def _reach(n_rows: int, tail_weight: float) -> float:
    """The widest gap, in whole ranges, that is no surprise. Few rows show little of a tail."""
    return (1.5 + 100 / n_rows) * math.sqrt(tail_weight)


def _bounds(least: float, greatest: float) -> tuple[float, float]:
    """Just beyond the next round numbers, which are 5 to 12% of the range apart."""
    step = _round_down((greatest - least) / 8)
    low, high = (math.floor(least / step) - 0.1) * step, (math.ceil(greatest / step) + 0.1) * step
    if least > 0:  # its order of magnitude tells another unit
        low = max(low, 0.9 * _round_down(least))
    return low, high


def _rounded_median(ordered: Array) -> float:
    first, median, third = np.quantile(ordered, [0.25, 0.5, 0.75]).tolist()
    if third == first or np.count_nonzero(ordered == median) > _FEW:
        return median
    return round(median, 1 - math.floor(math.log10(third - first)))


def _round_down(size: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    first, power = f"{size:.12e}"[0], f"{size:.12e}".partition("e")[2]
    return float(f"{max(digit for digit in '125' if digit <= first)}e{power}")


def _to_digits(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
