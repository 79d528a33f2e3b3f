"""The features that a fitted model needs, read from a user's table."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ldlkit import datasets
from ldlkit._support.names import listing
from ldlkit._support.types import Data
from ldlkit.datasets.matlab import read_matrices
from ldlkit.estimators.scoring import chosen_by_search
from ldlkit.tables.arguments import is_matrix_source
from ldlkit.tables.as_trained import read_as_trained
from ldlkit.tables.cells.kinds import Kind
from ldlkit.tables.cells.text import as_text, refuse_cell
from ldlkit.tables.encoders import CategoryEncoder, Encoder, NumberEncoder
from ldlkit.tables.formats import ReadOptions, Source, read_table
from ldlkit.tables.items import join_items
from ldlkit.tables.preparation import TablePreparation
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table, Tables


def encoders_of(model: Any) -> list[Encoder]:
    """How the model reads a table's columns; empty if it takes a plain matrix."""
    return preparation.encoders_ if (preparation := _preparation_of(model)) else []


def spelling_of(model: Any) -> Spelling:
    """What the model's training table showed."""
    return preparation.spelling() if (preparation := _preparation_of(model)) else Spelling()


def _preparation_of(model: Any) -> TablePreparation | None:
    model = chosen_by_search(model)
    first = model[0] if isinstance(model, Pipeline) else None
    return first if isinstance(first, TablePreparation) else None


def columns_of(model: Any) -> dict[str, Kind]:
    """The columns that the model needs, if it knows them by name."""
    plain: dict[str, Kind] = dict.fromkeys(getattr(model, "feature_names_in_", ()), "number")
    return {encoder.column: encoder.kind for encoder in encoders_of(model)} or plain


def read_features(
    model: Any,
    source: Source,
    keep: list[str],
    options: ReadOptions,
    item: str | None = None,
    join: Source | None = None,
) -> tuple[Data, pd.DataFrame, list[str]]:
    """The model's features, the kept columns, and notes."""
    needed = columns_of(model)
    if is_matrix_source(source):
        if keep or needed:
            raise ValueError(f"{source} has no named columns, such as {listing(keep or needed)}.")
        X = (
            read_matrices(str(source), "features")[0]
            if Path(str(source)).suffix
            else datasets.load(str(source)).X
        )
        return X, pd.DataFrame(index=range(X.shape[0])), []

    trained = spelling_of(model)
    options = replace(options, doubt_points=trained.decimal == ",")
    keys = [*keep, *filter(None, [item])]
    text = [*keys, *(name for name, kind in needed.items() if kind == "category")]
    tables = Tables([read_table(source, options, [*needed, *keys], text)])
    main = tables.parts[0]
    if join is not None:
        if not item:
            raise ValueError("--join needs --item, the column that names each item.")
        details = read_table(join, replace(options, sheet=None), [item], text)
        tables.parts.append(join_items(main, details, item, training=False))
    kept = {name: tables.holding(name)[name] for name in tables.find_all(keep)}
    by_position = not needed
    if by_position:
        needed = dict.fromkeys((name for name in tables.columns if name not in kept), "number")
        if len(needed) != model.n_features_in_:
            raise ValueError(
                f"{main.name}: The model takes {model.n_features_in_} unnamed features in order, "
                f"but there are {len(needed)} columns besides those kept."
            )
    if missing := [name for name in needed if name not in tables]:
        raise ValueError(
            f"{main.name}: It lacks columns that the model needs: {listing(missing)}. "
            f"It has {listing(tables.columns, 20)}."
        )
    if encoders := encoders_of(model):
        columns = read_as_trained(tables, encoders, trained)
    else:
        columns = {name: _numbers(tables.holding(name), name) for name in needed}
    X = tables.side_by_side(columns)
    if not encoders and (gaps := np.argwhere(X.isna().to_numpy())).size:
        with main.naming_errors():
            refuse_cell(
                X.iloc[:, gaps[0, 1]], gaps[0, 0], "is missing, and this model takes no gaps."
            )
    with main.naming_errors():
        notes = tables.notes + _unseen_levels(model, X) + _far_values(model, X)
    return (X.to_numpy() if by_position else X), tables.side_by_side(kept), notes


def _numbers(table: Table, name: str) -> pd.Series:
    return table.read_as(table[name], "number")


def _far_values(model: Any, X: pd.DataFrame) -> list[str]:
    notes = []
    for encoder in encoders_of(model):
        if encoder.kind == "number" and isinstance(encoder, NumberEncoder):
            values = X[encoder.column].to_numpy()
            far = values[encoder.far_outside(values)]
            learned = f"{encoder.low:g} to {encoder.high:g} in training"
            if (
                far.size
                and encoder.high <= 1
                and far.max() <= 100
                and far.min() > 0
                and 2 * far.size > np.count_nonzero(values > 0)
            ):
                raise ValueError(
                    f"Column {encoder.column!r} was {learned}, but here has {far[0]:g}. "
                    "If these are percentages, write them with %."
                )
            if far.size:
                notes.append(
                    f"{far.size:,} rows have a {encoder.column!r} far outside the {learned}."
                )
    return notes


def _unseen_levels(model: Any, X: pd.DataFrame) -> list[str]:
    notes = []
    for encoder in encoders_of(model):
        if isinstance(encoder, CategoryEncoder):
            unseen = X[encoder.column][encoder.positions(X[encoder.column]) < 0]
            if len(unseen):
                notes.append(
                    f"{len(unseen):,} of {len(X):,} rows have a {encoder.column!r} that was rare "
                    f"or unseen in training ({listing(as_text(unseen.drop_duplicates()), 3)})."
                )
    return notes
