"""The column that a user names as the time. It is never blank or clipped, and may go on rising."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.cells.text import refuse_cell
from ldlkit.tables.columns.base import column_kind
from ldlkit.tables.columns.date import DateColumn, days_of, extent_of_days
from ldlkit.tables.columns.per_label import PerLabelColumn, on_far_cells
from ldlkit.tables.remarks import Remark
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table


@column_kind("time")
@dataclass(frozen=True)
class TimeColumn(DateColumn):
    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        return False

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        return _filled(super().read(cells, table))

    @classmethod
    def training_notes(cls, cells: pd.Series, *, guessed: bool) -> list[str]:
        return on_far_cells(cells, days := days_of(cells), extent_of_days(days))

    @classmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        return cls(str(cells.name), *extent_of_days(days_of(cells))[:3])

    def read_new(self, cells: pd.Series, table: Table, spelling: Spelling) -> pd.Series:
        return _filled(super().read_new(cells, table, spelling))

    def remarks(self, cells: pd.Series) -> list[Remark]:
        usual = pd.Timestamp(round(self.median), unit="D")
        return super().remarks(cells.mask(days_of(cells) > self.high, usual))


@column_kind("period")
@dataclass(frozen=True)
class PeriodColumn(PerLabelColumn):
    """A time that is a number, such as a year or a wave."""

    @classmethod
    def checked(cls, numbers: pd.Series) -> pd.Series:
        return _filled(numbers)

    def remarks(self, cells: pd.Series) -> list[Remark]:
        return super().remarks(cells.clip(upper=self.high))


def _filled(times: pd.Series) -> pd.Series:
    if (blank := times.isna()).any():
        refuse_cell(times, int(blank.argmax()), "is blank, but every row needs a time.")
    return times
