"""What a kind of column does, and how one is chosen."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from ldlkit._support.names import resolve
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.encoders.encoder import EncoderNames
from ldlkit.tables.remarks import Remark, on_blanks
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table


class Feature(NamedTuple):
    """One of the numbers that a column becomes."""

    name: str
    form: Literal["amount", "flag", "level", "word", "piece", "embedding"] = "amount"
    """A flag is 0 or 1. So is a level, and a row has at most one of its column's levels. A word
    may be a phrase, and a piece is a character n-gram."""

    @property
    def block(self) -> str | None:
        """The sort of block that it is in, if it is one of many that share a scale."""
        return {"word": "n-grams", "piece": "n-grams", "embedding": "embedding"}.get(self.form)


@dataclass(frozen=True)
class Column(ABC):
    """The class is a kind of column; an instance is what training rows showed of one column.

    Class methods judge and read a whole table's cells. `learn` sees the training rows alone.
    """

    kind: ClassVar[str]
    precedence: ClassVar[int] = 100
    """Of the kinds that recognise a column, the highest takes it. The built-in ones are lower."""
    needs_text: ClassVar[bool] = False
    """Whether a file's cells must arrive as typed, so that 01 does not become 1."""
    is_content: ClassVar[bool] = False
    """Whether a cell is a work of its own, such as a text, and neither an amount nor a level."""

    name: str

    @classmethod
    @abstractmethod
    def recognises(cls, cells: pd.Series) -> bool:
        """Judge by most cells, so that a stray one is an error and does not change the kind."""

    @classmethod
    def reason_to_leave_out(cls, cells: pd.Series) -> str | None:
        """Why a column that nobody asked for by name should not be a feature."""
        return None

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        """The cells as `learn` and `encode` take them. Reading them again must change nothing.

        `Distinct` gives them tidied, and refuses a bad one by its row.
        """
        return cells

    @classmethod
    def training_notes(cls, cells: pd.Series, *, guessed: bool) -> list[str]:
        """What to tell of a training column once it is read. Its kind was `guessed` or given."""
        return []

    @classmethod
    def spelling_shown(cls, cells: pd.Series) -> Spelling:
        """What a sample of a large file settles for all of its parts."""
        return Spelling()

    @classmethod
    @abstractmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        """From the training rows' cells as read, which may all be blank, and any shares at hand."""

    def with_encoder(self, names: EncoderNames) -> Self:
        """Once learned: with the pretrained model that suits it, of those that the user named."""
        return self

    def read_new(self, cells: pd.Series, table: Table, spelling: Spelling) -> pd.Series:
        """New cells, read as in training. `AmbiguousError` if `spelling` does not settle them."""
        return self.read(cells, table)

    def assumed_spelling(self, cells: pd.Series, table: Table, trained: Spelling) -> Spelling:
        """The spelling for a second try, after an `AmbiguousError`."""
        return trained

    def remarks(self, cells: pd.Series) -> list[Remark]:
        """On new cells, as `read_new` gave them. `tables.remarks` has the usual ones."""
        return on_blanks(self.name, cells.isna().to_numpy(), in_training=True)

    @abstractmethod
    def features(self) -> list[Feature]:
        """What each column of `encode` means. Any levels stand together."""

    @abstractmethod
    def encode(self, cells: pd.Series) -> Matrix:
        """A row of finite floats for each cell, which depends on no other; dense or sparse."""


def level_flags(positions: Array, n_levels: int) -> Matrix:
    """A row for each position, with a 1 there; -1 gives none."""
    known = positions >= 0
    starts = np.append(0, known.cumsum())
    # scikit-learn's trees take no wider indices.
    flags = np.ones(known.sum()), positions[known].astype(np.int32), starts.astype(np.int32)
    return sparse.csr_array(flags, shape=(len(positions), n_levels))


def embedding_features(name: str, width: int) -> list[Feature]:
    return [Feature(f"{name} (embedding {index})", "embedding") for index in range(width)]


Kind = TypeVar("Kind", bound=type[Column])

_kinds: dict[str, type[Column]] = {}


def column_kind(kind: str, /, **attributes: str) -> Callable[[Kind], Kind]:
    """Enter a kind, with the fields that it saves as ``key_in_the_file="field"``."""

    def enter(column: Kind) -> Kind:
        column.kind = kind
        _kinds[kind] = column
        return storable(f"{kind}-column", name="name", **attributes)(column)

    return enter


def kind_named(kind: str) -> type[Column]:
    return _kinds[resolve(kind, _kinds, "kind of column")]


def kind_of(cells: pd.Series) -> type[Column]:
    in_turn = sorted(_kinds.values(), key=lambda kind: (-kind.precedence, kind.kind))
    return next(kind for kind in in_turn if kind.recognises(cells))
