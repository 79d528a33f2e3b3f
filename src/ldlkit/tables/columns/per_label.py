"""Numbers that models compare between labels, and so must get as they are."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.cells.extent import Extent
from ldlkit.tables.cells.text import refuse_cell
from ldlkit.tables.columns.base import Feature, column_kind
from ldlkit.tables.columns.number import NumberColumn
from ldlkit.tables.remarks import Remark, on_amounts
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table


@column_kind("per-label")
@dataclass(frozen=True)
class PerLabelColumn(NumberColumn):
    """One feature, never clipped. A blank, where the label is not on offer, is the median."""

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        return False

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        with table.naming_errors():
            return cls.checked(table.numbers(cells))

    @classmethod
    def checked(cls, numbers: pd.Series) -> pd.Series:
        return numbers

    @classmethod
    def training_notes(cls, cells: pd.Series, *, guessed: bool) -> list[str]:
        return on_far_cells(cells, values := cells.to_numpy(), Extent.of(values[values != 0]))

    @classmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        low, median, high, _ = Extent.of(cells.to_numpy())
        is_yes_no = bool(cells.dropna().isin([0, 1]).all())
        return cls(str(cells.name), low, median, high, is_yes_no=is_yes_no)

    def read_new(self, cells: pd.Series, table: Table, spelling: Spelling) -> pd.Series:
        return self.checked(super().read_new(cells, table, spelling))

    def remarks(self, cells: pd.Series) -> list[Remark]:
        return on_amounts(cells, cells.to_numpy(), self.extent)


@column_kind("previous")
@dataclass(frozen=True)
class PreviousColumn(PerLabelColumn):
    """A label's earlier share or count, in any unit: models get it `as_shares`. A blank is 0."""

    @classmethod
    def checked(cls, numbers: pd.Series) -> pd.Series:
        if (negative := numbers < 0).any():
            problem = "is negative, which no share or count can be."
            refuse_cell(numbers, int(negative.argmax()), problem)
        return numbers.fillna(0)

    @classmethod
    def training_notes(cls, cells: pd.Series, *, guessed: bool) -> list[str]:
        """A small party may well have one stronghold."""
        return []

    def read_new(self, cells: pd.Series, table: Table, spelling: Spelling) -> pd.Series:
        return self.checked(table.numbers(cells, spelling))

    def remarks(self, cells: pd.Series) -> list[Remark]:
        return []

    def features(self) -> list[Feature]:
        return [Feature(self.name)]


def as_shares(cells: Mapping[str, pd.Series], names: Collection[str]) -> dict[str, pd.Series]:
    """These columns of a previous result over their sum in each row, unless that is 0."""
    totals = sum(cells[name].to_numpy() for name in names)
    return {name: cells[name] / np.where(totals, totals, 1) for name in names}


def on_far_cells(cells: pd.Series, values: Array, extent: Extent) -> list[str]:
    """For wild cells that are used all the same."""
    rows = np.flatnonzero(extent.is_wild(values))
    return [
        f"Row {cells.index[row]} lies far from the other rows in {cells.name!r}, and is used as "
        "it is. Check it."
        for row in rows[:1]
    ]
