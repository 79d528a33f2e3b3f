"""Deciding which rows are totals."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.table import Table
from ldlkit.tables.tidying.totals.columns import amount_columns, marks_of, oddness_of
from ldlkit.tables.tidying.totals.evidence import Amounts, Sums
from ldlkit.tables.tidying.totals.sums import blocks, gathered, groups, runs, whole

_SURE = 13
"""Evidence is in bits: chance explains so much, beyond what many tries bring, once in 2^13."""

_COST_OF_JOINING, _COST_OF_MISSING = 2, 4
_MOST_LEVELS = 5
_LONG = 20_000
_STRETCH = 600


def drop_totals(table: Table, expected: Collection[str]) -> None:
    frame, decimal = table.frame, table.decimal or "."
    if len(frame) > _LONG and not _shows_signs(frame, expected, decimal):
        return
    _drop(table, find_totals(frame, expected, decimal))


def drop_totals_of_other_parts(table: Table, expected: Collection[str]) -> None:
    """A part of a file lacks most of what a grand total adds up, but is outweighed by it."""
    frame, decimal = table.frame, table.decimal or "."
    found = np.zeros(len(frame), bool)
    if len(frame) > _STRETCH:
        for place, near in (0, frame.iloc[:_STRETCH]), (-1, frame.iloc[-_STRETCH:]):
            found[place] = _outweighs(near, place, expected, decimal) and _outweighs(
                frame, place, expected, decimal
            )
    _drop(table, found)


def _outweighs(frame: pd.DataFrame, place: int, expected: Collection[str], decimal: str) -> bool:
    """Whether the row has more than all others together, in two columns that are mostly filled."""
    columns = [np.nan_to_num(each.values) for each in amount_columns(frame, expected, decimal)]
    return sum(2 * each[place] > each.sum() and np.median(each) > 0 for each in columns) > 1


def _drop(table: Table, found: Array) -> None:
    if found.any():
        table.note_skipped(table.frame.index[found], "of totals")
        table.frame = table.frame[~found]


def find_totals(frame: pd.DataFrame, expected: Collection[str], decimal: str = ".") -> Array:
    """Subtotals are found first, which bares the totals of the level above."""
    found = np.zeros(len(frame), bool)
    if len(frame) < 3 or not (columns := amount_columns(frame, expected, decimal)):
        return found
    amounts, marks = Amounts.of(columns, oddness_of(frame)), marks_of(frame)
    for _ in range(_MOST_LEVELS):
        rest = np.flatnonzero(~found)
        level = _lowest_level(amounts.take(rest), [mark[rest] for mark in marks])
        found[rest[level]] = True
        if not level.any() or (~found).sum() < 3:
            break
    return found


def _shows_signs(frame: pd.DataFrame, expected: Collection[str], decimal: str) -> bool:
    """Whether a long table has totals at its ends or around a peak, or a row as large as those."""
    numbers = [column for _, column in frame.items() if column.dtype.kind in "iuf"][:12]
    peaks = [np.argmax(column.to_numpy(np.float64, na_value=0)) for column in numbers]
    places = [0, len(frame), *(peak for peak in set(peaks) if peaks.count(peak) > 1), *peaks[-1:]]
    stretches = [np.arange(place - _STRETCH, place + _STRETCH) for place in places]
    excerpt = frame.iloc[np.unique(np.concatenate(stretches).clip(0, len(frame) - 1))]
    columns = [np.nan_to_num(each.values) for each in amount_columns(excerpt, expected, decimal)]
    if any(each.max() > each.sum() / 2 and np.median(each) > 0 for each in columns):
        return True
    return bool(find_totals(excerpt, expected, decimal).any())


def _lowest_level(amounts: Amounts, marks: list[Array]) -> Array:
    found, in_series = np.zeros((2, len(amounts.values)), bool)
    found[_singly(amounts, whole(amounts))] = True
    for sums in runs(amounts):
        found[_singly(amounts, sums)] = True
        in_series[_in_series(amounts, sums)] = True
    for sums in gathered(amounts):
        found[_all_or_none(amounts, sums)] = True
    for mark in marks:
        for sums in blocks(amounts, mark):
            found[_together(amounts, sums, [mark])] = True
        for sums in groups(amounts, mark):
            found[_singly(amounts, sums)] = True
            found[_together(amounts, sums, [each for each in marks if each is not mark])] = True
    return found & ~in_series


def _singly(amounts: Amounts, sums: Sums) -> Array:
    """The rows that each show enough by themselves."""
    bits, n_columns = amounts.evidence(sums)
    return sums.rows[(bits >= _SURE + np.log2(sums.n_tries)) & (n_columns >= sums.least_columns)]


def _in_series(amounts: Amounts, sums: Sums) -> Array:
    """Sums next to sums, as in 2, 3, 5, 8, 13. A total's parts are no totals of its own kind."""
    bits, n_columns = amounts.evidence(sums)
    rows = sums.rows[(bits - amounts.oddness[sums.rows] > _SURE / 2) & (n_columns > 1)]
    return rows[np.isin(rows + 1, rows) | np.isin(rows - 1, rows)]


def _all_or_none(amounts: Amounts, sums: Sums) -> Array:
    bits, n_columns = amounts.evidence(sums)
    sure = (bits - _COST_OF_JOINING).sum() >= _SURE + np.log2(sums.n_tries)
    return sums.rows if sure and n_columns.max() >= sums.least_columns else sums.rows[:0]


def _together(amounts: Amounts, sums: Sums, marks: list[Array]) -> Array:
    """The rows that share a mark, such as a word or a blank, and are nearly all sums."""
    bits, _ = amounts.evidence(sums)
    holds = np.isfinite(bits)
    rows, gains = sums.rows[holds], np.maximum(bits[holds] - _COST_OF_JOINING, 0)
    if not gains.any():
        return rows[:0]
    return np.concatenate([rows[:0], *_sure_marks(amounts, rows, gains, marks)])


def _sure_marks(amounts: Amounts, rows: Array, gains: Array, marks: list[Array]) -> Iterator[Array]:
    # The same numbers again are no further coincidence.
    beside = np.where(rows > 0, rows - 1, 1)
    numbers = pd.DataFrame(np.c_[amounts.values[rows], amounts.values[beside]])
    gains = np.where(numbers.duplicated(), 0, gains)
    for mark in marks:
        sizes = np.bincount(mark)
        n_sums = np.bincount(mark[rows], minlength=len(sizes))
        bits = np.bincount(mark[rows], gains, len(sizes)) - _COST_OF_MISSING * (sizes - n_sums)
        enough = bits >= _SURE + np.log2(len(marks) * max((sizes > 1).sum(), 1))
        yield rows[(enough & (n_sums > 1) & (n_sums > sizes / 2))[mark[rows]]]
