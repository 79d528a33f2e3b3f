"""Rules for columns of numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ldlkit._support.names import listing
from ldlkit._support.types import Array
from ldlkit.tables.leaks.outcome import Outcome, words_of

_FIRST_LOOK = 40
_MOST_LABELS_ADDED = 100
_A_LITTLE = 0.05
_NEAR_MISSES = 0.03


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
        for rows in self.known[: 5 * _FIRST_LOOK], self.known:
            if len(first := np.unique(self.values[rows], return_index=True)[1]) >= _FIRST_LOOK:
                break
        return rows[np.sort(first)[:_FIRST_LOOK]]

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

    def bounds(self, rows: Array, label_rounding: float) -> list[tuple[Array, Array]]:
        """What the values may have been before they were rounded, and before they were cut off."""
        values, size = self.values[rows], abs(self.values[self.distinct]).max()
        slack = np.minimum(5e-6 * abs(values), self.last_digit / 100 or np.inf) + 1e-12
        if self.is_coarse and self.last_digit > 0.01:
            return [(values - slack, values + slack)]
        low, high = values - slack - label_rounding * size, values + slack + label_rounding * size
        step = self.last_digit
        return [(low - step / 2, high + step / 2), (low, high + 0.98 * step)]


def equals_a_quantity(column: Numbers, outcome: Outcome) -> str | None:
    """A label's count or share, the sum, the margin, the mean rating and the like."""
    quantities, rows = outcome.quantities, column.distinct
    first = quantities.values[rows]
    fits = [
        ((low[:, None] <= first) & (first <= high[:, None])).mean(axis=0)
        for low, high in column.bounds(rows, outcome.rounding)
    ]
    for place in np.flatnonzero(np.max(fits, axis=0) > 0.6):
        name, values, other_column, is_of_one_label = quantities.each[place]
        if other_column != column.name and _equals(column, values, outcome, is_of_one_label):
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
        are_several = abs(signs).max() == 1 and abs(signs).sum() > 1
        if are_several and _equals(column, unit * parts @ signs, outcome, False):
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


def _equals(column: Numbers, quantity: Array, outcome: Outcome, is_of_one_label: bool) -> bool:
    """A few rows may be far off, by mistake. Near misses show something else, such as a lag."""
    rows = column.known[~np.isnan(quantity[column.known])]
    if len(rows) < 0.8 * len(column.known):
        return False
    quantity, needed = quantity[rows], 0.99 if column.is_coarse else 0.9
    # A label that is rounded no more coarsely than the column must equal it to the last digit.
    is_exact = is_of_one_label and 3 * column.last_digit > outcome.rounding * np.mean(quantity)
    for low, high in column.bounds(rows, 0 if is_exact else outcome.rounding):
        if lies_between(quantity, low, high, needed, outcome):
            miss = np.maximum(low - quantity, quantity - high)
            if np.mean((miss > 0) & (miss < 2 * column.last_digit)) <= _NEAR_MISSES:
                return True
    return False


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
