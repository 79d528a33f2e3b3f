"""Numbers that count the rows, and so give away whatever the table was sorted by.

A year, a day or a dose may rise by one too. Its name, its start, a short table, or a trend in the
labels that no sorting explains then speak for it; and so does a lack of any other feature.

A short table has under 20 rows, or under 100 if the numbers start at 6 to 999. Years from 1500 to
2100 and negative numbers never count rows. Under a name such as "No.", only the name of a measure
speaks for a column. A "rank" is left out only if it ranks the rows by their labels.
"""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from ldlkit._support.types import Array
from ldlkit.tables.cells.samples import name_words
from ldlkit.tables.leaks.quantities import graded

_COUNTER = re.compile(r"^$|\b(?:no|nr|num|number|seq|serial|line|obs|case|record|row|idx)$")
_RANK = re.compile(r"\brank")
_MEASURE = re.compile(
    r"\b(?:(?:year|month|week|day|hour|minute|second|time|period|age|depth|dose|height|length|"
    r"distance|size|level|score|price|percent|temperature)s?|temp|yr|mg|ml|[ckm]?m|kg)\b"
)
_YEARS = 1500, 2100
_MOST_ROWS = 2000


def running_numbers(columns: Mapping[str, pd.Series], D: pd.DataFrame | None) -> list[str]:
    """Among columns that are read, and indexed by their rows' own numbers."""
    rising = [name for name, cells in columns.items() if _rises_by_one(cells)]
    others = [cells for name, cells in columns.items() if name not in rising]
    return [name for name in rising if _counts_rows(columns[name], others, D)]


def _rises_by_one(cells: pd.Series) -> bool:
    """Or falls; with or without gaps; or would, if the rows were not shuffled."""
    if cells.dtype != float:
        return False
    start = (values := cells.to_numpy())[:200]
    if (start % 1 > 0).any() or len(np.unique(start, equal_nan=False)) < len(start):
        return False
    numbers = values[known := ~np.isnan(values)]
    if len(numbers) < 3 or (numbers % 1).any():
        return False
    steps = np.diff(numbers)
    if (steps > 0).all() or (steps < 0).all():
        rows_apart = np.diff(cells.index[known]) if cells.index.dtype.kind in "iu" else 1
        if np.mean((abs(steps) == 1) | (abs(steps) == rows_apart)) >= 0.5:
            return True
    is_dense = len(numbers) >= 30 and np.ptp(numbers) < 1.1 * len(numbers)
    return bool(is_dense and pd.Index(numbers).is_unique)


def _counts_rows(cells: pd.Series, others: list[pd.Series], D: pd.DataFrame | None) -> bool:
    name, low, high, n_rows = name_words(cells.name), cells.min(), cells.max(), cells.count()
    if _MEASURE.search(name):
        return False
    if _COUNTER.search(name):
        return True
    if low < 0 or (_YEARS[0] <= low and high <= _YEARS[1]):
        return False
    is_rank = bool(_RANK.search(name))
    is_long = n_rows >= 100 or (n_rows >= 20 and not 5 < low < 1000)
    is_suspect = is_long and bool(others) and not is_rank
    if D is None or n_rows < 8:
        return is_suspect
    rows = np.argsort(cells.to_numpy())[: n_rows : n_rows // _MOST_ROWS + 1]
    counts = np.nan_to_num(D.iloc[rows].to_numpy(np.float64))
    are_answers = ((counts > 0).sum(axis=1) == 1).all()
    trend, is_sorted = _trend(counts), _is_sorted(counts.argmax(axis=1))
    if not is_suspect:  # a short experiment's response may well rise with every step
        return (is_rank and trend > 0.99) or (are_answers and is_sorted and low <= 1)
    if is_sorted or not max(0.5, 3.5 / np.sqrt(len(rows))) < trend < 0.99:
        return True
    return any(_is_sorted(other.to_numpy()[rows]) for other in others)


def _trend(counts: Array) -> float:
    """The strongest rank correlation of the rows' order with anything that they are sorted by."""
    totals = counts.sum(axis=1)
    largest = counts[:, np.argsort(-counts.sum(axis=0))[:20]]
    with np.errstate(all="ignore"):  # what is constant has no trend
        shares = graded(counts / totals[:, None], [""] * counts.shape[1]).values
        keys = np.column_stack([totals, largest, largest / totals[:, None], shares])
        trends = [
            1.0 if _is_monotonic(key) else np.corrcoef(rankdata(key), np.arange(len(key)))[0, 1]
            for key in keys.round(9).T
        ]
    return float(np.nan_to_num(np.abs(trends)).max())


def _is_monotonic(values: Array) -> bool:
    ordered = pd.Index(values)
    goes_one_way = ordered.is_monotonic_increasing or ordered.is_monotonic_decreasing
    return bool(goes_one_way and ordered.nunique() > 1)


def _is_sorted(values: Array) -> bool:
    """Whether they only rise or fall, or equal ones stand together."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    if 2 * len(distinct) <= len(values):
        return _is_monotonic(codes)
    return values.dtype.kind in "fM" and _is_monotonic(values)
