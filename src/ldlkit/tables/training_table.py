"""From a table's cells to its labels, its features and the rest of a `Dataset`."""

from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd
from sklearn.base import clone

from ldlkit._support.names import listing
from ldlkit.datasets import Dataset
from ldlkit.tables.by_label import check_offers
from ldlkit.tables.cells.text import as_text
from ldlkit.tables.features import ChosenFeatures, Role
from ldlkit.tables.formats import Source
from ldlkit.tables.layouts import Votes, choose_layout
from ldlkit.tables.layouts.counts import are_whole
from ldlkit.tables.new_rows import notes_or_refusal, read_prepared
from ldlkit.tables.roles import assign_roles, groups_of, weights_of
from ldlkit.tables.table import Table, Tables
from ldlkit.tables.table_options import KIND_OPTIONS, TableOptions
from ldlkit.tables.times import NAMED_TIMES, in_order_of_time, times_of
from ldlkit.tables.vote_reading import read_votes, with_joined
from ldlkit.training.roles import RoleColumns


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
        layout, joined = choose_layout(lines, options), options.read_joined()
        votes = read_votes(layout, lines, joined, options)
        tables = with_joined(votes.table, joined, options)
        features, roles = assign_roles(lines, tables, votes.layout.columns, votes.D, options)
        return cls(options, lines, votes, joined, tables, features, roles)

    def options_for_more_rows(self) -> TableOptions:
        """These options, with the features and their kinds as they were found here."""
        kinds = self.features.preparation.kinds or {}
        settled: dict[str, Any] = dict.fromkeys(["drop", *KIND_OPTIONS], ())
        settled["role_columns"] = self.features.preparation.roles
        return replace(self.options, features=list(kinds), kinds=kinds, **settled)

    def dataset(self, name: str) -> Dataset:
        """With any test rows, which are read now if they have a file of their own."""
        if not self.features.X.shape[1]:
            problem = f"{self.lines.name}: No column is left to be a feature."
            raise ValueError(" ".join([problem, *self.tables.notes]))
        data = self._with_test_rows(self.own_rows(name))
        with self.lines.naming_errors():
            return in_order_of_time(data, data.preparation.roles.time)

    def _with_test_rows(self, data: Dataset) -> Dataset:
        if split := self.options.split:
            table = self.tables.holding(split)
            with table.naming_errors():
                return data.with_split(table[split].array)
        if self.options.test is None:
            return data
        test = self._test_rows(self.options.test)
        notes = [f"Test rows: {note}" for note in test.notes if note not in data.notes]
        return replace(data.with_test(test), notes=data.notes + notes)

    def own_rows(self, name: str) -> Dataset:
        return self._dataset(name, self.features.X, self.votes, self.tables)

    def _test_rows(self, source: Source) -> Dataset:
        """They have this table's labels, and are read as a model of it reads new rows."""
        preparation = clone(self.features.preparation).fit(self.features.X)
        options = replace(
            self.options_for_more_rows(), sheet=None, doubt_points=preparation.decimal_ == ","
        )
        lines = options.read(source)
        lines.presumed = preparation.spelling().completed_by(lines.presumed)
        votes = read_votes(self.votes.layout, lines, self.joined, options)
        votes = replace(votes, are_counts=self.votes.are_counts and are_whole(votes.D))
        if self.votes.are_counts and not votes.are_counts:
            lines.notes.append("They are not counts, so no row's number of votes is used.")
        tables = with_joined(votes.table, self.joined, options)
        if missing := [name for name in self.features.X if name not in tables]:
            raise ValueError(f"{lines.name}: It lacks the features {listing(missing)}.")
        X = read_prepared(tables, preparation)
        lines.notes += notes_or_refusal(X, preparation.columns_, lines.name, is_whole=True)
        return self._dataset("test", X, votes, tables)

    def _dataset(self, name: str, X: pd.DataFrame, votes: Votes, tables: Tables) -> Dataset:
        D, options, preparation = votes.D, self.options, self.features.preparation
        roles = preparation.roles or RoleColumns()
        check_offers(X, list(D), roles, votes.table, options.item, D)
        weights, groups = weights_of(tables, options, D), groups_of(tables, options.group)
        if options.item:
            D.index = pd.Index(as_text(votes.table[options.item]))
        X.index = D.index
        return Dataset(
            name,
            X,
            D,
            weights,
            groups,
            tables.notes,
            group_column=tables.find(options.group) if options.group else None,
            is_ordered=votes.is_ordered if options.ordered is None else options.ordered,
            votes=D.to_numpy(float).sum(axis=1) if votes.are_counts else None,
            weigh_votes=not options.weight,
            times=times_of(X[roles.time]) if roles.time else None,
            is_forward=(preparation.kinds or {}).get(roles.time or "") in NAMED_TIMES,
            preparation=preparation,
        )
