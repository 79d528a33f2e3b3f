"""How each kind of column becomes numbers. An encoder is learned from training rows alone.

Cells come as `Table.read_as` gives them.
"""

from dataclasses import dataclass
from typing import ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.tables.cells.kinds import Kind
from ldlkit.tables.cells.serials import days_since_1970
from ldlkit.tables.cells.text import Distinct

MAX_LEVELS = 2000
_DAYS_A_YEAR = 365.2425
_BLANK = "(blank)"


@storable(
    "number-column",
    name="column",
    median="median",
    flags_gaps="flags_gaps",
    is_yes_no="is_yes_no",
    low="low",
    high="high",
)
@dataclass(frozen=True)
class NumberEncoder:
    """The number, or the median in a gap; and a flag for gaps if training had any."""

    kind: ClassVar[Kind] = "number"

    column: str
    median: float
    flags_gaps: bool
    is_yes_no: bool
    low: float
    high: float

    @classmethod
    def learn(cls, name: str, cells: pd.Series) -> Self:
        values = cls._values(cells)
        known = values[~np.isnan(values)]
        low, median, high = (
            float(of(known)) if known.size else 0 for of in (np.min, np.median, np.max)
        )
        is_yes_no = bool(((known == 0) | (known == 1)).all())
        return cls(name, median, known.size < values.size, is_yes_no, low, high)

    def far_outside(self, values: Array) -> Array:
        """Which values lie five whole training ranges beyond that range."""
        margin = 5 * (self.high - self.low) or np.inf
        return (values < self.low - margin) | (values > self.high + margin)

    @staticmethod
    def _values(cells: pd.Series) -> Array:
        return cells.to_numpy()

    def _expand(self, values: Array) -> list[Array]:
        return [values]

    def _parts(self) -> list[tuple[str, bool]]:
        return [("", self.is_yes_no)]

    def features(self) -> list[tuple[str, bool]]:
        """Each output's name, and whether it is a yes/no flag."""
        parts = self._parts() + [(" is blank", True)] * self.flags_gaps
        return [(self.column + suffix, is_flag) for suffix, is_flag in parts]

    def encode(self, cells: pd.Series) -> Matrix:
        return np.array(self._outputs(cells), dtype=np.float64).T

    def encode_into(self, zeros: Array, cells: pd.Series) -> None:
        for column, output in zip(zeros.T, self._outputs(cells), strict=True):
            column[:] = output

    def _outputs(self, cells: pd.Series) -> list[Array]:
        values = self._values(cells)
        gaps = np.isnan(values)
        filled = np.where(gaps, self.median, values) if gaps.any() else values
        return self._expand(filled) + [gaps] * self.flags_gaps


@storable("date-column")
@dataclass(frozen=True)
class DateEncoder(NumberEncoder):
    """The time in years, its place in the year as two waves, and a flag for weekends."""

    kind: ClassVar[Kind] = "date"

    @staticmethod
    def _values(cells: pd.Series) -> Array:
        return days_since_1970(cells.to_numpy("datetime64[s]"))

    def _expand(self, values: Array) -> list[Array]:
        years = values / _DAYS_A_YEAR
        weekend = (np.floor(values) + 3) % 7 >= 5  # day 0 was a Thursday
        return [1970 + years, -np.cos(2 * np.pi * years), np.sin(2 * np.pi * years), weekend]

    def _parts(self) -> list[tuple[str, bool]]:
        waves = [(" (July against January)", False), (" (April against October)", False)]
        return [(" (year)", False), *waves, (" is a weekend", True)]


@storable("category-column", name="column", keys="keys", levels="levels")
@dataclass(frozen=True)
class CategoryEncoder:
    """A flag for each common level. A rare or unseen level raises none."""

    kind: ClassVar[Kind] = "category"

    column: str
    keys: list[str]
    levels: list[str]

    @classmethod
    def learn(cls, name: str, cells: pd.Series) -> Self:
        codes, keys, levels = Distinct.of(cells).categories()
        keys, levels = ["", *keys], [_BLANK, *levels]
        counts = np.bincount(codes + 1, minlength=len(keys))
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS])
        kept = commonest[counts[commonest] >= min(2, counts.max())]
        return cls(name, [keys[level] for level in kept], [levels[level] for level in kept])

    def features(self) -> list[tuple[str, bool]]:
        return [(f"{self.column} = {level}", True) for level in self.levels]

    def positions(self, cells: pd.Series) -> Array:
        """Each row's flag, or -1."""
        codes, keys, _ = Distinct.of(cells).categories()
        return pd.Index(self.keys, dtype=object).get_indexer(["", *keys])[codes + 1]

    def encode(self, cells: pd.Series) -> Matrix:
        positions = self.positions(cells)
        known = positions >= 0
        flags = np.ones(known.sum()), positions[known], np.append(0, known.cumsum())
        return sparse.csr_array(flags, shape=(len(cells), len(self.keys)))

    def encode_into(self, zeros: Array, cells: pd.Series) -> None:
        positions = self.positions(cells)
        known = np.flatnonzero(positions >= 0)
        zeros[known, positions[known]] = 1


Encoder: TypeAlias = NumberEncoder | CategoryEncoder

ENCODERS: dict[Kind, type[Encoder]] = {
    encoder.kind: encoder for encoder in (NumberEncoder, DateEncoder, CategoryEncoder)
}
