from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ldlkit._support.names import counted
from ldlkit._support.types import Array, Matrix
from ldlkit.tables.cells.numbers import FLAGS
from ldlkit.tables.cells.text import Distinct, refuse_cell, without_point
from ldlkit.tables.columns.base import Column, Feature, column_kind
from ldlkit.tables.remarks import Remark
from ldlkit.tables.table import Table


@column_kind("available", was_on_offer="was_on_offer")
@dataclass(frozen=True)
class AvailableColumn(Column):
    """Whether a label is on offer. Nothing can stand in for a blank."""

    was_on_offer: bool = True
    """In any training row."""

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        return False

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        if (wrong := np.isnan(flags := as_flags(cells))).any():
            problem = "does not say whether the label is on offer. Write yes or no, or 1 or 0."
            with table.naming_errors():
                refuse_cell(cells, int(wrong.argmax()), problem)
        return pd.Series(flags, cells.index, name=cells.name)

    @classmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        return cls(str(cells.name), bool(cells.any()))

    def remarks(self, cells: pd.Series) -> list[Remark]:
        if self.was_on_offer or not (n_offers := int(cells.sum())):
            return []
        text = (
            f"{self.name!r} puts a label on offer in {counted(n_offers, 'row')}, but never did in "
            "training. Its share there is a guess, for which no interval holds."
        )
        return [Remark(text, "doubtful")]

    def features(self) -> list[Feature]:
        return [Feature(self.name, "flag")]

    def encode(self, cells: pd.Series) -> Matrix:
        return cells.to_numpy()[:, None]


def as_flags(cells: pd.Series) -> Array:
    """1 for yes, 0 for no, and NaN for anything else."""
    values = Distinct.of(cells)
    flags = without_point(values.keys).map(FLAGS)
    return flags.to_numpy(np.float64)[values.codes]
