"""Columns for each label that a table does not have, but shows by its lines or its blanks.

Where an item has several lines for a label, their previous results are added up, and their other
values averaged.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ldlkit._support.arrays import MAX_CELLS
from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.tables.by_label.patterns import Family
from ldlkit.tables.cells.text import Distinct
from ldlkit.tables.columns import kind_named
from ldlkit.tables.items import item_numbers
from ldlkit.tables.layouts.answers import read_answers
from ldlkit.tables.limits import check_size
from ldlkit.tables.table import Table
from ldlkit.tables.table_options import TableOptions

ON_OFFER = "on offer"

_OF_SEVERAL_LINES = {"available": "max", "per-label": "mean", "previous": "sum"}


@storable(
    "spreading",
    labels="labels",
    columns="columns",
    absent_is_unavailable="absent_is_unavailable",
    item="item",
    vote="vote",
)
@dataclass(frozen=True)
class Spreading:
    """Makes "price (bus)" of the column "price" in the lines for the label "bus"."""

    labels: list[str]
    columns: dict[str, str]
    """The columns of the lines that are spread, with their roles."""
    absent_is_unavailable: bool
    item: str | None
    vote: str | None
    """None for a table with a column for each label, whose blanks are the absent labels."""

    @classmethod
    def of(cls, options: TableOptions, labels: Sequence[str], vote: str) -> Self | None:
        if options.role_columns is not None:
            return options.role_columns.spreading
        if not (columns := options.spread_columns) and options.absent == "zero":
            return None
        item, long_vote = (options.item, vote) if options.count else (None, None)
        return cls(list(labels), columns, options.absent == "unavailable", item, long_vote)

    @property
    def sources(self) -> list[str]:
        """The columns that a table needs for this."""
        return [self.item, self.vote, *self.columns] if self.item and self.vote else self.labels

    @property
    def adds_flags(self) -> bool:
        return self.absent_is_unavailable and "available" not in self.columns.values()

    @property
    def names(self) -> list[str]:
        """The columns that it makes."""
        spread = [*self.columns, *[ON_OFFER] * self.adds_flags]
        return [name for column in spread for name in self.family(column).values()]

    def family(self, column: str) -> Family:
        return {label: f"{column} ({label})" for label in self.labels}

    def added_to(self, rows: Table, lines: Table) -> Table:
        """`rows` has each item of the `lines` once, in their order."""
        with lines.naming_errors():
            check_size(len(rows.frame) * len(self.names), MAX_CELLS, "pairs of item and label")
            made = pd.DataFrame(np.hstack(self._grids(lines)), rows.frame.index, self.names)
        others = rows.frame.drop(columns=[rows.find(name) for name in made if name in rows])
        return replace(rows, frame=pd.concat([others, made], axis=1))

    def _grids(self, lines: Table) -> list[Array]:
        if not (self.item and self.vote):
            cells = [Distinct.of(lines[label]) for label in self.labels]
            return [np.column_stack([each.present[each.codes] for each in cells]).astype(float)]
        items, n_labels = item_numbers(lines, self.item), len(self.labels)
        codes = read_answers([lines[self.vote]], self.labels, ()).codes
        places = (items * n_labels + codes)[codes >= 0]

        def grid(values: Array, role: str) -> Array:
            if_absent = float(not self.absent_is_unavailable) if role == "available" else np.nan
            known = pd.Series(values).groupby(places).agg(_OF_SEVERAL_LINES[role])
            every = known.reindex(range((items.max() + 1) * n_labels), fill_value=if_absent)
            return every.to_numpy(float).reshape(-1, n_labels)

        grids = [
            grid(kind_named(role).read(lines[name][codes >= 0], lines).to_numpy(), role)
            for name, role in self.columns.items()
        ]
        return [*grids, grid(np.ones(len(places)), "available")] if self.adds_flags else grids
