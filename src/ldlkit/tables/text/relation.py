"""How the two texts of a row relate, such as a question and its answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.tables.text.vocabulary import Terms, unit_rows
from ldlkit.tables.text.words import (
    batches,
    counts_of_all,
    different_texts,
    phrases_of,
    pieces_of,
    words_of,
)


@storable("text-relation", words="words")
@dataclass(frozen=True)
class Relation:
    """What two texts share. Rare words count most, and need not have been seen in training."""

    words: Terms

    MEASURES = (
        "shared words",
        "shared phrases",
        "shared pieces",
        "part of the first",
        "part of the second",
        "gap in length",
    )

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls(Terms.of(*counts_of_all(different_texts(texts))))

    def encode(self, firsts: Sequence[str], seconds: Sequence[str]) -> Array:
        parts = [
            self._encode(words_of([*firsts[rows], *seconds[rows]]))
            for rows in batches(firsts, seconds)
        ]
        return np.vstack(parts).round(9)  # the order of the sums depends on the other rows

    def _encode(self, lists: list[list[str]]) -> Array:
        """The first texts are the first half."""
        half = len(lists) // 2

        def products(rows: Matrix) -> Array:
            return (rows[:half] * rows[half:]).sum(axis=1)

        weights, words = counts_of_all(lists)
        rarity = np.append(self.words.rarity, 1 + self.words.rarity.max(initial=0))
        weights.data = np.sqrt(rarity[self.words.index.get_indexer(words)], dtype=float)[
            weights.indices
        ]
        shared, totals = products(weights), np.maximum(weights.power(2).sum(axis=1), 1e-9)
        spellings = unit_rows(counts_of_all(list(map(pieces_of, words)))[0])
        lengths = np.log1p(list(map(len, lists)))
        measures = [
            shared / np.sqrt(totals[:half] * totals[half:]),
            products(unit_rows(counts_of_all(list(map(phrases_of, lists)))[0])),
            products(unit_rows(weights.power(2) @ spellings)),
            shared / totals[:half],
            shared / totals[half:],
            np.abs(lengths[:half] - lengths[half:]),
        ]
        return np.column_stack(measures)
