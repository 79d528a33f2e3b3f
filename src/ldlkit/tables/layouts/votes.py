from dataclasses import dataclass
from typing import Protocol

import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.table import Table


class NoVotesError(ValueError):
    pass


@dataclass(frozen=True)
class Votes:
    """What every layout comes to."""

    table: Table
    """The table, with one row for each row of D, and no column that varies within an item."""
    D: pd.DataFrame
    """A column of counts or shares for each label."""
    layout: "Layout"
    """Reads the same labels, in the same way, from another table."""
    is_ordered: bool = False


class Layout(Protocol):
    @property
    def columns(self) -> list[str]:
        """The columns that hold the votes."""

    @property
    def description(self) -> str: ...

    def read(self, table: Table) -> Votes:
        """Rows without any votes are dropped from the table."""


def keep_rows(table: Table, kept: Array, otherwise: str = "with no votes") -> None:
    if not kept.any():
        raise NoVotesError(f"{table.name}: No row has any votes.")
    if not kept.all():
        table.note_skipped(table.frame.index[~kept], otherwise)
        table.frame = table.frame[kept]
