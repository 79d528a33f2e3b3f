from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from ldlkit._support.names import canonical, listing, resolve
from ldlkit.tables.cells.dates import as_dates
from ldlkit.tables.cells.kinds import Kind
from ldlkit.tables.cells.numbers import as_numbers


@dataclass
class Table:
    """Cells under their header. A file's rows are indexed by the numbers a spreadsheet shows."""

    name: str
    frame: pd.DataFrame
    decimal: str | None = "."
    """The mark in numbers that could be read either way; None if the file gives no clue."""
    day_first: bool | None = None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.frame.columns:
            names.setdefault(canonical(name), []).append(name)
        return names

    def __contains__(self, name: str) -> bool:
        return canonical(name) in self._names

    def find(self, name: str) -> str:
        """The table's own spelling of a column's name."""
        with self.naming_errors():
            matches = self._names.get(canonical(name))
            if not matches:
                return resolve(name, self.frame.columns, "column")
            exact = [match for match in matches if match == name] or matches
            if len(exact) > 1:
                raise ValueError(f"Several columns are named {listing(exact)}. Rename all but one.")
            return exact[0]

    def find_all(self, names: Iterable[str]) -> list[str]:
        """As `find`, but ``a..b`` stands for the columns from a to b."""
        found: list[str] = []
        for name in names:
            if ".." in name and name not in self:
                columns = list(self.frame.columns)
                first, last = sorted(columns.index(self.find(end)) for end in name.split("..", 1))
                found += columns[first : last + 1]
            else:
                found.append(self.find(name))
        return found

    def __getitem__(self, name: str) -> pd.Series:
        return self.frame[self.find(name)]

    def read_as(self, name: str, kind: Kind) -> pd.Series:
        """A column as floats, as times or as categories."""
        column = self[name]
        if kind == "category":
            return column
        with self.naming_errors():
            if kind == "number":
                return pd.Series(
                    as_numbers(column, self.decimal), column.index, name=column.name, copy=False
                )
            return pd.Series(
                as_dates(column, self.day_first), column.index, name=column.name, copy=False
            )

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            if str(error).startswith(f"{self.name}: "):
                raise
            raise ValueError(f"{self.name}: {error}") from None


@dataclass
class Tables:
    """A table and those joined to it, row for row. A name means its first occurrence."""

    parts: list[Table]

    @property
    def notes(self) -> list[str]:
        return self.parts[0].notes

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.find(name) for part in self.parts for name in part.frame))

    def __contains__(self, name: str) -> bool:
        return any(name in part for part in self.parts)

    def holding(self, name: str) -> Table:
        """The table that has this column, or the first end of this range, or else the last one."""
        names = name, name.split("..")[0]
        return next((part for n in names for part in self.parts if n in part), self.parts[-1])

    def find(self, name: str) -> str:
        return self.holding(name).find(name)

    def find_all(self, names: Iterable[str]) -> list[str]:
        return [found for name in names for found in self.holding(name).find_all([name])]


def rows_note(rows: pd.Index, what: str, noun: str = "row") -> list[str]:
    """A note that counts the rows and names the first few; none if there are none."""
    if rows.empty:
        return []
    shown = ", ".join(map(str, rows[:5])) + (", ..." if len(rows) > 5 else "")
    return [f"Skipped {len(rows):,} {noun}{'s' * (len(rows) > 1)} {what} ({noun} {shown})."]
