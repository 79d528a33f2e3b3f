"""The columns that could be added up, and how surprising it is when they do."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import comb

from ldlkit._support.names import canonical
from ldlkit._support.types import Array
from ldlkit.tables.cells.numbers import as_numbers
from ldlkit.tables.cells.text import as_text, as_typed
from ldlkit.tables.tidying.subheaders import is_value
from ldlkit.tables.tidying.sums import Sums

_MOST_COLUMNS, _MOST_MARKS = 24, 12
_SAMPLE = 2000
_MOST_BITS = 12
"""From one column, since numbers such as logarithms add up for reasons of their own."""


class Amount(NamedTuple):
    values: Array
    unit: float
    """The largest number of which all values are multiples."""
    is_expected: bool


def amount_columns(frame: pd.DataFrame, expected: Collection[str], decimal: str) -> list[Amount]:
    """Columns without negative numbers, the likeliest first: those expected, then whole numbers."""
    places = {canonical(name): place for place, name in enumerate(frame.columns)}
    wanted = set()
    for name in expected:
        ends = [places.get(canonical(end)) for end in [name, *name.split("..")]]
        if found := [end for end in ends if end is not None]:
            wanted.update(range(min(found), max(found) + 1))
    is_whole = [dtype.kind in "iu" for dtype in frame.dtypes]
    order = sorted(range(frame.shape[1]), key=lambda i: (i not in wanted, not is_whole[i]))
    amounts: list[Amount] = []
    for place in order[: 4 * _MOST_COLUMNS]:
        values = _numbers(frame.iloc[:, place], decimal)
        if values is None or any(np.array_equal(values, a.values, True) for a in amounts):
            continue
        amounts.append(Amount(values, _unit(_sample(values)), place in wanted))
    return sorted(amounts, key=lambda a: (not a.is_expected, a.unit < 1))[:_MOST_COLUMNS]


def marks_of(frame: pd.DataFrame) -> list[Array]:
    """Ways to sort the rows into kinds: by a cell's text, its first or last word, or a blank."""
    marks: dict[bytes, Array] = {}
    for _, column in frame.iloc[:, : 4 * _MOST_COLUMNS].items():
        for codes in _codes(column):
            if 0 < codes.max() < len(codes) - 1:
                marks[codes.tobytes()] = codes
        if len(marks) >= _MOST_MARKS:
            break
    return list(marks.values())


