from contextlib import suppress
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ldlkit._support.types import Array, Matrix
from ldlkit.tables.cells.dates import as_dates, day_comes_first, holds_dates
from ldlkit.tables.cells.extent import Extent, Fences, may_have_wild
from ldlkit.tables.cells.numbers import as_numbers, holds_numbers
from ldlkit.tables.cells.samples import is_text
from ldlkit.tables.cells.serials import days_since_1970, evidence_of_serials, is_date_name
from ldlkit.tables.cells.text import Distinct, as_typed, refuse_cell
from ldlkit.tables.columns.base import Column, Feature, column_kind
from ldlkit.tables.remarks import Remark, on_blanks, on_wild_cells
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table

_YEAR = 365.2425


@column_kind(
    "date",
    median="median",
    flags_gaps="flags_blanks",
    low="low",
    high="high",
    fences="fences",
)
@dataclass(frozen=True)
class DateColumn(Column):
    """The time in years, its place in the year as two waves, and a flag for weekends."""

    precedence: ClassVar[int] = 30

    low: float
    """In days since 1970, as are the next three."""
    median: float
    high: float
    fences: Fences | None = None
    flags_blanks: bool = False

    @property
    def extent(self) -> Extent:
        return Extent(self.low, self.median, self.high, self.fences)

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
    def training_notes(cls, cells: pd.Series, *, guessed: bool) -> list[str]:
        days = days_of(cells)
        return on_wild_cells(cells, days, extent_of_days(days)) if may_have_wild(days) else []

    @classmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        extent = extent_of_days(days := days_of(cells))
        return cls(str(cells.name), *extent, flags_blanks=extent.needs_flag(days))

    def read_new(self, cells: pd.Series, table: Table, spelling: Spelling) -> pd.Series:
        cells = _serials_as_numbers(cells, table)
        if cells.dtype.kind == "f":
            with table.naming_errors():
                self._check_origin(cells)
        return table.dates(cells, spelling)

    def _check_origin(self, serials: pd.Series) -> None:
        """Days that were counted from 1960 or 1970 look like serial numbers of decades earlier."""
        days = days_since_1970(as_dates(serials)[0])
        if (far := self.extent.beyond(days, 20 * _YEAR)).any():
            refuse_cell(
                serials,
                int(far.argmax()),
                "is not a date, and as a spreadsheet's serial number it is decades from those in "
                "training. Write the dates out, as in 2024-01-31.",
            )

    def assumed_spelling(self, cells: pd.Series, table: Table, trained: Spelling) -> Spelling:
        return table.assume_date_order(self.name, trained)

    def remarks(self, cells: pd.Series) -> list[Remark]:
        days, extent = days_of(cells), self.extent
        remarks = on_blanks(self.name, np.isnan(days), in_training=self.flags_blanks)
        wild = extent.is_wild(days)
        if (far := extent.beyond(days, 20 * _YEAR)).any():
            first = int(far.argmax())
            years = " to ".join(f"{1970 + end // _YEAR:.0f}" for end in (self.low, self.high))
            text = (
                f"Column {self.name!r} was about {years} in training, but here has "
                f"{as_typed(cells.iloc[first])} (row {cells.index[first]}). Check its century."
            )
            if 2 * extent.beyond(days, _far(extent)).sum() > cells.count():
                return [*remarks, Remark(text, "unusable")]
            remarks += [Remark(text, "doubtful")] * bool((far & ~wild).any())
        return remarks + [Remark(text, "doubtful") for text in on_wild_cells(cells, days, extent)]

    def features(self) -> list[Feature]:
        amounts = "(year)", "(July against January)", "(April against October)"
        flags = ["is a weekend"] + ["is blank"] * self.flags_blanks
        return [Feature(f"{self.name} {part}") for part in amounts] + [
            Feature(f"{self.name} {part}", "flag") for part in flags
        ]

    def encode(self, cells: pd.Series) -> Matrix:
        blank = np.isnan(days := self.extent.tamed(days_of(cells)))
        days = np.where(blank, self.median, days)
        angles = 2 * np.pi * (days / _YEAR)
        waves = -np.cos(angles), np.sin(angles)
        weekend = (np.floor(days) + 3) % 7 >= 5  # day 0 was a Thursday
        return np.array([years_of(days), *waves, weekend] + [blank] * self.flags_blanks).T


def extent_of_days(days: Array) -> Extent:
    """A wild date is a slip or a filler such as 1900-01-01, and never the end of a long tail."""
    extent = Extent.of(days, least_reach=5 * _YEAR)
    if extent.fences is None:  # all on one day
        day = float(np.nan_to_num(np.fmax.reduce(days)).round())
        return Extent(day, day, day)
    wild = days[extent.is_wild(days)]
    limits = (
        extent.fences.capped[0] if (wild < extent.low).any() else extent.low - _far(extent),
        extent.fences.capped[1] if (wild > extent.high).any() else extent.high + _far(extent),
    )
    return extent._replace(fences=replace(extent.fences, capped=limits, blanked=limits))


def _far(extent: Extent) -> float:
    """How many days beyond the training's dates are more likely a slip than a forecast."""
    return max(50 * _YEAR, extent.width / 2)


def years_of(days: Array) -> Array:
    return 1970 + days / _YEAR


def days_of(dates: pd.Series) -> Array:
    return days_since_1970(dates.to_numpy("datetime64[s]"))


def _serials_as_numbers(cells: pd.Series, table: Table) -> pd.Series:
    if holds_numbers(cells):
        with suppress(ValueError):  # some may be written out
            return table.numbers(cells)
    return cells
