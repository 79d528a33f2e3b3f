from dataclasses import dataclass
from typing import ClassVar

import pandas as pd

from ldlkit.tables.cells.numbers import holds_numbers, is_percent
from ldlkit.tables.cells.samples import is_text, some_filled
from ldlkit.tables.columns.base import column_kind
from ldlkit.tables.columns.number import NumberColumn
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table


@column_kind("percent")
@dataclass(frozen=True)
class PercentColumn(NumberColumn):
    """Numbers that were written with %, as fractions."""

    precedence: ClassVar[int] = 20

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        return is_text(cells) and is_percent(some_filled(cells)) and holds_numbers(cells)

    def read_new(self, cells: pd.Series, table: Table, spelling: Spelling) -> pd.Series:
        numbers = table.numbers(cells, spelling)
        are_too_large = 2 * (numbers.abs() > 2 * max(-self.low, self.high)).sum() > numbers.count()
        fit_as_percent = self.n_plausible(numbers / 100, 2) > self.n_plausible(numbers, 2)
        if are_too_large and fit_as_percent and not is_percent(cells):
            table.notes.append(f"Read {self.name!r} as percentages, as in training.")
            return numbers / 100
        return numbers
