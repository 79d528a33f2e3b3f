from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.cells.samples import is_text, some_filled
from ldlkit.tables.cells.text import Distinct
from ldlkit.tables.columns.base import Feature, column_kind
from ldlkit.tables.columns.number import NumberColumn
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table

_WRITTEN = r"(?:-?\d+ days?,? \+?)?\d+:\d\d:\d\d(?:\.\d+)?|-?\d+ days?"


@column_kind("duration")
@dataclass(frozen=True)
class DurationColumn(NumberColumn):
    """A length of time, in hours."""

    precedence: ClassVar[int] = 20

    @staticmethod
    def amounts(cells: pd.Series) -> Array:
        return cells.dt.total_seconds().to_numpy(np.float64, na_value=np.nan) / 3600

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        if not is_text(cells):
            return cells.dtype.kind == "m"
        values = Distinct.of(some_filled(cells))
        written = values.keys.str.fullmatch(_WRITTEN).to_numpy(bool)
        return written.sum() >= 10 and values.mostly(written)  # fewer serve better as levels

    @classmethod
    def reason_to_leave_out(cls, cells: pd.Series) -> str | None:
        return None

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        if cells.dtype.kind == "m":
            return cells
        values = Distinct.of(cells)
        has_unit = values.keys.str.contains("[a-z:]")  # pandas takes a bare number for nanoseconds
        lengths = pd.to_timedelta(values.spellings.where(has_unit), errors="coerce")
        with table.naming_errors():
            wrong = lengths.isna().to_numpy() & values.present
            values.refuse_any(wrong, "is not a duration, such as 1:30:00 or 2 days.")
        return pd.Series(lengths.to_numpy()[values.codes], cells.index, name=cells.name)

    @classmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        return replace(super().learn(cells, None), codes=[], is_yes_no=False)

    def read_new(self, cells: pd.Series, table: Table, spelling: Spelling) -> pd.Series:
        return self.read(cells, table)

    def features(self) -> list[Feature]:
        return [Feature(f"{self.name} (hours)"), *super().features()[1:]]
