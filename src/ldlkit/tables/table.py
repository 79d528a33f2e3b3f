from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from ldlkit._support.names import canonical, counted, listing, option, resolve
from ldlkit._support.types import Array, Data
from ldlkit.tables.cells.dates import as_dates
from ldlkit.tables.cells.numbers import as_numbers, limits_among
from ldlkit.tables.cells.text import AmbiguousError, as_typed
from ldlkit.tables.spelling import Spelling


@dataclass
class Table:
    """Cells under their header. A file's rows are indexed by the numbers a spreadsheet shows."""

    name: str
    frame: pd.DataFrame
    spelling: Spelling = field(default_factory=Spelling)
    """What the user named, or the file's first rows show."""
    presumed: Spelling = field(default_factory=lambda: Spelling(decimal="."))
    """What such a file holds as a rule, for a column that shows nothing else."""
    shown: set[Spelling] = field(default_factory=set)
    """What the columns read so far have shown."""
    short_rows: dict[int, tuple[int, int]] = field(default_factory=dict)
    """The rows that have too few cells, with how many they have and should have."""
    notes: list[str] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)
    """How many rows were dropped, for each reason."""
    folder: Path = field(default_factory=Path.cwd)
    """Where relative paths in its cells start: the file's folder, or else the current one."""

    @classmethod
    def of_frame(cls, frame: Data) -> Self:
        """A pandas or Polars frame, or an array, as it is."""
        if hasattr(frame, "to_pandas"):
            frame = frame.to_pandas(integer_object_nulls=True)  # floats would round long ids
        frame = pd.DataFrame(frame)
        if frame.empty:
            raise ValueError(f"The table is empty: its shape is {frame.shape}.")
        names = [as_typed(name).strip() or f"unnamed {i}" for i, name in enumerate(frame, 1)]
        frame.columns = names
        return cls("The table", frame)

    @property
    def decimal(self) -> str | None:
        return self.spelling.decimal

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.frame.columns:
            names.setdefault(canonical(name), []).append(name)
        return names

    def __contains__(self, name: object) -> bool:
        return canonical(name) in self._names

    def find(self, name: str) -> str:
        """The table's own spelling of a column's name."""
        matches = self._names.get(canonical(name), [])
        if len(matches) == 1:
            return matches[0]
        with self.naming_errors():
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

    def note_skipped(self, rows: pd.Index, what: str) -> None:
        if len(rows):
            self.skipped[what] = self.skipped.get(what, 0) + len(rows)
            self.notes += rows_note(rows, what)

    def numbers(self, cells: pd.Series, spelling: Spelling | None = None) -> pd.Series:
        """One of the columns as floats."""
        spelling = spelling or self.spelling.completed_by(self.presumed)
        with self.naming_errors():
            values, decimal = as_numbers(cells, spelling.decimal)
        self.shown.add(Spelling(decimal=decimal))
        if cells.dtype.kind not in "biuf" and len(limits := limits_among(cells)):
            note = (
                f"Read {counted(len(limits), 'cell')} such as {limits.iloc[0]!r} in {cells.name!r} "
                "as half the limit if below it, and as the limit if above."
            )
            self.notes += [note] * (note not in self.notes)
        return _with_values(cells, values)

    def dates(self, cells: pd.Series, spelling: Spelling | None = None) -> pd.Series:
        """One of the columns as times."""
        with self.naming_errors():
            values, day_first = as_dates(cells, (spelling or self.spelling).day_first)
        self.shown.add(Spelling(day_first=day_first))
        dates = _with_values(cells, values)
        if cells.dtype.kind in "iuf" and dates.count():
            first = int(dates.notna().argmax())
            self.notes.append(
                f"Read {cells.name!r} as a spreadsheet's serial numbers for dates "
                f"({as_typed(cells.iloc[first])} is {as_typed(dates.iloc[first])})."
            )
        return dates

    def assume_date_order(self, name: str, trained: Spelling) -> Spelling:
        """For dates that fit either order: that of the other columns, or else of training."""
        if trained.day_first is None:  # its columns may even have differed
            return Spelling()
        if any(each.day_first is not None for each in self.shown):
            return Spelling.agreed(self.shown)
        first, other = ("day", "--month-first") if trained.day_first else ("month", "--day-first")
        self.notes.append(
            f"Read {name!r} with the {first} first, as in training; "
            f"{option('day_first', not trained.day_first, flag=other)} changes that."
        )
        return trained

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            if str(error).startswith(f"{self.name}: "):
                raise
            kind = AmbiguousError if isinstance(error, AmbiguousError) else ValueError
            raise kind(f"{self.name}: {error}") from None


def _with_values(cells: pd.Series, values: Array) -> pd.Series:
    """Cells of the right type stay as they are: their values are a view that cannot be changed."""
    return cells if cells.dtype == values.dtype else pd.Series(values, cells.index, name=cells.name)


@dataclass
class Tables:
    """A table and those joined to it, row for row. A name means its first occurrence."""

    parts: list[Table]

    @property
    def notes(self) -> list[str]:
        return [note for part in self.parts for note in part.notes]

    @property
    def spelling(self) -> Spelling:
        """What the columns read so far, or else the files, agree on."""
        shown = {each for part in self.parts for each in part.shown}
        decimal = Spelling.agreed([part.spelling for part in self.parts]).decimal
        return Spelling.agreed(shown).completed_by(Spelling(decimal))

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(self.find(name) for part in self.parts for name in part.frame))

    def __contains__(self, name: object) -> bool:
        return any(name in part for part in self.parts)

    def holding(self, name: str) -> Table:
        """The table that has this column, or the first end of this range, or else the last one."""
        if len(self.parts) == 1:
            return self.parts[0]
        names = name, name.split("..")[0]
        return next((part for n in names for part in self.parts if n in part), self.parts[-1])

    def find(self, name: str) -> str:
        return self.holding(name).find(name)

    def find_all(self, names: Iterable[str]) -> list[str]:
        return [found for name in names for found in self.holding(name).find_all([name])]

    def side_by_side(self, columns: dict[str, pd.Series]) -> pd.DataFrame:
        """Columns of any of the tables as one frame, with the first table's row numbers."""
        rows = self.parts[0].frame.index
        if len(self.parts) > 1:
            columns = {name: column.set_axis(rows) for name, column in columns.items()}
        return pd.DataFrame(columns, rows, copy=False)


def rows_note(rows: pd.Index, what: str, noun: str = "row") -> list[str]:
    """A note that counts the rows and names the first few; none if there are none."""
    if rows.empty:
        return []
    shown = ", ".join(map(str, rows[:5])) + (", ..." if len(rows) > 5 else "")
    return [f"Skipped {counted(len(rows), noun)} {what} ({noun} {shown})."]
