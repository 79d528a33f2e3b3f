from dataclasses import dataclass
from typing import NamedTuple, Protocol

import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.table import Table


class NoVotesError(ValueError):
    pass


class SingleVotes(NamedTuple):
    """Who gave each vote. The arrays hold positions: in D's rows, its columns, and the names."""

    rows: Array
    labels: Array
    raters: Array
    rater_names: list[str]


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
    are_counts: bool = False
    """Whether D counts votes."""
    single: SingleVotes | None = None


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
