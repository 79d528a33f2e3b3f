"""Deciding which rows are totals."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.tidying.totals.columns import amount_columns, marks_of, oddness_of
from ldlkit.tables.tidying.totals.evidence import Amounts, Sums
from ldlkit.tables.tidying.totals.sums import blocks, gathered, groups, runs, whole

_SURE = 13
"""Evidence is in bits: chance explains so much, beyond what many tries bring, once in 2^13."""

_COST_OF_JOINING, _COST_OF_MISSING = 2, 4
_MOST_LEVELS = 5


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


def _lowest_level(amounts: Amounts, marks: list[Array]) -> Array:
    found, in_series = np.zeros((2, len(amounts.values)), bool)
    found[singly(amounts, whole(amounts))] = True
    for sums in runs(amounts):
        found[singly(amounts, sums)] = True
        in_series[_in_series(amounts, sums)] = True
    for sums in gathered(amounts):
        found[_all_or_none(amounts, sums)] = True
    for mark in marks:
        for sums in blocks(amounts, mark):
            found[_together(amounts, sums, [mark])] = True
        for sums in groups(amounts, mark):
            found[singly(amounts, sums)] = True
            found[_together(amounts, sums, [each for each in marks if each is not mark])] = True
    return found & ~in_series


def singly(amounts: Amounts, sums: Sums) -> Array:
    """The rows that each show enough by themselves."""
    bits, n_columns = amounts.evidence(sums, amounts.adding_up(sums))
    return sums.rows[(bits >= _SURE + np.log2(sums.n_tries)) & (n_columns >= sums.least_columns)]


def _in_series(amounts: Amounts, sums: Sums) -> Array:
    """Three sums in a row, as in 2, 3, 5, 8, 13. A total's parts are no totals of its own kind."""
    bits, n_columns = amounts.evidence(sums, amounts.adding_up(sums))
    rows = sums.rows[(bits - amounts.oddness[sums.rows] > _SURE / 2) & (n_columns > 1)]
    middle = rows[np.isin(rows + 1, rows) & np.isin(rows - 1, rows)]
    return np.r_[middle - 1, middle, middle + 1]


def _all_or_none(amounts: Amounts, sums: Sums) -> Array:
    bits, n_columns = amounts.evidence(sums, amounts.adding_up(sums))
    sure = (bits - _COST_OF_JOINING).sum() >= _SURE + np.log2(sums.n_tries)
    return sums.rows if sure and n_columns.max() >= sums.least_columns else sums.rows[:0]


def _together(amounts: Amounts, sums: Sums, marks: list[Array]) -> Array:
    """The rows that share a mark, such as a word or a blank, and mostly add up in like columns."""
    adds_up = amounts.adding_up(sums)
    sums, adds_up = sums.take(some := np.flatnonzero(adds_up.any(axis=1))), adds_up[some]
    found = [sums.rows[:0]]
    for mark in marks if len(sums.rows) > 1 else ():
        sizes, own = np.bincount(mark), mark[sums.rows]
        n_adding = np.column_stack([np.bincount(own, column, len(sizes)) for column in adds_up.T])
        usual = adds_up & (n_adding > np.maximum(sizes / 2, 1)[:, None])[own]
        if (some := np.flatnonzero(usual.any(axis=1))).size:
            n_tries = len(marks) * (sizes > 1).sum()
            found.append(_of_sure_marks(amounts, sums.take(some), usual[some], mark, n_tries))
    return np.concatenate(found)


def _of_sure_marks(
    amounts: Amounts, sums: Sums, adds_up: Array, mark: Array, n_tries: int
) -> Array:
    bits, _ = amounts.evidence(sums, adds_up)
    holds = np.isfinite(bits)
    rows, gains = sums.rows[holds], np.maximum(bits[holds] - _COST_OF_JOINING, 0)
    # The same numbers again, as in 1, 2, 3, 1, 2, 3, are no further coincidence.
    numbers = [amounts.values[each] * adds_up[holds] for each in (rows, np.abs(rows - 1))]
    gains[pd.DataFrame(np.hstack(numbers)).duplicated().to_numpy(bool)] = 0
    sizes = np.bincount(mark)
    n_missing = sizes - np.bincount(mark[rows], minlength=len(sizes))
    pooled = np.bincount(mark[rows], gains, len(sizes)) - _COST_OF_MISSING * n_missing
    return rows[pooled[mark[rows]] >= _SURE + np.log2(n_tries)]
