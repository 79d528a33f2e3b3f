"""How a table is read, before anything is fitted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.names import counted
from ldlkit.datasets import Dataset
from ldlkit.tables.arguments import Names, is_matrix_source
from ldlkit.tables.cells.text import as_typed
from ldlkit.tables.dataset_reading import name_of_source, read_matrices
from ldlkit.tables.features import Role
from ldlkit.tables.formats import Source
from ldlkit.tables.layouts.choice import how_to_name_labels
from ldlkit.tables.roles import FEATURE_ROLES, assign_roles
from ldlkit.tables.table import Table
from ldlkit.tables.table_options import TableOptions
from ldlkit.tables.training_table import TrainingTable
from ldlkit.tables.vote_reading import with_joined


@dataclass(frozen=True, repr=False)
class Inspection:
    """What `inspect` found. Print it for all of this at once."""

    name: str
    rows: pd.Series
    """How many rows below the header are "used", and how many are skipped for each reason."""
    labels: pd.DataFrame
    """In their order, with their `mean share`, the `rows won`, and their `votes` if counted."""
    columns: pd.DataFrame
    """Each column's `role`, and the `reason` for it."""
    facts: list[str]
    """The layout, the order of the labels, the votes per row and the test rows, in words."""
    notes: list[str]

    @property
    def features(self) -> list[str]:
        return self.columns.index[self.columns["role"].isin(FEATURE_ROLES)].tolist()

    @property
    def summary(self) -> list[str]:
        parts = "; ".join(f"{count:,} {what}" for what, count in self.rows.items())
        return [f"{self.name} has {counted(sum(self.rows), 'row')}: {parts}.", *self.facts]

    def __repr__(self) -> str:
        labels = self.labels.to_string(float_format="{:.1%}".format, index_names=False)
        width = self.columns.map(len).max()
        flush_left = {name: f"{{:<{width[name]}}}".format for name in self.columns}
        columns = self.columns.to_string(formatters=flush_left, justify="left", index_names=False)
        parts = "\n".join(self.summary), labels * (not self.labels.empty), columns
        return "\n\n".join(filter(None, [*parts, "\n".join(self.notes)]))


def inspect(source: Source, labels: Names = (), **options: Any) -> Inspection:
    """Show how `read_dataset` reads a table, given the same arguments.

    Without labels, it shows the rows and what each column could be.

    Examples
    --------
    >>> table = pd.DataFrame({"id": [7, 3], "age": [30, 50], "yes": [3, 1], "no": [1, 1]})
    >>> inspect(table, ["yes", "no"]).columns["role"].tolist()
    ['left out', 'feature', 'label', 'label']
    """
    given = TableOptions(labels=labels, **options)
    if is_matrix_source(source):
        data = read_matrices(source, given)
        roles = {f"{data.X.shape[1]:,} unnamed": Role("feature", "number")}
        rows = pd.Series({"used": len(data)})
        return Inspection(data.name, rows, _labels(data), _columns(roles), _facts(data), data.notes)
    name, lines = name_of_source(source), given.read(source)
    if not (given.labels or given.vote):
        tables = with_joined(lines, given.read_joined(), given)
        _, roles = assign_roles(lines, tables, [], None, given)
        advice = [f"No labels are named. {how_to_name_labels()}"]
        return Inspection(name, _rows(lines), pd.DataFrame(), _columns(roles), advice, tables.notes)
    table = TrainingTable.of(lines, given)
    data = table.dataset(name) if table.features.X.shape[1] else table.own_rows(name)
    n_items = len(table.votes.D)
    items = f", for {counted(n_items, 'item')}" if n_items < len(lines.frame) else ""
    facts = [f"Layout: {table.votes.layout.description}{items}.", *_facts(data)]
    return Inspection(name, _rows(lines), _labels(data), _columns(table.roles), facts, data.notes)


def _rows(lines: Table) -> pd.Series:
    skipped = {f"skipped as rows {what}": count for what, count in lines.skipped.items()}
    return pd.Series({"used": len(lines.frame)} | skipped, name="rows")


def _columns(roles: dict[str, Role]) -> pd.DataFrame:
    return pd.DataFrame(roles.values(), pd.Index(roles, name="column"), Role._fields)


def _labels(data: Dataset) -> pd.DataFrame:
    target = data.target
    winners = np.nan_to_num(target.shares).argmax(axis=1)
    columns = {"mean share": target.mean, "rows won": np.bincount(winners, None, target.shape[1])}
    if data.votes is not None:
        columns["votes"] = np.asarray(data.D).sum(axis=0).round().astype(np.int64)
    return pd.DataFrame(columns, pd.Index(data.label_names, name="label"))


def _facts(data: Dataset) -> list[str]:
    order = "form a scale, in this order" if data.is_ordered else "are unordered"
    facts = [f"The {len(data.label_names):,} labels {order}."]
    if (votes := data.votes) is None:
        facts.append("They are not counts, so the number of votes per row is unknown.")
    elif votes.min() == votes.max():
        facts.append(f"Votes per row: {votes[0]:,.0f}.")
    else:
        low, middle, high = np.quantile(votes, [0, 0.5, 1])
        facts.append(f"Votes per row: {low:,.0f} to {high:,.0f}, with a median of {middle:,.0f}.")
    if data.times is not None:
        roles = data.preparation.roles
        first, last = map(as_typed, data.X[roles.time].agg(["min", "max"]))
        of_each = f", with a series for each {roles.series!r}" if roles.series else ""
        splits = "Splits go forward in time." if data.is_forward else "Splits are shuffled."
        facts.append(f"The time is {roles.time!r}, from {first} to {last}{of_each}. {splits}")
    if data.is_test is not None:
        n_test = int(data.is_test.sum())
        facts.append(
            f"{counted(len(data) - n_test, 'row')} are for training and {n_test:,} to test."
        )
    return facts
