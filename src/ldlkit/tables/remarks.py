"""How new rows differ from the training rows, and what a wild cell in either is taken for.

Refused:

- Mostly numbers over 10 times the training's largest, or under a third of its smallest.
- Three or more different fractions, where training had percentages from 0 up.
- Mostly dates over 50 years outside those of training.
- A wholly blank column of two rows or more, unless training had blanks in it.

A single cell over five ranges or 50 years outside the training's is wild. Other numbers well
outside the range, dates 20 years outside, unseen levels and new blanks are only noted.
"""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ldlkit._support.names import counted
from ldlkit._support.types import Array
from ldlkit.tables.cells.extent import Extent, outside
from ldlkit.tables.cells.text import as_typed

_LONG = 5000


class Remark(NamedTuple):
    text: str
    gravity: Literal["routine", "doubtful", "unusable"] = "routine"
    """`predict_table` refuses what is unusable and notes the rest. `transform`, which has no
    notes and also serves held-out folds, warns of all that is not routine."""


def on_blanks(name: str, blank: Array, *, in_training: bool) -> list[Remark]:
    """For a column of any kind, given whether training had blanks too."""
    n_blank, n_rows = int(blank.sum()), len(blank)
    if n_blank == n_rows > 1:
        text = f"Column {name!r} is blank in all {n_rows:,} rows"
        if in_training:
            return [Remark(f"{text}.", "doubtful")]
        return [
            Remark(f"{text}, but was filled in training. Fill it, or fit without it.", "unusable")
        ]
    if in_training or not n_blank:
        return []
    text = f"Column {name!r} is blank in {counted(n_blank, 'row')}, but was filled in training."
    return [Remark(text, "doubtful" if 2 * n_blank > n_rows else "routine")]


def on_wild_cells(cells: pd.Series, values: Array, extent: Extent) -> list[str]:
    """What `extent` takes them for. The `values` are the cells as numbers."""
    wild, blank = extent.is_wild(values), np.isnan(extent.tamed(values))
    return [
        f"Took {_named(cells, rows)} as {what}: it lies far from what is usual in training."
        for rows, what in [(wild & blank, "blank"), (wild & ~blank, "the nearest usual value")]
        if rows.any()
    ]


def on_amounts(cells: pd.Series, values: Array, extent: Extent) -> list[Remark]:
    """For numbers that are in another unit, wild, or well outside those of training."""
    if not extent.width:
        return []
    if _are_usual(values, extent):
        return []
    low, high = (f"{float(f'{end:.4g}'):.12g}" for end in (extent.low, extent.high))
    was = f"Column {cells.name!r} was about {low} to {high} in training"
    if (foreign := _in_another_unit(values, extent)).any():
        may_be_percent = extent.high < 1.5 < values[foreign].min() and values[foreign].max() <= 100
        advice = (
            "If these are percentages, write them with %."
            if may_be_percent
            else "Write it in the training's unit, and leave a missing value blank."
        )
        return [Remark(f"{was}, but here has {_first(cells, foreign)}. {advice}", "unusable")]
    texts = on_wild_cells(cells, values, extent)
    far = extent.beyond(values, 2 * extent.width)
    if _are_most(astray := extent.beyond(values, extent.width / 2), ~np.isnan(values)):
        far = astray
    if (far := far & ~extent.is_wild(values)).any():
        texts.append(f"{was}, but here has {_first(cells, far)}, far outside that.")
    elif not texts and (odd := _of_unusual_size(values, extent)).any():
        texts.append(f"{was}, but seldom of the size of {_first(cells, odd)}. Check its unit.")
    return [Remark(text, "doubtful") for text in texts]


def on_other_than_yes_no(cells: pd.Series, values: Array) -> list[Remark]:
    """Between 0 and 1 lies a what-if. Beyond them lies another coding, such as 1 and 2."""
    if not (other := outside(values, (0, 1))).any():
        return []
    text = f"Column {cells.name!r} was 0 or 1 in training, but here has {_first(cells, other)}."
    return [Remark(f"{text} Check its coding.", "doubtful")]


def _are_usual(values: Array, extent: Extent) -> bool:
    """A quick answer for a long column: none lies far out, and most are of a usual size."""
    if len(values) < _LONG or not extent.fences:
        return False
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    if (extent.beyond(ends, 2 * extent.width) | extent.is_wild(ends)).any():
        return False
    some = values[:: len(values) // _LONG]
    usual = ~extent.beyond(some, 0) & ~outside(np.abs(some), extent.fences.sizes) & (some != 0)
    return bool(np.mean(usual & ~np.isnan(some)) > 0.6)


def _in_another_unit(values: Array, extent: Extent) -> Array:
    """The numbers that are many times too large or too small, if most are."""
    sizes = np.abs(values)
    counts = sizes > 0
    too_large = sizes > 10 * max(-extent.low, extent.high)
    too_small = counts & (sizes < extent.low / 3)
    if extent.fences and len(np.unique(sizes[counts][:1000])) >= 3:
        looks_like_fractions = _looks_like_percent(extent) and sizes[counts].max() <= 1
        too_small |= counts & (sizes < extent.fences.sizes[0]) & looks_like_fractions
    is_skewed = extent.high - extent.median > 10 * (extent.median - extent.low)
    foreign = too_large | too_small
    n_needed = max(3 if is_skewed else 1, len(values) / 10)  # one city may dwarf all towns
    return foreign & (_are_most(foreign, counts) and foreign.sum() >= n_needed)


def _of_unusual_size(values: Array, extent: Extent) -> Array:
    """The numbers that would be rare in training though within its range, if nearly all are."""
    sizes = np.abs(values)
    odd = (sizes > 0) & outside(sizes, extent.fences.sizes if extent.fences else (0, np.inf))
    if odd.sum() <= 0.75 * np.count_nonzero(sizes > 0):
        return np.zeros_like(odd)
    # One odd number in a row of many columns is no surprise.
    return odd & (np.ptp(sizes[odd]) > 0 or (_looks_like_percent(extent) and sizes[odd][0] < 1))


def _looks_like_percent(extent: Extent) -> bool:
    return extent.low > -2 and extent.median > 10 and extent.high < 125


def _are_most(some: Array, among: Array) -> bool:
    return bool(2 * some.sum() > among.sum())


def _first(cells: pd.Series, rows: Array) -> str:
    first, n_more = int(rows.argmax()), int(rows.sum()) - 1
    more = f", and {n_more:,} more" if n_more else ""
    return f"{as_typed(cells.iloc[first])} (row {cells.index[first]}{more})"


def _named(cells: pd.Series, rows: Array) -> str:
    return f"{_first(cells, rows)} in {cells.name!r}"
