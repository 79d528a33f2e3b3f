"""A sample of the rows, with what their labels show."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from ldlkit._support.names import canonical
from ldlkit._support.types import Array
from ldlkit.tables.leaks.quantities import Quantities, graded, of_labels, with_other_columns

_MOST_ROWS, _FEWEST_ROWS, _MOST_CELLS = 2000, 200, 200_000
_FALSE_ALARMS = 1e-6  # for each column of a table, and each way that it could match


@dataclass(frozen=True)
class Outcome:
    features: pd.DataFrame
    counts: Array
    """The labels as they were given, which may be shares."""
    labels: list[str]

    @classmethod
    def sampled(cls, X: pd.DataFrame, D: pd.DataFrame) -> Self | None:
        """Of rows with votes and no gaps, in random order; None if too few to show anything."""
        size = min(len(D), int(np.clip(_MOST_CELLS // D.shape[1], _FEWEST_ROWS, _MOST_ROWS)))
        rows = np.random.default_rng(0).choice(len(D), size, replace=False)
        counts = D.iloc[rows].to_numpy(np.float64)
        if (complete := counts.sum(axis=1) > 0).sum() < 6:
            return None
        return cls(X.iloc[rows[complete]], counts[complete], [str(label) for label in D])

    def is_beyond_chance(self, n_right: int, n_rows: int, chance: float) -> bool:
        return bool(bdtrc(n_right - 1, n_rows, min(chance, 1)) < self._level)

    @cached_property
    def _level(self) -> float:
        return _FALSE_ALARMS / self.features.shape[1]

    @cached_property
    def totals(self) -> Array:
        return self.counts.sum(axis=1)

    @cached_property
    def shares(self) -> Array:
        return self.counts / self.totals[:, None]

    @cached_property
    def one_vote(self) -> Array:
        """The share that one vote makes in each row; 0 if the labels are not counts."""
        return 1 / self.totals * (not (self.counts % 1).any())

    @cached_property
    def rounding(self) -> float:
        """How far a share may be off, if rows were rounded and so just miss their 100%."""
        misses = abs(self.totals / (1 if self.totals[0] < 10 else 100) - 1)
        return float(misses.max()) if misses.max() < 0.025 else 0

    @cached_property
    def ranking(self) -> Array:
        """Each row's labels from the top down."""
        return np.argsort(-self.shares, axis=1, kind="stable")

    @cached_property
    def leads(self) -> Array:
        """By how much each place is ahead of the next."""
        return -np.diff(np.take_along_axis(self.shares, self.ranking[:, :3], axis=1), axis=1)

    @cached_property
    def places(self) -> dict[str, tuple[Array, Array]]:
        """The label that holds a place in each row, and how far it is from losing it."""
        places = {"the winner": (self.ranking[:, 0], self.leads[:, 0])}
        if len(self.labels) > 2:
            past_half = self.shares.cumsum(axis=1) - 0.5
            places["the runner-up"] = self.ranking[:, 1], self.leads.min(axis=1)
            places["the median"] = (past_half > 0).argmax(axis=1), abs(past_half).min(axis=1)
        return places

    @cached_property
    def are_answers(self) -> bool:
        """Whether each row is wholly of one label."""
        return bool((self.leads[:, 0] == 1).all())

    @cached_property
    def label_words(self) -> list[set[str]]:
        """What tells each label's name from the others: "con" of "votes_con"."""
        words = [set(words_of(label)) for label in self.labels]
        common = set.intersection(*words)
        return [each - common for each in words]

    @cached_property
    def graded_quantities(self) -> Quantities:
        return graded(self.shares, self.labels)

    @cached_property
    def quantities(self) -> Quantities:
        numbers = self.features.select_dtypes("float")
        return of_labels(self.counts, self.labels) + with_other_columns(
            self.counts, self.labels, numbers
        )

    @cached_property
    def solvers(self) -> tuple[Array, Array]:
        """Give the least-squares weights with which the counts, and the shares, make a column."""
        return np.linalg.pinv(self.counts), np.linalg.pinv(self.shares)


def words_of(text: object) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", canonical(text))
