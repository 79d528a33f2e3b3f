"""The ways in which a row may be the sum of others."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.tidying.totals.evidence import Amounts, Sums

SLACK = 1e-3
"""A grand total may include a few votes that no row has."""

_LEADING_COLUMNS = 6


def whole(amounts: Amounts) -> Sums:
    """A row anywhere, as the sum of all others."""
    values = amounts.values
    rows = np.unique(values.argmax(axis=0))
    n_parts = np.full(len(rows), len(values) - 1)
    sums = amounts.running[-1] - values[rows]
    return Sums(rows, sums, n_parts, slack=SLACK * (len(values) > 10))


def runs(amounts: Amounts) -> Iterator[Sums]:
    """Each row as the sum of as many rows just above it, or just below, as one column suggests."""
    n_rows = len(amounts.values)
    for column in range(min(amounts.values.shape[1], _LEADING_COLUMNS)):
        values, running = amounts.values[:, column], amounts.running[:, column]
        for towards in -1, 1:
            rows = np.flatnonzero((values > 0) & (values >= np.roll(values, -towards)))
            near = rows + (towards > 0)
            goal = running[near] + towards * values[rows]
            after = np.searchsorted(running, goal).clip(1, n_rows)
            far = after - (goal - running[after - 1] < running[after] - goal)
            # Rows with a zero in this column may still be parts.
            far = np.searchsorted(running, running[far], "left" if towards < 0 else "right")
            far -= towards > 0
            n_parts = towards * (far - near)
            leeway = amounts.rounding(values[rows], n_parts, column)
            fits = (n_parts > 1) & (np.abs(running[far] - goal) <= leeway)
            sums = towards * (amounts.running[far[fits]] - amounts.running[near[fits]])
            yield Sums(rows[fits], sums, n_parts[fits], 2 * n_rows, 2)


def blocks(amounts: Amounts, mark: Array) -> Iterator[Sums]:
    """Each row as the sum of those since the last row with the same mark, or up to the next."""
    n_rows = len(mark)
    sizes = np.bincount(mark)[mark]
    rows = np.flatnonzero((sizes > 1) & (sizes <= n_rows / 2))
    if not rows.size:
        return
    alike = pd.Series(rows).groupby(mark[rows])
    above = alike.shift(1, fill_value=-1).to_numpy() + 1, rows
    below = rows + 1, alike.shift(-1, fill_value=n_rows).to_numpy()
    for start, end in above, below:
        some = end > start
        sums = amounts.running[end[some]] - amounts.running[start[some]]
        yield Sums(rows[some], sums, (end - start)[some])


def groups(amounts: Amounts, mark: Array) -> Iterator[Sums]:
    """A row as the sum of all others with the same mark, wherever they stand."""
    sizes = np.bincount(mark)
    if not (sizes > 2).any():
        return
    totals = np.column_stack([np.bincount(mark, column) for column in amounts.values.T])
    is_large = (amounts.values > 0.45 * totals[mark]).any(axis=1)
    rows = np.flatnonzero(is_large & (sizes[mark] > 1))
    sums = totals[mark[rows]] - amounts.values[rows]
    yield Sums(rows, sums, sizes[mark[rows]] - 1, 4 * int((sizes > 2).sum()), 2)


def gathered(amounts: Amounts) -> Iterator[Sums]:
    """Subtotals that are gathered at one end, each of a stretch of rows in the same order."""
    values, running = amounts.values, amounts.running
    n_rows = len(values)
    for column in range(min(values.shape[1], _LEADING_COLUMNS)):
        own = running[:, column]
        middle = int(np.abs(2 * own - own[-1]).argmin())
        at_end = 2 * middle > n_rows
        rows = np.arange(middle, n_rows) if at_end else np.arange(middle)
        if 1 < len(rows) <= n_rows / 3:
            start = 0 if at_end else middle
            goals = own[start] + values[rows, column].cumsum()
            ends = np.searchsorted(own, goals - amounts.units[column] / 2).clip(max=n_rows)
            edges = np.r_[start, ends]
            sums = np.diff(running[edges], axis=0)
            yield Sums(rows, sums, np.diff(edges).clip(0), n_rows, 2)
