"""The n-grams that many training texts share, as TF-IDF features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.optim.features.views import FEWEST_ROWS
from ldlkit.tables.text.words import (
    batches,
    counts_of,
    counts_of_all,
    different_texts,
    is_unspaced,
    pieces_of,
    with_phrases,
    words_of,
)

MOST_TERMS = 40_000
_MOST_CELLS = 12_000_000
"""That are not zero, in the features of all training texts."""
_WORDS_BESIDE_PIECES = 0.6


@storable("terms", terms="terms", rarity="rarity")
@dataclass(frozen=True)
class Terms:
    """N-grams of one sort, the commonest first. A rare one might give a text away: none is kept."""

    terms: list[str]
    rarity: Array
    """The inverse document frequency."""

    @classmethod
    def of(cls, counts: Matrix, terms: pd.Index) -> Self:
        """`counts` has a row for each different text."""
        n_texts = np.bincount(counts.indices, minlength=len(terms))
        common = np.flatnonzero(n_texts >= FEWEST_ROWS)
        # Equally common ones go by the alphabet: the order in which they came would spell texts.
        kept = common[np.lexsort((terms[common], -n_texts[common]))][:MOST_TERMS]
        rarity = 1 + np.log(counts.shape[0] / n_texts[kept])
        return cls(terms[kept].tolist(), rarity.astype(np.float32))

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.terms, dtype=object)

    def weighed(self, counts: Matrix) -> Matrix:
        counts.sort_indices()
        counts.data = (1 + np.log(counts.data)) * self.rarity[counts.indices]
        return unit_rows(counts)


@storable("vocabulary", words="words", pieces="pieces", whole="n_whole")
@dataclass(frozen=True)
class Vocabulary:
    words: Terms
    """And phrases of two."""
    pieces: Terms
    n_whole: int
    """So many of the first `words` are not cut into pieces, to save memory in a long table."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        lists = different_texts(texts)
        counts, terms = counts_of_all(list(map(with_phrases, lists)))
        words = Terms.of(counts, terms)
        n_whole = _n_whole(words, len(texts))
        counts, spelt = _words_to_cut(lists, words.index[:n_whole])
        pieces, terms = counts_of_all(spelt)
        return cls(words, Terms.of(counts @ pieces, terms), n_whole)

    def encode(self, texts: Sequence[str]) -> Matrix:
        """The words, and then the pieces."""
        parts = [self._encode(words_of(texts[rows])) for rows in batches(texts)]
        return sparse.vstack(parts, "csr")

    def readable(self) -> tuple[list[str], Array]:
        """Words and phrases, and the longer pieces of a script without spaces; and their places."""
        places = {
            piece: place
            for place, piece in enumerate(self.pieces.terms, len(self.words.terms))
            if len(piece) >= 4 and is_unspaced(piece)
        }
        places |= {word: place for place, word in enumerate(self.words.terms)}
        return list(places), np.array(list(places.values()), int)

    def _encode(self, lists: list[list[str]]) -> Matrix:
        words = self.words.weighed(counts_of(list(map(with_phrases, lists)), self.words.index))
        counts, spelt = _words_to_cut(lists, self.words.index[: self.n_whole])
        pieces = self.pieces.weighed(counts @ counts_of(spelt, self.pieces.index))
        return sparse.hstack([_WORDS_BESIDE_PIECES * words, pieces], "csr")


def unit_rows(matrix: Matrix) -> Matrix:
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
    return matrix


def _words_to_cut(lists: list[list[str]], whole: pd.Index) -> tuple[Matrix, list[list[str]]]:
    """The count of each in each text, and its pieces. A word is cut once, however common."""
    counts, words = counts_of_all(lists)
    cut = np.flatnonzero(~words.isin(whole))
    return counts[:, cut], list(map(pieces_of, words[cut]))


def _n_whole(words: Terms, n_texts: int) -> int:
    """The commonest words make most of the cells, and have the least need of their pieces."""
    occurrences = n_texts * np.exp(1 - words.rarity.astype(float))
    cells = occurrences * [0 if " " in word else len(pieces_of(word)) for word in words.terms]
    return int(np.sum(occurrences.sum() + cells[::-1].cumsum() > _MOST_CELLS))
