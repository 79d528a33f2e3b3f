from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ldlkit._support.names import option
from ldlkit._support.types import Array, Matrix
from ldlkit.tables.cells.codes import are_too_long, is_identifier, recurring_codes
from ldlkit.tables.cells.dates import holds_dates
from ldlkit.tables.cells.extent import Extent, Fences, may_have_wild
from ldlkit.tables.cells.numbers import as_numbers, holds_numbers, is_percent
from ldlkit.tables.cells.serials import evidence_of_serials, may_have_been_serials, to_serials
from ldlkit.tables.cells.text import refuse_cell
from ldlkit.tables.columns.base import Column, Feature, column_kind, level_flags
from ldlkit.tables.remarks import Remark, on_amounts, on_blanks, on_other_than_yes_no, on_wild_cells
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table


@column_kind(
    "number",
    low="low",
    median="median",
    high="high",
    fences="fences",
    flags_gaps="flags_blanks",
    is_yes_no="is_yes_no",
    codes="codes",
)
@dataclass(frozen=True)
class NumberColumn(Column):
    """The number, or the median in a blank; and a flag for blanks if training had any.

    Numbers that behave as codes also get a level each.
    """

    precedence: ClassVar[int] = 10

    low: float
    median: float
    high: float
    fences: Fences | None = None
    flags_blanks: bool = False
    is_yes_no: bool = False
    codes: list[float] = field(default_factory=list)

    @property
    def extent(self) -> Extent:
        return Extent(self.low, self.median, self.high, self.fences)

    @staticmethod
    def amounts(cells: pd.Series) -> Array:
        """The cells as floats, once they are read."""
        return cells.to_numpy()

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        return holds_numbers(cells) and not are_too_long(cells)

    @classmethod
    def reason_to_leave_out(cls, cells: pd.Series) -> str | None:
        return "identifier" if is_identifier(cells) else None

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        return table.numbers(cells)

    @classmethod
    def training_notes(cls, cells: pd.Series, *, guessed: bool) -> list[str]:
        values = cls.amounts(cells)
        notes = on_wild_cells(cells, values, Extent.of(values)) if may_have_wild(values) else []
        if guessed and cells.dtype.kind == "f" and evidence_of_serials(cells) != "none":
            notes.append(
                f"Read {cells.name!r} as plain numbers. If they are a spreadsheet's serial "
                "numbers, format them as dates there."
            )
        return notes

    @classmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        extent = Extent.of(values := cls.amounts(cells))
        tamed = extent.tamed(values)
        return cls(
            str(cells.name),
            *extent,
            flags_blanks=extent.needs_flag(values),
            is_yes_no=bool(((tamed == 0) | (tamed == 1) | np.isnan(tamed)).all()),
            codes=recurring_codes(values, shares),
        )

    def read_new(self, cells: pd.Series, table: Table, spelling: Spelling) -> pd.Series:
        if self._takes_as_serials(cells):
            serials = to_serials(table.dates(cells, spelling).to_numpy())
            table.notes.append(
                f"Read the dates in {self.name!r} as serial numbers, as in training."
            )
            return pd.Series(serials, cells.index, name=cells.name)
        numbers = table.numbers(cells, spelling)
        if is_percent(cells) and self._had_percentages(cells, numbers, table):
            table.notes.append(f"Read {self.name!r} without its %, as in training.")
            return (100 * numbers).round(12)
        return numbers

    def _takes_as_serials(self, cells: pd.Series) -> bool:
        return may_have_been_serials(self.name, self.low, self.high) and holds_dates(cells)

    def _had_percentages(self, cells: pd.Series, fractions: pd.Series, table: Table) -> bool:
        """Whether 80% was written as 80 in training, and not as 0.8."""
        as_fractions, as_percent = (
            2 * self.n_plausible(scale * fractions, 3) > fractions.count() for scale in (1, 100)
        )
        if as_fractions != as_percent:
            return as_percent
        if self.high > 1.5 and self.high < 10 and abs(self.median) < 1.5:
            with table.naming_errors():
                problem = "has a %, which training had not. Write it as it was there."
                refuse_cell(cells, int(fractions.notna().argmax()), problem)
        return self.high > 1.5

    def n_plausible(self, numbers: Array | pd.Series, factor: float) -> int:
        """How many lie within a factor of the training's range."""
        low = self.low / factor if self.low > 0 else self.low * factor
        high = self.high * factor if self.high > 0 else self.high / factor
        return int(((numbers >= low) & (numbers <= high)).sum())

    def assumed_spelling(self, cells: pd.Series, table: Table, trained: Spelling) -> Spelling:
        if self._takes_as_serials(cells):
            return table.assume_date_order(self.name, trained)
        shown = Spelling.agreed(table.shown)
        if shown.decimal or not trained.decimal:
            return shown
        fitting = {mark: self.n_plausible(as_numbers(cells, mark)[0], 10) for mark in ".,"}
        if fitting[trained.decimal] < max(fitting.values()):
            return shown
        if trained.decimal != table.presumed.decimal:
            table.notes.append(
                f"Read {self.name!r} with {trained.decimal!r} as the decimal mark, as in "
                f"training; {option('decimal')} changes that."
            )
        return trained

    def remarks(self, cells: pd.Series) -> list[Remark]:
        values = self.amounts(cells)
        remarks = on_amounts(cells, values, self.extent)
        if self.is_yes_no and self.extent.width and not remarks:
            remarks = on_other_than_yes_no(cells, values)
        if self.codes:  # a new code may be of any size
            remarks = [Remark(remark.text, "doubtful") for remark in remarks]
        return on_blanks(self.name, np.isnan(values), in_training=self.flags_blanks) + remarks

    def features(self) -> list[Feature]:
        number = Feature(self.name, "flag" if self.is_yes_no else "amount")
        blank = [Feature(f"{self.name} is blank", "flag")] * self.flags_blanks
        return [number, *blank, *(Feature(f"{self.name} = {c:.0f}", "level") for c in self.codes)]

    def encode(self, cells: pd.Series) -> Matrix:
        values = self.amounts(cells)
        blank = np.isnan(tamed := self.extent.tamed(values))
        dense = np.array([np.where(blank, self.median, tamed)] + [blank] * self.flags_blanks).T
        if not self.codes:
            return dense
        levels = level_flags(pd.Index(self.codes).get_indexer(values), len(self.codes))
        return sparse.hstack([sparse.csr_array(dense), levels], format="csr")
