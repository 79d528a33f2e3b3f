"""Skipping totals. A long table is searched in full only if an excerpt has some."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.table import Table
from ldlkit.tables.tidying.totals.columns import amount_columns, numbers_in, oddness_of
from ldlkit.tables.tidying.totals.evidence import Amounts, Sums
from ldlkit.tables.tidying.totals.search import find_totals, singly
from ldlkit.tables.tidying.totals.sums import SLACK

_LONG = 20_000
_STRETCH = 600
_FOOT = 4


def drop_totals(table: Table, expected: Collection[str], *, is_part: bool = False) -> None:
    """A part of a file lacks most of what the file's grand total adds up."""
    frame, decimal = table.frame, table.decimal or "."
    is_long = len(frame) > _LONG
    found = np.zeros(len(frame), bool)
    excerpt = _excerpt(frame) if is_long else np.arange(len(frame))
    if is_long or (is_part and len(frame) > _STRETCH):
        found[_grand_total(frame, excerpt, expected, decimal, is_part)] = True
    rest = excerpt[~found[excerpt]]
    found[rest] = find_totals(frame.iloc[rest], expected, decimal)
    if is_long and found[rest].any():
        found[rest] = False
        rest = np.flatnonzero(~found)
        found[rest] = find_totals(frame.iloc[rest], expected, decimal)
    if found[-_FOOT:].any():
        found[-_FOOT:] |= _other_summaries(frame, found)
    if found.any():
        table.note_skipped(frame.index[found], "of totals")
        only_the_last = found.argmax() == len(frame) - 1  # the usual case needs no copy
        table.frame = frame.iloc[:-1] if only_the_last else frame[~found]


def _other_summaries(frame: pd.DataFrame, found: Array) -> Array:
    """Averages and percentages beside a last total have fractions where other rows have none."""
    numbers = frame.iloc[-_STRETCH:].select_dtypes("float")
    has_fraction = numbers.to_numpy(float, na_value=np.nan) % 1 > 0
    body, foot = has_fraction[:-_FOOT], has_fraction[-_FOOT:]
    odd = foot[:, ~body.any(axis=0)].sum(axis=1) > 1
    goes_to_the_end = np.logical_and.accumulate((odd | found[-_FOOT:])[::-1])[::-1]
    return goes_to_the_end & (len(body) >= _FOOT)


def _excerpt(frame: pd.DataFrame) -> Array:
    """The rows at both ends, and around the peak that most columns agree on."""
    numbers = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"][-12:]
    columns = (frame.iloc[:, place].fillna(0).to_numpy() for place in numbers)
    peaks = [int(column.argmax()) for column in columns] or [0]
    middles = 0, len(frame), max(reversed(peaks), key=peaks.count)
    stretches = [np.arange(middle - _STRETCH, middle + _STRETCH) for middle in middles]
    return np.unique(np.concatenate(stretches).clip(0, len(frame) - 1))


def _grand_total(
    frame: pd.DataFrame, excerpt: Array, expected: Collection[str], decimal: str, is_part: bool
) -> Array:
    """A row of the excerpt that is the sum of the whole table, or more than a whole part."""
    shown = frame.iloc[excerpt]
    if not (columns := amount_columns(shown, expected, decimal)):
        return excerpt[:0]
    amounts = Amounts.of(columns, oddness_of(shown))
    is_huge = 2 * amounts.values > 0.99 * amounts.running[-1]
    if not (rows := np.flatnonzero(is_huge.any(axis=1))).size:
        return rows
    totals = np.array(
        [
            _sum(frame.iloc[:, column.place], decimal) if matters else np.inf
            for column, matters in zip(columns, is_huge.any(axis=0), strict=True)
        ]
    )
    others = totals - amounts.values[rows]
    if is_part:
        mostly_filled = np.median(amounts.values, axis=0) > 0
        outweighs = ((amounts.values[rows] > others) & mostly_filled).sum(axis=1) > 1
        if (at_an_end := outweighs & np.isin(excerpt[rows], [0, len(frame) - 1])).any():
            return excerpt[rows[at_an_end]]
    n_parts = np.full(len(rows), len(frame) - 1)
    return excerpt[singly(amounts, Sums(rows, others, n_parts, slack=SLACK))]


def _sum(column: pd.Series, decimal: str) -> float:
    values = column if column.dtype.kind in "iuf" else numbers_in(column, decimal)
    return np.inf if values is None else float(pd.Series(values, copy=False).sum())
