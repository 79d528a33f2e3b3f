"""Totals and subtotals: rows that are the sum of others, beyond what chance would give."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.table import Table
from ldlkit.tables.tidying.amounts import Amounts, amount_columns, marks_of
from ldlkit.tables.tidying.sums import Sums, blocks, closing_block, groups, runs, whole

_SURE = 13
"""Evidence is in bits: chance explains so much, beyond what many tries bring, once in 2^13."""

_COST_OF_JOINING, _COST_OF_MISSING = 2, 4
_MOST_LEVELS = 5
_LONG = 20_000
_STRETCH = 600


def drop_totals(table: Table, expected: Collection[str]) -> None:
    """Subtotals go first, which bares the totals of the level above."""
    frame, decimal = table.frame, table.decimal or "."
    if len(frame) > _LONG and not _shows_signs(frame, expected, decimal):
        return
    found = find_totals(frame, expected, decimal)
    if found.any():
        table.note_skipped(frame.index[found], "of totals")
        table.frame = frame[~found]


def find_totals(frame: pd.DataFrame, expected: Collection[str], decimal: str = ".") -> Array:
    found = np.zeros(len(frame), bool)
    if len(frame) < 3 or not (columns := amount_columns(frame, expected, decimal)):
        return found
    amounts, marks = Amounts.of(columns, frame), marks_of(frame)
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
    n_rows = len(amounts.values)
    found = np.zeros(n_rows, bool)
    for sums in whole(amounts), *runs(amounts), *closing_block(amounts):
        found[_singly(amounts, sums)] = True
    for mark in marks:
        for sums in blocks(amounts, mark):
            found[_together(amounts, sums, [mark])] = True
        for sums in groups(amounts, mark):
            found[_singly(amounts, sums)] = True
            found[_together(amounts, sums, [each for each in marks if each is not mark])] = True
    return found


def _singly(amounts: Amounts, sums: Sums) -> Array:
    """The rows that each show enough by themselves."""
    bits, n_columns = amounts.evidence(sums)
    sure = (bits >= _SURE + np.log2(sums.n_tries)) & (n_columns >= sums.least_columns)
    # In a series such as 1, 1, 2, 3, 5, 8 the next row is a sum too. A total's parts are not.
    of_row = np.zeros(len(amounts.values) + 1)
    of_row[sums.rows] = bits
    in_series = of_row[sums.rows + sums.towards] > bits / 2 if sums.towards else False
    return sums.rows[sure & ~np.asarray(in_series)]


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
