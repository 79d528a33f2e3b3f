"""The column that a user names as the time. It is never blank or clipped, and may go on rising."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.cells.text import Distinct, refuse_cell
from ldlkit.tables.columns.base import column_kind
from ldlkit.tables.columns.date import DateColumn, days_of, extent_of_days
from ldlkit.tables.columns.per_label import PerLabelColumn, on_far_cells
from ldlkit.tables.remarks import Remark
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table

_CALENDAR = r"^((?:18|19|20)\d\d)(?:\W?q([1-4])|(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])?)$"
_IN_YEARS = 1 / 4, 1 / 12, 1 / 372  # a quarter, a month and a day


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
        usual = np.datetime64(round(self.median), "D")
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


@column_kind("calendar")
@dataclass(frozen=True)
class CalendarColumn(PeriodColumn):
    """A time such as 2024Q3, 202407 or 20240731, as the year and its fraction."""

    @classmethod
    def suits(cls, cells: pd.Series) -> bool:
        values = Distinct.of(cells)
        return not np.isnan(_calendar_years(values)[values.present]).any()

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        if cells.dtype != float or cells.max() > 10_000:  # or else they are read already
            years = _calendar_years(values := Distinct.of(cells))
            values.refuse_any(
                np.isnan(years) & values.present, "is no time such as 2024Q3 or 202407."
            )
            cells = pd.Series(years[values.codes], cells.index, name=cells.name)
        return _filled(cells)

    def read_new(self, cells: pd.Series, table: Table, spelling: Spelling) -> pd.Series:
        return self.read(cells, table)


def _calendar_years(values: Distinct) -> Array:
    keys = values.keys.str.replace(r"^q(\d)\W?(\d{4})$", r"\2q\1", regex=True)
    parts = keys.str.extract(_CALENDAR).astype(float).to_numpy()
    return parts[:, 0] + np.nan_to_num(parts[:, 1:] - 1) @ _IN_YEARS


def _filled(times: pd.Series) -> pd.Series:
    if (blank := times.isna()).any():
        refuse_cell(times, int(blank.argmax()), "is blank, but every row needs a time.")
    return times
