"""All items of a table, with or without votes."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from ldlkit._support.names import listing
from ldlkit._support.types import Array, Data
from ldlkit.datasets import Dataset
from ldlkit.tables.arguments import Names, column_names, with_range_ends
from ldlkit.tables.cells.text import as_text
from ldlkit.tables.dataset_reading import name_of_source
from ldlkit.tables.formats import Source
from ldlkit.tables.items import item_numbers, join_items
from ldlkit.tables.layouts.counts import are_counts
from ldlkit.tables.layouts.votes import SingleVotes
from ldlkit.tables.new_rows import read_prepared
from ldlkit.tables.table import Table, Tables
from ldlkit.tables.table_options import TableOptions
from ldlkit.tables.training_table import TrainingTable
from ldlkit.training.roles import RoleColumns


@dataclass(frozen=True)
class Items:
    """Those with votes come first."""

    voted: Dataset
    X: Data
    kept: pd.DataFrame
    """The columns to copy into the output."""
    order: Array
    """That of the table, followed by the items that only the joined table has."""
    single: SingleVotes | None = None

    @classmethod
    def of_dataset(cls, data: Dataset) -> Self:
        if data.votes is None and are_counts(D := pd.DataFrame(data.D), data.label_names):
            data = replace(data, votes=D.sum(axis=1).to_numpy())
        return cls(data, data.X, pd.DataFrame(index=data.row_names), np.arange(len(data)))

    @classmethod
    def read(cls, source: Source, options: TableOptions, keep: Names) -> Self:
        lines = options.read(source, keep)
        if not lines.frame.index.is_unique:
            lines.frame = lines.frame.reset_index(drop=True)
        all_lines = lines.frame
        table = TrainingTable.of(lines, options)
        data = table.own_rows(name_of_source(source))
        every, X = _with_unvoted(table, all_lines), data.X
        places = all_lines.index.get_indexer(every.frame.index)
        if len(every.frame) > len(data):
            X = _all_features(_with_details(every, table.joined, options), data)
            untrue = rf"Skipped \S+ ({'row|item' if places.min() < 0 else 'row'})s? with no "
            data = replace(data, notes=[note for note in data.notes if not re.match(untrue, note)])
        order = np.argsort(np.where(places < 0, len(all_lines), places), kind="stable")
        return cls(data, X, _kept(every, lines, keep, options), order, table.votes.single)

    @property
    def counts(self) -> Array | None:
        """Of the items with votes; None if only their shares are known."""
        votes = self.voted.target.votes
        return None if votes is None else (self.voted.shares * votes[:, None]).round(6)


def _with_unvoted(table: TrainingTable, all_lines: pd.DataFrame) -> Table:
    """A row for each item with votes, and then for each without, if it can be predicted."""
    voted, item = replace(table.votes.table, notes=[]), table.options.item
    roles = table.features.preparation.roles or RoleColumns()
    roles = roles if table.options.time else replace(roles, time=None, series=None)
    never_blank = [name for name in roles.columns if name in voted]
    if any(name not in all_lines for name in never_blank):  # they are made from the votes' lines
        return voted
    others = [all_lines.drop(table.lines.frame.index)] * (len(all_lines) > len(table.lines.frame))
    if item and table.joined and not never_blank:
        listed = table.joined[item].to_frame(voted.find(item))
        others.append(listed.set_axis(-1 - np.arange(len(listed))))
    if not others:
        return voted
    if item:
        others = [rows[as_text(rows[voted.find(item)]).str.strip() != ""] for rows in others]
    frame = pd.concat([voted.frame, *filter(len, others)])[voted.frame.columns]
    if item:
        is_repeat = pd.Index(item_numbers(replace(voted, frame=frame), item)).duplicated()
        frame = frame[~is_repeat | (np.arange(len(frame)) < len(voted.frame))]
    return replace(voted, frame=frame)


def _with_details(items: Table, joined: Table | None, options: TableOptions) -> Tables:
    if joined is None or options.item is None:
        return Tables([items])
    return Tables([items, join_items(items, joined, options.item, training=False)])


def _all_features(tables: Tables, voted: Dataset) -> pd.DataFrame:
    """The items without votes are read as a model of the others reads new rows."""
    if not voted.X.shape[1]:
        return pd.DataFrame(index=tables.parts[0].frame.index)
    unvoted = Tables([replace(part, frame=part.frame.iloc[len(voted) :]) for part in tables.parts])
    return pd.concat([voted.X, read_prepared(unvoted, clone(voted.preparation).fit(voted.X))])


def _kept(items: Table, lines: Table, keep: Names, options: TableOptions) -> pd.DataFrame:
    as_typed = replace(options, categorical=with_range_ends(keep)).read_joined() if keep else None
    tables = _with_details(items, as_typed, options)
    names = column_names(keep or options.item, tables)
    if varying := [name for name in names if name in lines and name not in tables]:
        raise ValueError(f"{listing(varying)} varies within an item, so it cannot be kept.")
    names = tables.find_all(names)
    return tables.side_by_side({name: tables.holding(name)[name] for name in names})
