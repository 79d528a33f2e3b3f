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
from ldlkit.tables.as_trained import read_as_trained, remarks_on
from ldlkit.tables.cells.text import refuse_cell
from ldlkit.tables.columns import Column
from ldlkit.tables.formats import ReadOptions, Source, read_table
from ldlkit.tables.items import join_items
from ldlkit.tables.preparation import TablePreparation
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table, Tables


def encoders_of(model: Any) -> list[Column]:
    """How the model reads a table's columns; empty if it takes a plain matrix."""
    return preparation.columns_ if (preparation := _preparation_of(model)) else []


def spelling_of(model: Any) -> Spelling:
    """What the model's training table showed."""
    return preparation.spelling() if (preparation := _preparation_of(model)) else Spelling()


def _preparation_of(model: Any) -> TablePreparation | None:
    model = chosen_by_search(model)
    first = model[0] if isinstance(model, Pipeline) else None
    return first if isinstance(first, TablePreparation) else None


def columns_of(model: Any) -> dict[str, str]:
    """The columns that the model needs, with their kinds, if it knows them by name."""
    plain = dict.fromkeys(getattr(model, "feature_names_in_", ()), "number")
    return {column.name: column.kind for column in encoders_of(model)} or plain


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
    text = [*keys, *(column.name for column in encoders_of(model) if column.needs_text)]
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
    remarks = remarks_on(columns, encoders)
    if unusable := [remark.text for remark in remarks if remark.gravity == "unusable"]:
        raise ValueError(f"{main.name}: {unusable[0]}")
    notes = tables.notes + [remark.text for remark in remarks]
    return (X.to_numpy() if by_position else X), tables.side_by_side(kept), notes


def _numbers(table: Table, name: str) -> pd.Series:
    return table.numbers(table[name])
