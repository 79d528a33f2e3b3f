"""The features that a fitted model needs, read from a user's table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from ldlkit import datasets
from ldlkit._support.names import listing
from ldlkit._support.types import Data
from ldlkit.datasets.matlab import read_matrices
from ldlkit.estimators.scoring import chosen_by_search, final_step
from ldlkit.tables.arguments import Names, as_names, column_names, is_matrix_source, with_range_ends
from ldlkit.tables.by_label import TableRoles, check_offers
from ldlkit.tables.columns import Column
from ldlkit.tables.formats import ReadOptions, Source
from ldlkit.tables.formats.parts import Part
from ldlkit.tables.items import distinct_lines
from ldlkit.tables.new_rows import (
    check_parts,
    notes_or_refusal,
    open_tables,
    read_plain,
    read_prepared,
)
from ldlkit.tables.preparation import TablePreparation
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table, Tables


def encoders_of(model: Any) -> list[Column]:
    """How the model reads a table's columns; empty if it takes a plain matrix."""
    return preparation.columns_ if (preparation := _preparation_of(model)) else []


def spelling_of(model: Any) -> Spelling:
    """What the model's training table showed."""
    return preparation.spelling() if (preparation := _preparation_of(model)) else Spelling()


def roles_of(model: Any) -> TableRoles:
    roles = preparation.roles if (preparation := _preparation_of(model)) else None
    return TableRoles(**vars(roles)) if roles else TableRoles()


def _preparation_of(model: Any) -> TablePreparation | None:
    model = chosen_by_search(model)
    first = model[0] if isinstance(model, Pipeline) else None
    return first if isinstance(first, TablePreparation) else None


def columns_of(model: Any) -> dict[str, str]:
    """The columns that the model needs, with their kinds, if it knows them by name."""
    plain = dict.fromkeys(getattr(model, "feature_names_in_", ()), "number")
    return {column.name: column.kind for column in encoders_of(model)} or plain


def options_as_trained(model: Any) -> dict[str, Any]:
    """For `read_dataset`, so that a table gives the model's features in their roles."""
    roles = roles_of(model)
    settled = (each for each in encoders_of(model) if each.needs_text or each.name in roles.columns)
    kinds = {column.name: column.kind for column in settled}
    return {"features": list(columns_of(model)), "kinds": kinds, "role_columns": roles}


def read_features(
    model: Any,
    source: Source,
    keep: Names,
    options: ReadOptions,
    item: str | None = None,
    join: Source | None = None,
    further: Sequence[str] = (),
) -> tuple[Data, pd.DataFrame, list[str], Tables]:
    """The model's features, the kept columns, notes, and the tables of the same rows.

    Any `further` columns that those have stay as typed, and are no unnamed features.
    """
    needed = columns_of(model)
    if is_matrix_source(source):
        if keep or needed:
            raise ValueError(
                f"{source} has no named columns, such as {listing(as_names(keep) or needed)}."
            )
        X = (
            read_matrices(str(source), "features")[0]
            if Path(str(source)).suffix
            else datasets.load(str(source)).X
        )
        kept = pd.DataFrame(index=range(X.shape[0]))
        return X, kept, [], Tables([Table(str(source), kept)])

    preparation, columns = _preparation_of(model), encoders_of(model)
    options = replace(options, doubt_points=spelling_of(model).decimal == ",")
    roles = roles_of(model)
    if roles.spreading and roles.spreading.item:
        item = item or roles.spreading.item
        keep = keep or [item]
        roles = replace(roles, spreading=replace(roles.spreading, item=item))
    text = [*with_range_ends(keep), *as_names(item), *further]
    text += [column.name for column in columns if column.needs_text]
    tables = open_tables(source, options, needed, text, item, join, roles.spreading)
    main = tables.parts[0]
    names = tables.find_all(column_names(keep, tables))
    kept = tables.side_by_side({name: tables.holding(name)[name] for name in names})
    if preparation:
        X = read_prepared(tables, preparation)
        refuse_odd_offers(model, X, main, item)
    else:
        others = [*names, *(tables.find(name) for name in further if name in tables)]
        X = read_plain(tables, list(needed) or _unnamed_features(model, tables, others))
    if item and join is None:  # a table with a line for each vote
        distinct = distinct_lines(main[item], X, kept)
        X, kept, main.frame = X[distinct], kept[distinct], main.frame[distinct]
    notes = notes_or_refusal(X, columns, main.name, is_whole=not isinstance(source, Part))
    return X if needed else X.to_numpy(), kept, tables.notes + notes, tables


def refuse_odd_offers(model: Any, X: pd.DataFrame, table: Table, item: str | None = None) -> None:
    if (roles := roles_of(model)).columns:
        check_offers(X, list(map(str, final_step(model).label_names_)), roles, table, item)


def _unnamed_features(model: Any, tables: Tables, kept: list[str]) -> list[str]:
    others = [name for name in tables.columns if name not in kept]
    if len(others) != model.n_features_in_:
        raise ValueError(
            f"{tables.parts[0].name}: The model takes {model.n_features_in_} unnamed features in "
            f"order, but there are {len(others)} columns besides those kept."
        )
    return others


def refuse_unlike_training(model: Any, parts: list[Part], options: ReadOptions) -> None:
    """What `read_features` refuses of a whole file, for one that it will get in parts."""
    if preparation := _preparation_of(model):
        doubt_points = preparation.spelling().decimal == ","
        check_parts(parts, replace(options, doubt_points=doubt_points), preparation)
