"""Rules for columns of numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ldlkit._support.names import listing
from ldlkit._support.types import Array
from ldlkit.tables.leaks.outcome import Outcome, words_of

_FIRST_LOOK = 40
_MOST_LABELS_ADDED = 100
_A_LITTLE = 0.05


@dataclass(frozen=True)
class Numbers:
    name: str
    values: Array

    @cached_property
    def known(self) -> Array:
        return np.flatnonzero(~np.isnan(self.values))

    @cached_property
    def distinct(self) -> Array:
        """The first rows that hold different values."""
        return self.known[~pd.Index(self.values[self.known]).duplicated()][:_FIRST_LOOK]

    @property
    def is_coarse(self) -> bool:
        """An honest column with a few values may well share them with the labels in most rows."""
        return len(self.distinct) < 8

    @cached_property
    def last_digit(self) -> float:
        """The step to which the values were rounded, or 0."""
        scaled = self.values[self.distinct, None] * 10.0 ** np.arange(7)
        fits = (abs(scaled - scaled.round()) <= 2e-7 * np.minimum(abs(scaled), 5e4)).all(axis=0)
        return 10.0 ** -int(fits.argmax()) if fits.any() else 0

    def bounds(self, rows: Array, label_rounding: float) -> tuple[Array, Array]:
        """What the values may have been, before they or the labels were rounded or cut off."""
        values, size = self.values[rows], abs(self.values[self.distinct]).max()
        slack = np.minimum(5e-6 * abs(values), self.last_digit / 100 or np.inf) + 1e-12
        if self.is_coarse:
            return values - slack, values + slack
        slack += label_rounding * size
        return values - self.last_digit / 2 - slack, values + self.last_digit * 0.98 + slack


def equals_a_quantity(column: Numbers, outcome: Outcome) -> str | None:
    """A label's count or share, the sum, the margin, the mean rating and the like."""
    quantities, rows = outcome.quantities, column.distinct
    low, high = column.bounds(rows, outcome.rounding)
    first = quantities.values[rows]
    promising = ((low[:, None] <= first) & (first <= high[:, None])).mean(axis=0) > 0.6
    for place in np.flatnonzero(promising):
        name, values, other_column = quantities.each[place]
        if other_column != column.name and _equals(column, values, outcome):
            return name
    return None


def adds_up_labels(column: Numbers, outcome: Outcome) -> str | None:
    """Some labels less some others, such as the top two answers or a net score."""
    if len(outcome.labels) > min(_MOST_LABELS_ADDED, len(column.known) / 2):
        return None
    values, (of_counts, of_shares) = np.nan_to_num(column.values), outcome.solvers
    for parts, weights, unit in (
        (outcome.counts, of_counts @ values, 1),
        (outcome.shares, of_shares @ values, 1),
        (outcome.shares, of_shares @ values, 100),
    ):
        signs = np.round(weights / unit)
        if abs(signs).max() == 1 and _equals(column, unit * parts @ signs, outcome):
            added, taken = (listing(np.array(outcome.labels)[signs == way], 4) for way in (1, -1))
            return f"computed from the labels: {added}{' less ' * bool(taken)}{taken}"
    return None


def sum_and_a_little(column: Numbers, outcome: Outcome) -> str | None:
    """Never below the sum and hardly above it, as are valid and invalid votes together."""
    values, totals = column.values[column.known], outcome.totals[column.known]
    if np.array_equal(column.values, outcome.totals) and totals.min() > 1:  # even if it is constant
        return "the sum of the labels"
    if np.mean(values >= totals) < 0.99 or len(np.unique(totals)) < 10:
        return None
    if lies_between(totals, values / (1 + _A_LITTLE), values, 0.9, outcome):
        return "the sum of the labels, and a little more"
    return None


def part_of_the_winner(column: Numbers, outcome: Outcome) -> str | None:
    """Named after a label, and empty but where that label wins, with most of its votes."""
    rows = np.flatnonzero(np.nan_to_num(column.values))
    if not rows.size or (winners := outcome.ranking[rows, 0]).min() < winners.max():
        return None
    winner = winners[0]
    part = column.values[rows] / outcome.counts[rows, winner]
    is_named = outcome.label_words[winner] & set(words_of(column.name))
    chance = np.mean(outcome.ranking[:, 0] == winner) ** len(rows)
    if (
        is_named
        and chance < 0.01
        and column.values[rows].min() > 1
        and all(abs(part - 0.75) <= 0.25)
    ):
        return f"votes of the label {outcome.labels[winner]!r}, where it won"
    return None


def _equals(column: Numbers, quantity: Array, outcome: Outcome) -> bool:
    rows = column.known[~np.isnan(quantity[column.known])]
    low, high = column.bounds(rows, outcome.rounding)
    needed = 0.99 if column.is_coarse else 0.9
    return len(rows) > 0.8 * len(column.known) and lies_between(
        quantity[rows], low, high, needed, outcome
    )


def lies_between(quantity: Array, low: Array, high: Array, needed: float, outcome: Outcome) -> bool:
    """In nearly all of the rows in which the quantity of some other row would not."""
    right = (low <= quantity) & (quantity <= high)
    if not right.size or right.mean() < needed:
        return False
    ordered = np.sort(quantity)
    chance = np.mean(ordered.searchsorted(high, "right") - ordered.searchsorted(low)) / len(right)
    return right.mean() >= chance + needed * (1 - chance) and outcome.is_beyond_chance(
        right.sum(), len(right), chance
    )
