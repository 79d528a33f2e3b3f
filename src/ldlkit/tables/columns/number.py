import re
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ldlkit._support.names import option
from ldlkit._support.types import Array, Matrix
from ldlkit.tables.cells.dates import holds_dates
from ldlkit.tables.cells.numbers import holds_numbers
from ldlkit.tables.cells.serials import evidence_of_serials, may_have_been_serials, to_serials
from ldlkit.tables.columns.base import Column, Feature, Remark, column_kind
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table

_IDENTIFIER = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|fips|geoid)$|^(?:index|row|key|unnamed.*)$)|[a-z]I[dD]$"
)


@column_kind(
    "number",
    median="median",
    flags_gaps="flags_blanks",
    is_yes_no="is_yes_no",
    low="low",
    high="high",
)
@dataclass(frozen=True)
class NumberColumn(Column):
    """The number, or the median in a blank; and a flag for blanks if training had any."""

    precedence: ClassVar[int] = 10

    median: float
    flags_blanks: bool
    is_yes_no: bool
    low: float
    high: float

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        return holds_numbers(cells)

    @classmethod
    def reason_to_leave_out(cls, cells: pd.Series) -> str | None:
        return "identifier" if _IDENTIFIER.search(str(cells.name).strip()) else None

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        return table.numbers(cells)

    @classmethod
    def training_notes(cls, cells: pd.Series, *, guessed: bool) -> list[str]:
        if guessed and evidence_of_serials(cells) != "none":
            return [
                f"Read {cells.name!r} as plain numbers. If they are a spreadsheet's serial "
                "numbers, format them as dates there."
            ]
        return []

    @classmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        known = cells.dropna().to_numpy()
        low, median, high = (
            float(of(known)) if known.size else 0 for of in (np.min, np.median, np.max)
        )
        is_yes_no = bool(((known == 0) | (known == 1)).all())
        return cls(str(cells.name), median, known.size < cells.size, is_yes_no, low, high)

    def read_new(self, cells: pd.Series, table: Table, spelling: Spelling) -> pd.Series:
        if not self._takes_as_serials(cells):
            return table.numbers(cells, spelling)
        dates = table.dates(cells, spelling)
        table.notes.append(f"Read the dates in {cells.name!r} as serial numbers, as in training.")
        return pd.Series(to_serials(dates.to_numpy()), cells.index, name=cells.name)

    def _takes_as_serials(self, cells: pd.Series) -> bool:
        return may_have_been_serials(self.name, self.low, self.high) and holds_dates(cells)

    def assumed_spelling(self, cells: pd.Series, table: Table, trained: Spelling) -> Spelling:
        if self._takes_as_serials(cells):
            return table.assume_date_order(self.name, trained)
        shown = Spelling.agreed(table.shown)
        if shown.decimal or not trained.decimal or not self._suits(cells, table, trained.decimal):
            return shown
        if trained.decimal != table.presumed.decimal:
            table.notes.append(
                f"Read {self.name!r} with {trained.decimal!r} as the decimal mark, as in "
                f"training; {option('decimal')} changes that."
            )
        return trained

    def _suits(self, cells: pd.Series, table: Table, decimal: str) -> bool:
        """Whether this mark gives numbers of the training's size as often as the other does."""
        low = self.low / 10 if self.low > 0 else self.low * 10
        high = self.high * 10 if self.high > 0 else self.high / 10

        def n_fitting(mark: str) -> int:
            return int(table.numbers(cells, Spelling(mark)).between(low, high).sum())

        return n_fitting(decimal) >= n_fitting("," if decimal == "." else ".")

    def remarks(self, cells: pd.Series) -> list[Remark]:
        values, margin = cells.to_numpy(), 5 * (self.high - self.low) or np.inf
        far = values[(values < self.low - margin) | (values > self.high + margin)]
        if not far.size:
            return []
        learned = f"{self.low:g} to {self.high:g} in training"
        are_most = 2 * far.size > np.count_nonzero(values > 0)
        if are_most and self.high <= 1 and far.min() > 0 and far.max() <= 100:
            text = (
                f"Column {self.name!r} was {learned}, but here has {far[0]:g}. "
                "If these are percentages, write them with %."
            )
            return [Remark(text, "unusable")]
        return [Remark(f"{far.size:,} rows have a {self.name!r} far outside the {learned}.")]

    def features(self) -> list[Feature]:
        number = Feature(self.name, "flag" if self.is_yes_no else "amount")
        return [number] + [Feature(f"{self.name} is blank", "flag")] * self.flags_blanks

    def encode(self, cells: pd.Series) -> Matrix:
        blank = np.isnan(values := cells.to_numpy())
        return np.array([np.where(blank, self.median, values)] + [blank] * self.flags_blanks).T
