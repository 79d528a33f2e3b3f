from dataclasses import dataclass, replace
from statistics import fmean
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ldlkit._support.names import counted
from ldlkit._support.types import Array, Matrix
from ldlkit.encoders.encoder import Encoder, EncoderNames, choose_encoder
from ldlkit.tables.cells.missing import MISSING_KEYS
from ldlkit.tables.cells.samples import is_nested, some_filled
from ldlkit.tables.cells.text import as_text
from ldlkit.tables.columns.base import Column, Feature, column_kind, embedding_features
from ldlkit.tables.columns.category import is_mostly_distinct
from ldlkit.tables.remarks import Remark, on_blanks
from ldlkit.tables.table import Table
from ldlkit.tables.text.vocabulary import Vocabulary
from ldlkit.tables.text.words import count_of_plain_words

MAX_CHARACTERS = 20_000
_MANY = 50


@column_kind(
    "text", vocabulary="vocabulary", lengths="lengths", has_blanks="has_blanks", encoder="encoder"
)
@dataclass(frozen=True)
class TextColumn(Column):
    """Free text, as its length, its words and phrases, their pieces, and any embedding.

    Cells are text if they have two words or more on average, or over three if they are capitalised
    as names are; numbers, codes, addresses and paths are no words. Also, most rows must differ; or
    most different cells, and over 50, come only once; or over 50 different cells have over eight
    words on average. A column that the user names as a feature is also text if nine cells in ten
    differ, among over 40.
    """

    precedence: ClassVar[int] = 5
    needs_text: ClassVar[bool] = True
    is_content: ClassVar[bool] = True

    vocabulary: Vocabulary
    lengths: Array
    """The usual range of the length feature, beyond which a model would only guess."""
    has_blanks: bool
    encoder: Encoder | None = None

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        if cells.dtype.kind not in "OU" or is_nested(cells):
            return False
        filled = some_filled(cells)
        some = [str(cell)[:500] for cell in filled.iloc[:: len(filled) // 300 + 1]]
        if len(distinct := set(some)) < 3:
            return False
        lengths = {text: count_of_plain_words(text) for text in distinct}
        n_words = fmean(lengths.values())
        # Names and titles have a capital in each word, so they need more words to be text.
        if 2 * sum(any(map(str.islower, text.split())) for text in distinct) < len(distinct):
            n_words = fmean(lengths[text] for text in some)
            if n_words <= 3:
                return False
        return bool(n_words >= 2 and (is_mostly_distinct(cells) or _is_open(cells, n_words)))

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        texts = as_text(cells).str.strip()
        return texts.mask(texts.str[:20].str.casefold().isin(MISSING_KEYS))

    @classmethod
    def training_notes(cls, cells: pd.Series, *, guessed: bool) -> list[str]:
        return on_long_texts(cells)

    @classmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        texts = texts_in(cells)
        lengths = np.quantile(_lengths(texts), [0.01, 0.99]).round(1)
        return cls(str(cells.name), Vocabulary.of(texts), lengths, has_blanks="" in texts)

    def with_encoder(self, names: EncoderNames) -> Self:
        return replace(self, encoder=choose_encoder(names, "text"))

    def remarks(self, cells: pd.Series) -> list[Remark]:
        remarks = on_blanks(self.name, cells.isna().to_numpy(), in_training=self.has_blanks)
        return remarks + list(map(Remark, on_long_texts(cells)))

    def features(self) -> list[Feature]:
        words, pieces = self.vocabulary.words.terms, self.vocabulary.pieces.terms
        return [
            Feature(f"{self.name} (length)"),
            *(Feature(f"{self.name}: {word}", "word") for word in words),
            *(Feature(f"{self.name} has '{piece}'", "piece") for piece in pieces),
            *embedding_features(self.name, self.encoder.width if self.encoder else 0),
        ]

    def encode(self, cells: pd.Series) -> Matrix:
        texts = texts_in(cells)
        parts = [np.clip(_lengths(texts), *self.lengths)[:, None], self.vocabulary.encode(texts)]
        if self.encoder:
            parts.append(self.encoder.encode_texts(texts))
        return sparse.hstack(list(map(sparse.csr_array, parts)), "csr")


def texts_in(cells: pd.Series) -> list[str]:
    return [text[:MAX_CHARACTERS] for text in cells.fillna("")]


def _lengths(texts: list[str]) -> Array:
    return np.log1p(list(map(len, texts)))


def _is_open(cells: pd.Series, n_words: float) -> bool:
    """Whether texts that recur are still no fixed list: many come once, or they are sentences."""
    counts = cells.value_counts()
    n_once, n_distinct = (counts == 1).sum(), (counts > 0).sum()
    return n_once > max(_MANY, n_distinct / 2) or (n_distinct > _MANY and n_words > 8)


def on_long_texts(cells: pd.Series) -> list[str]:
    if not (long := (cells.fillna("").str.len() > MAX_CHARACTERS).to_numpy(bool)).any():
        return []
    rows = counted(int(long.sum()), "row")
    return [
        f"Cut {cells.name!r} after {MAX_CHARACTERS:,} characters in {rows}, "
        f"the first of which is row {cells.index[long.argmax()]}."
    ]
