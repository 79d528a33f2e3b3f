from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ldlkit._support.types import Array, Matrix
from ldlkit.tables.cells.dates import as_dates, day_comes_first, holds_dates
from ldlkit.tables.cells.numbers import as_numbers, holds_numbers
from ldlkit.tables.cells.samples import is_text
from ldlkit.tables.cells.serials import days_since_1970, evidence_of_serials, is_date_name
from ldlkit.tables.cells.text import Distinct, refuse_cell
from ldlkit.tables.columns.base import Column, Feature, column_kind
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table

_YEAR = 365.2425


@column_kind(
    "date",
    median="median",
    flags_gaps="flags_blanks",
    is_yes_no="is_yes_no",
    low="low",
    high="high",
)
@dataclass(frozen=True)
class DateColumn(Column):
    """The time in years, its place in the year as two waves, and a flag for weekends."""

    precedence: ClassVar[int] = 30

    median: float
    """In days since 1970, as are the bounds."""
    flags_blanks: bool
    low: float
    high: float
    is_yes_no: bool = False
    """Never so; but files have the key."""

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        if is_date_name(cells.name) and holds_numbers(cells):
            with suppress(ValueError):
                numbers = pd.Series(as_numbers(cells)[0], name=cells.name)
                return evidence_of_serials(numbers) == "clear"
        return holds_dates(cells)

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        return table.dates(_serials_as_numbers(cells, table))

    @classmethod
    def spelling_shown(cls, cells: pd.Series) -> Spelling:
        return Spelling(day_first=day_comes_first(Distinct.of(cells)) if is_text(cells) else None)

    @classmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        known = _days(cells.dropna())
        low, median, high = (
            float(of(known)) if known.size else 0 for of in (np.min, np.median, np.max)
        )
        return cls(str(cells.name), median, known.size < cells.size, low, high)

    def read_new(self, cells: pd.Series, table: Table, spelling: Spelling) -> pd.Series:
        cells = _serials_as_numbers(cells, table)
        if cells.dtype.kind == "f":
            with table.naming_errors():
                self._check_origin(cells)
        return table.dates(cells, spelling)

    def _check_origin(self, serials: pd.Series) -> None:
        """Days that were counted from 1960 or 1970 look like serial numbers of decades earlier."""
        days = days_since_1970(as_dates(serials)[0])
        if (far := (days < self.low - 20 * _YEAR) | (days > self.high + 20 * _YEAR)).any():
            refuse_cell(
                serials,
                int(far.argmax()),
                "is not a date, and as a spreadsheet's serial number it is decades from those in "
                "training. Write the dates out, as in 2024-01-31.",
            )

    def assumed_spelling(self, cells: pd.Series, table: Table, trained: Spelling) -> Spelling:
        return table.assume_date_order(self.name, trained)

    def features(self) -> list[Feature]:
        amounts = "(year)", "(July against January)", "(April against October)"
        flags = ["is a weekend"] + ["is blank"] * self.flags_blanks
        return [Feature(f"{self.name} {part}") for part in amounts] + [
            Feature(f"{self.name} {part}", "flag") for part in flags
        ]

    def encode(self, cells: pd.Series) -> Matrix:
        blank = np.isnan(days := _days(cells))
        days = np.where(blank, self.median, days)
        years = days / _YEAR
        waves = -np.cos(2 * np.pi * years), np.sin(2 * np.pi * years)
        weekend = (np.floor(days) + 3) % 7 >= 5  # day 0 was a Thursday
        return np.array([1970 + years, *waves, weekend] + [blank] * self.flags_blanks).T


def _days(dates: pd.Series) -> Array:
    return days_since_1970(dates.to_numpy("datetime64[s]"))


def _serials_as_numbers(cells: pd.Series, table: Table) -> pd.Series:
    if holds_numbers(cells):
        with suppress(ValueError):  # some may be written out
            return table.numbers(cells)
    return cells
