"""The columns that could be added up, and those that could mark a total."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from ldlkit._support.names import canonical
from ldlkit._support.types import Array
from ldlkit.tables.cells.numbers import as_numbers
from ldlkit.tables.cells.text import as_text, as_typed
from ldlkit.tables.tidying.subheaders import is_value

# Only so many are looked at, so that a wide table costs no more than a narrow one.
_COLUMNS_TRIED, _MOST_AMOUNTS, _MOST_MARKS = 96, 24, 12
_SAMPLE = 2000


class Amount(NamedTuple):
    place: int
    values: Array
    unit: float
    """The largest number of which all values are multiples."""
    is_expected: bool


def amount_columns(frame: pd.DataFrame, expected: Collection[str], decimal: str) -> list[Amount]:
    """Columns without negative numbers, the likeliest first: those expected, then whole numbers."""
    places = {canonical(name): place for place, name in enumerate(frame.columns)}
    wanted: set[int] = set()
    for name in expected:
        ends = [places.get(canonical(end)) for end in [name, *name.split("..")]]
        if found := [end for end in ends if end is not None]:
            wanted.update(range(min(found), max(found) + 1))
    is_whole = [dtype.kind in "iu" for dtype in frame.dtypes]
    order = sorted(range(frame.shape[1]), key=lambda i: (i not in wanted, not is_whole[i]))
    amounts: list[Amount] = []
    for place in order[:_COLUMNS_TRIED]:
        values = numbers_in(frame.iloc[:, place], decimal)
        if values is None or any(np.array_equal(values, a.values, True) for a in amounts):
            continue
        amounts.append(Amount(place, values, _unit(sample_of(values)), place in wanted))
    return sorted(amounts, key=lambda a: (not a.is_expected, a.unit < 1))[:_MOST_AMOUNTS]


def marks_of(frame: pd.DataFrame) -> list[Array]:
    """Ways to sort the rows into kinds: by a cell's text, its first or last word, or a blank."""
    marks: dict[bytes, Array] = {}
    for _, column in frame.iloc[:, :_COLUMNS_TRIED].items():
        for codes in _codes(column):
            if 0 < codes.max() < len(codes) - 1:
                marks[codes.tobytes()] = codes
        if len(marks) >= _MOST_MARKS:
            break
    return list(marks.values())


def oddness_of(frame: pd.DataFrame) -> Array:
    """For each row, the bits of surprise at a blank where nearly all rows have something."""
    blank = frame.iloc[:, :_COLUMNS_TRIED].isna().to_numpy()
    gaps = blank[:, blank.any(axis=0)]
    return (gaps * -np.log2(gaps.mean(axis=0))).max(axis=1, initial=0)


def sample_of(values: Array) -> Array:
    if len(values) <= _SAMPLE:
        return values
    return values[np.random.default_rng(0).choice(len(values), _SAMPLE, replace=False)]


def numbers_in(column: pd.Series, decimal: str) -> Array | None:
    if column.dtype.kind == "O":
        first = [as_typed(cell) for cell in column.iloc[:12].dropna()]
        if 2 * sum(map(is_value, first)) <= len(first):
            return None
    elif column.dtype.kind not in "iuf":
        return None
    with suppress(ValueError, TypeError):
        values = as_numbers(column, decimal)[0]
        distinct = np.unique(sample_of(values[values > 0]))
        if len(distinct) > 1 and not ((values < 0) | (values > 1e15)).any():
            return None if _doubles(distinct) or _adds_on(values[:_SAMPLE]) else values
    return None


def _doubles(distinct: Array) -> bool:
    """Whether the values grow as 1, 2, 4, 8, 16 does, and so add up by nature."""
    growth = distinct[1:] / distinct[:-1].clip(1e-100)
    return len(growth) >= 4 and ((growth > 1.95) & (growth < 2.05)).mean() >= 0.8


def _adds_on(values: Array) -> bool:
    """Whether each value is the sum of the two before it, or after it."""
    ways = values, values[::-1]
    return len(values) > 3 and any((way[2:] == way[1:-1] + way[:-2]).all() for way in ways)


def _unit(values: Array) -> float:
    values = values[values > 0]
    for decimals in range(7):
        scaled = values * 10**decimals
        if np.abs(scaled - scaled.round()).max(initial=0) < 1e-6 and scaled.sum() < 2**62:
            return max(np.gcd.reduce(scaled.round().astype(np.int64)), 1) / 10**decimals
    return min(1e-9 * float(values.mean()), 1e-7)


def _codes(column: pd.Series) -> list[Array]:
    if column.dtype.kind != "O":
        return [column.isna().to_numpy().astype(np.intp)]
    codes, texts = pd.factorize(as_text(column))
    words = pd.Series(texts).str.strip()
    spellings = [words]
    if words.str.contains(" ").any():
        spellings += [words.str.replace(rest, "", regex=True) for rest in (" .*", ".* ")]
    return [pd.factorize(each)[0][codes] for each in spellings]
