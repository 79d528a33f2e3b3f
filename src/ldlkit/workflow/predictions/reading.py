"""A user's table as a `Question` needs it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ldlkit._support.names import listing, option, resolve
from ldlkit._support.types import Array, Data
from ldlkit.tables.arguments import as_names, column_names, with_range_ends
from ldlkit.tables.as_trained import known_rows, read_as_trained
from ldlkit.tables.cells.text import Distinct, refuse_cell
from ldlkit.tables.columns.category import CategoryColumn
from ldlkit.tables.formats import ReadOptions, Source
from ldlkit.tables.new_rows import notes_or_refusal
from ldlkit.tables.table import Table, Tables
from ldlkit.workflow.intervals import with_votes
from ldlkit.workflow.model_inputs import (
    columns_of,
    encoders_of,
    read_features,
    refuse_odd_offers,
    spelling_of,
)
from ldlkit.workflow.predictions.question import Question
from ldlkit.workflow.uncertainty.predicting import predicted_rows
from ldlkit.workflow.uncertainty.rows import Rows


@dataclass(frozen=True)
class NewRows:
    shown: pd.DataFrame
    """The columns to keep, or to total by."""
    weights: Array
    scenarios: list[Rows]
    """The rows as they are, and with any changes."""
    notes: list[str]

    @classmethod
    def read(cls, model: Any, source: Source, question: Question, options: ReadOptions) -> Self:
        uncertainty, by = question.uncertainty(model), question.by
        votes: Data = question.votes
        group = uncertainty.group_column if uncertainty and by else None
        weight, keep = question.weight, question.keep or as_names(question.item)
        named = [name for name in (weight, votes) if isinstance(name, str)]
        X, shown, notes, tables = read_features(
            model,
            source,
            keep,
            options,
            question.item,
            question.join,
            further=[*with_range_ends(by), *as_names(group), *named],
        )
        if isinstance(votes, str):
            is_number = votes not in tables and not np.isnan(pd.to_numeric(votes, errors="coerce"))
            votes = float(votes) if is_number else _numbers(tables, votes, least=1)
        weights = _numbers(tables, weight, least=0) if weight else np.ones(len(shown))

        def predicted(X: Data) -> Rows:
            with known_rows():  # what is odd about them is in the notes
                rows = predicted_rows(model, X, uncertainty.sketch if uncertainty else None)
            if group and group in tables:
                rows = replace(rows, groups=as_keys(tables.holding(group)[group]))
            return with_votes(rows, votes)

        scenarios = [predicted(X)]
        if question.set:
            changed, remarks = _changed(model, X, question.set, options)
            scenarios, notes = [*scenarios, predicted(changed)], notes + remarks
        if by:
            is_all = by == "all" and by not in tables
            names = [] if is_all else tables.find_all(column_names(by, tables))
            shown = tables.side_by_side({name: tables.holding(name)[name] for name in names})
        return cls(shown, weights, scenarios, notes)

    def joined(self, *others: Self) -> Self:
        parts = self, *others
        return type(self)(
            pd.concat([each.shown for each in parts]),
            np.concatenate([each.weights for each in parts]),
            [Rows.joined(*rows) for rows in zip(*(each.scenarios for each in parts), strict=True)],
            list(dict.fromkeys(note for each in parts for note in each.notes)),
        )


def as_keys(cells: pd.Series) -> Array:
    """The same for cells that differ only in letter case or stray spaces."""
    values = Distinct.of(cells, missing=[""])
    return values.keys.to_numpy(object)[values.codes]


def _numbers(tables: Tables, name: str, least: int) -> Array:
    table = tables.holding(name)
    numbers = table.numbers(column := table[name]).to_numpy()
    if (wrong := ~(numbers >= least)).any():
        with table.naming_errors():
            refuse_cell(column, wrong.argmax(), f"must be a number of at least {least}.")
    return numbers


def _changed(
    model: Any, X: Data, changes: Mapping[str, Any], options: ReadOptions
) -> tuple[pd.DataFrame, list[str]]:
    """X with these values in all rows, and notes on those that training did not know."""
    if not (needed := columns_of(model)):
        raise ValueError(f"{option('set')} needs a model that knows its features by name.")
    values = {resolve(name, needed, "feature"): [value] for name, value in changes.items()}
    table = Table(option("set"), pd.DataFrame(values, X.index[:1]))
    table.spelling = replace(table.spelling, decimal=options.decimal, day_first=options.day_first)
    if columns := [column for column in encoders_of(model) if column.name in values]:
        cells = read_as_trained(Tables([table]), columns, spelling_of(model))
    else:
        cells = {name: table.numbers(table[name]) for name in values}
    for column in columns:
        if isinstance(column, CategoryColumn) and column.remarks(cells[column.name]):
            value, known = values[column.name][0], listing(column.levels, 20)
            raise ValueError(
                f"{table.name}: The model knows no {column.name} {value!r}, only {known}."
            )
    notes = notes_or_refusal(cells, columns, table.name, is_whole=True)
    repeated = {name: each.repeat(len(X)).set_axis(X.index) for name, each in cells.items()}
    X = X.assign(**repeated)
    refuse_odd_offers(model, X, Table(table.name, X))
    return X, [f"{table.name}: {note}" for note in table.notes + notes]