@dataclass(frozen=True)
class Amounts:
    """Such columns side by side, with blanks as zeros."""

    values: Array
    blank: Array
    units: Array
    is_expected: Array
    oddness: Array
    """For each row, the bits of surprise at a blank where nearly all rows have something."""

    @classmethod
    def of(cls, columns: list[Amount], frame: pd.DataFrame) -> Self:
        values, units, is_expected = map(np.array, zip(*columns, strict=True))
        blank = frame.iloc[:, : 4 * _MOST_COLUMNS].isna().to_numpy()
        gaps = blank[:, blank.any(axis=0)]
        oddness = (gaps * -np.log2(gaps.mean(axis=0))).max(axis=1, initial=0)
        return cls(np.nan_to_num(values.T), np.isnan(values.T), units, is_expected, oddness)

    def take(self, rows: Array) -> Self:
        values, blank, oddness = self.values[rows], self.blank[rows], self.oddness[rows]
        return replace(self, values=values, blank=blank, oddness=oddness)

    @cached_property
    def running(self) -> Array:
        """The sums of the first 0, 1, 2, ... rows."""
        return np.vstack([np.zeros(self.values.shape[1]), self.values.cumsum(axis=0)])

    def rounding(self, totals: Array, n_parts: Array, column: int | slice = slice(None)) -> Array:
        """How far a sum of rounded parts may be from its total. Small counts are exact."""
        unit = self.units[column]
        steps = np.floor(0.6 * np.sqrt(np.abs(n_parts) + 1)) * (totals >= 200 * unit)
        return (steps + 0.01) * unit + 1e-13 * self.running[-1, column]

    def evidence(self, sums: Sums) -> tuple[Array, Array]:
        """For each row, the bits of surprise at its adding up, and how many columns give any.

        It is minus infinity where no column adds up.
        """
        totals = self.values[sums.rows]
        errors = np.abs(totals - sums.sums)
        leeway = self.rounding(totals, sums.n_parts[:, None]) + sums.slack * totals
        adds_up = (errors <= leeway) & ~self.blank[sums.rows]
        holds = (adds_up & (totals > 0)).any(axis=1) | adds_up.all(axis=1)
        bits, n_columns = np.full(len(totals), -np.inf), np.zeros(len(totals), int)
        if holds.any():
            rows, n_parts, adds_up = sums.rows[holds], sums.n_parts[holds], adds_up[holds]
            each = adds_up * self._bits_of_columns(totals[holds], errors[holds], adds_up, n_parts)
            n_columns[holds] = (each >= 1).sum(axis=1)
            # An ordinary row is as large as k others together at most once in k + 1 times.
            largest = np.minimum(n_parts, (adds_up * totals[holds] / self.units).sum(axis=1))
            surprise = each.sum(axis=1) + np.log2(largest + 1) + self.oddness[rows]
            choice = self._bits_of_choice(adds_up, ~self.blank[rows])
            bits[holds] = np.where((n_parts > 1) & (n_columns[holds] > 0), surprise - choice, 0)
        return bits, n_columns

    def _bits_of_columns(
        self, totals: Array, errors: Array, adds_up: Array, n_parts: Array
    ) -> Array:
        """How many values a cell might as well have had, in bits.

        The largest total tells the row's size. The others can surprise only as far as rows differ
        in their make-up. A value that many rows have is no surprise at all.
        """
        leading = (adds_up * totals / self.units).argmax(axis=1)
        spread = self._scatter[leading] * 2 * np.sqrt(n_parts)[:, None]
        spread[np.arange(len(totals)), leading] = np.inf
        choices = np.minimum(totals, spread) / (self.units + 2 * errors)
        for column, seen in enumerate(self._sorted_sample.T):
            own = totals[:, column]
            n_others = seen.searchsorted(own, "right") - seen.searchsorted(own, "left") - 1
            rarity = np.where(n_others > 0, len(seen) / n_others.clip(1), np.inf)
            choices[:, column] = np.minimum(choices[:, column], rarity)
        return np.log2(choices.clip(1, 2**_MOST_BITS))

    def _bits_of_choice(self, adds_up: Array, filled: Array) -> Array:
        """Other columns may hold averages, but picking those that add up explains some luck."""
        return sum(
            np.log2(comb(filled[:, among].sum(axis=1), adds_up[:, among].sum(axis=1)))
            for among in (self.is_expected, ~self.is_expected)
        )

    @cached_property
    def _sorted_sample(self) -> Array:
        return np.sort(_sample(self.values), axis=0)

    @cached_property
    def _scatter(self) -> Array:
        """How far each column (across) lies from a multiple of each other one (down)."""
        sample = _sample(self.values)
        sizes = sample.sum(axis=0) + self.units * 1e-9
        return np.array(
            [
                np.abs(sample - np.outer(column, sizes / size)).mean(axis=0)
                for column, size in zip(sample.T, sizes, strict=True)
            ]
        )


def _sample(values: Array) -> Array:
    if len(values) <= _SAMPLE:
        return values
    return values[np.random.default_rng(0).choice(len(values), _SAMPLE, replace=False)]


def _numbers(column: pd.Series, decimal: str) -> Array | None:
    if column.dtype.kind == "O":
        first = [as_typed(cell) for cell in column.iloc[:12].dropna()]
        if 2 * sum(map(is_value, first)) <= len(first):
            return None
    elif column.dtype.kind not in "iuf":
        return None
    with suppress(ValueError, TypeError):
        values = as_numbers(column, decimal)[0]
        distinct = np.unique(_sample(values[values > 0]))
        if len(distinct) > 1 and not ((values < 0) | (values > 1e15)).any():
            return None if _doubles(distinct) else values
    return None


def _doubles(distinct: Array) -> bool:
    """Whether the values grow as 1, 2, 4, 8, 16 or 2, 3, 5, 8, 13 do, and so add up by nature."""
    growth = distinct[1:] / distinct[:-1].clip(1e-100)
    return len(growth) >= 4 and ((growth > 1.49) & (growth < 2.05)).mean() > 0.9


def _unit(values: Array) -> float:
    values = values[values > 0]
    for decimals in range(7):
        scaled = values * 10**decimals
        if np.abs(scaled - scaled.round()).max(initial=0) < 1e-6 and scaled.sum() < 2**62:
            return max(np.gcd.reduce(scaled.round().astype(np.int64)), 1) / 10**decimals
    return 1e-9 * float(values.mean())


def _codes(column: pd.Series) -> list[Array]:
    if column.dtype.kind != "O":
        return [column.isna().to_numpy().astype(np.intp)]
    codes, texts = pd.factorize(as_text(column))
    words = pd.Series(texts).str.strip()
    spellings = [words]
    if words.str.contains(" ").any():
        spellings += [words.str.replace(rest, "", regex=True) for rest in (" .*", ".* ")]
    return [pd.factorize(each)[0][codes] for each in spellings]
