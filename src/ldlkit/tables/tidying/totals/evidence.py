"""How surprising it is, in bits, that a row adds up."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import comb

from ldlkit._support.types import Array
from ldlkit.tables.tidying.totals.columns import Amount, sample_of

_MOST_CHOICES = 2.0**12
"""For one column, since numbers such as logarithms add up for reasons of their own."""


@dataclass(frozen=True)
class Sums:
    """Rows that may be totals, each with what its parts add up to in every column."""

    rows: Array
    sums: Array
    n_parts: Array
    n_tries: int = 1
    """How many such guesses had a chance to come true."""
    least_columns: int = 1
    """How many columns must add up for one row to be sure by itself."""
    slack: float = 0
    """By what fraction a total may differ from its sum, besides rounding."""

    def take(self, chosen: Array) -> Self:
        rows, sums, n_parts = self.rows[chosen], self.sums[chosen], self.n_parts[chosen]
        return replace(self, rows=rows, sums=sums, n_parts=n_parts)


@dataclass(frozen=True)
class Amounts:
    """Columns of amounts side by side, with blanks as zeros."""

    values: Array
    blank: Array
    units: Array
    is_expected: Array
    oddness: Array

    @classmethod
    def of(cls, columns: list[Amount], oddness: Array) -> Self:
        _, values, units, is_expected = map(np.array, zip(*columns, strict=True))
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

    def adding_up(self, sums: Sums) -> Array:
        """For each row, the columns in which it is the sum."""
        totals = self.values[sums.rows]
        leeway = self.rounding(totals, sums.n_parts[:, None]) + sums.slack * totals
        return (np.abs(totals - sums.sums) <= leeway) & ~self.blank[sums.rows]

    def evidence(self, sums: Sums, adds_up: Array) -> tuple[Array, Array]:
        """For each row, the bits of surprise at its adding up, and how many columns give any.

        It is minus infinity where no column adds up.
        """
        totals = self.values[sums.rows]
        errors = np.abs(totals - sums.sums)
        likely = self.is_expected | ~self.is_expected.any()
        holds = (adds_up & (totals > 0)).any(axis=1) | adds_up[:, likely].all(axis=1)
        bits, n_columns = np.full(len(totals), -np.inf), np.zeros(len(totals), int)
        if holds.any():
            rows, n_parts, adds_up = sums.rows[holds], sums.n_parts[holds], adds_up[holds]
            each = self._bits_of_columns(totals[holds], errors[holds], adds_up, n_parts)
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
        in their make-up. A value that many rows have is little surprise, and a mere multiple of a
        repeated row is none.
        """
        leading = (adds_up * totals / self.units).clip(max=self._most_choices).argmax(axis=1)
        spread = self._scatter[leading] * 2 * np.sqrt(n_parts)[:, None]
        spread[np.arange(len(totals)), leading] = np.inf
        choices = np.minimum(totals, spread) / (self.units + 2 * errors)
        # A total may be given twice, as where a subtotal has nothing beside it.
        n_copies = np.where(n_parts > 3, 2, 1)[:, None]
        n_others = self._frequencies(totals) - n_copies
        rarity = np.where(n_others > 0, len(self._sorted_sample) / n_others.clip(1), np.inf)
        bits = adds_up * np.log2(np.minimum(choices, rarity).clip(1, self._most_choices))
        n_equal = self._frequencies(totals / n_parts.clip(1)[:, None])
        of_equal_parts = (bits * (n_equal >= n_parts[:, None])).sum(axis=1)
        return bits * (of_equal_parts < 0.75 * bits.sum(axis=1))[:, None]

    def _frequencies(self, cells: Array) -> Array:
        return np.column_stack(list(map(_count, cells.T, self._sorted_sample.T)))

    def _bits_of_choice(self, adds_up: Array, filled: Array) -> Array:
        """Other columns may hold averages, but picking those that add up explains some luck."""
        kinds = np.column_stack([self.is_expected, ~self.is_expected]).astype(int)
        return np.log2(comb(filled @ kinds, adds_up @ kinds)).sum(axis=1)

    @cached_property
    def _sorted_sample(self) -> Array:
        return np.sort(sample_of(self.values), axis=0)

    @cached_property
    def _most_choices(self) -> Array:
        """Fractions have fewer values than their digits suggest: 0.143 + 0.286 is 1/7 + 2/7."""
        most = np.full(len(self.units), _MOST_CHOICES)
        for column in np.flatnonzero(self.units < 1):
            seen = self._sorted_sample[:, column]
            seen = seen[seen > 0]
            n_equal_pairs = (_count(seen, seen) - 1).sum()
            if seen.max(initial=0) <= 1:
                most[column] = 4
            elif n_equal_pairs:
                most[column] = min(len(seen) ** 2 / n_equal_pairs, _MOST_CHOICES)
        return np.where(self.units < 1e-6, most.clip(max=_MOST_CHOICES**0.5), most)

    @cached_property
    def _scatter(self) -> Array:
        """How far each column (across) lies from a multiple of each other one (down)."""
        sample = sample_of(self.values)
        sizes = sample.sum(axis=0) + self.units * 1e-9
        scatter = np.array(
            [
                np.abs(sample - np.outer(column, sizes / size)).mean(axis=0)
                for column, size in zip(sample.T, sizes, strict=True)
            ]
        )
        only_rounding = (scatter < 2 * self.units) & (scatter < 0.03 * sample.mean(axis=0))
        return np.where(only_rounding, 0, scatter)


def _count(values: Array, ordered: Array) -> Array:
    return ordered.searchsorted(values, "right") - ordered.searchsorted(values, "left")
