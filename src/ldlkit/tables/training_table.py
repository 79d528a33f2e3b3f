"""From a table's cells to its labels, its features and the rest of a `Dataset`."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from ldlkit.datasets import Dataset
from ldlkit.tables.cells.text import as_text
from ldlkit.tables.features import ChosenFeatures, Role
from ldlkit.tables.items import join_items
from ldlkit.tables.layouts import Layout, Votes, choose_layout
from ldlkit.tables.roles import assign_roles, groups_of, weights_of
from ldlkit.tables.table import Table, Tables
from ldlkit.tables.table_options import TableOptions


@dataclass(frozen=True)
class TrainingTable:
    options: TableOptions
    lines: Table
    """The rows of the file that are used."""
    votes: Votes
    joined: Table | None
    """The items' own table, whole."""
    tables: Tables
    """With a row for each item."""
    features: ChosenFeatures
    roles: dict[str, Role]

    @classmethod
    def of(cls, lines: Table, options: TableOptions) -> Self:
        return cls._of(lines, options, choose_layout(lines, options), options.read_joined())

    @classmethod
    def _of(cls, lines: Table, options: TableOptions, layout: Layout, joined: Table | None) -> Self:
        votes = layout.read(lines)
        tables = with_joined(votes.table, joined, options)
        features, roles = assign_roles(lines, tables, layout.columns, votes.D, options)
        return cls(options, lines, votes, joined, tables, features, roles)

    @property
    def layout(self) -> Layout:
        return self.votes.layout

    def options_for_more_rows(self) -> TableOptions:
        """These options, with the features and their kinds as they were found here."""
        kinds = self.features.preparation.kinds or {}
        self._require_features()
        return replace(self.options, features=list(kinds), kinds=kinds, categorical=(), drop=())

    def dataset(self, name: str) -> Dataset:
        """With any test rows, which are read now if they have a file of their own."""
        self._require_features()
        data = self.own_rows(name)
        if split := self.options.split:
            table = self.tables.holding(split)
            with table.naming_errors():
                return data.with_split(table[split].array)
        if (test := self.test_table()) is None:
            return data
        tested = test.own_rows("test")
        notes = [f"{test.lines.name}: {note}" for note in tested.notes if note not in data.notes]
        return replace(data.with_test(tested), notes=data.notes + notes)

    def own_rows(self, name: str) -> Dataset:
        X, D, tables, options = self.features.X, self.votes.D, self.tables, self.options
        weights, groups = weights_of(tables, options, D), groups_of(tables, options.group)
        rows = pd.Index(as_text(self.votes.table[options.item])) if options.item else D.index
        X.index = D.index = rows
        known = {"is_ordered": self.votes.is_ordered, "preparation": self.features.preparation}
        return Dataset(name, X, D, weights, groups, tables.notes, **known)

    def test_table(self) -> Self | None:
        """Read with this table's labels, features and kinds."""
        if self.options.test is None:
            return None
        options = replace(self.options_for_more_rows(), sheet=None)
        lines = options.read(self.options.test)
        lines.spelling = lines.spelling.completed_by(self.tables.spelling)
        return self._of(lines, options, self.layout, self.joined)

    def _require_features(self) -> None:
        if not self.features.X.shape[1]:
            problem = f"{self.lines.name}: No column is left to be a feature."
            raise ValueError(" ".join([problem, *self.tables.notes]))


def with_joined(table: Table, joined: Table | None, options: TableOptions) -> Tables:
    if joined is None or options.item is None:
        return Tables([table])
    details = replace(joined, notes=list(joined.notes))
    # With a test file, the items that one table lacks may be in the other.
    return Tables([table, join_items(table, details, options.item, training=options.test is None)])
