"""From a fitted model and a user's table to a table of predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ldlkit import datasets
from ldlkit._support.files import PathLike
from ldlkit._support.names import listing
from ldlkit._support.types import Data
from ldlkit.conformal import Conformal
from ldlkit.datasets.matlab import read_matrices
from ldlkit.estimators.scoring import chosen_by_search, final_step, predict_distribution
from ldlkit.estimators.uncertainty import conformal_of
from ldlkit.tables.cells.kinds import Kind
from ldlkit.tables.cells.text import as_text, refuse_cell
from ldlkit.tables.encoders import CategoryEncoder, Encoder, NumberEncoder
from ldlkit.tables.formats import ReadOptions, Source, read_table
from ldlkit.tables.formats.parts import parts_of
from ldlkit.tables.items import join_items
from ldlkit.tables.preparation import TablePreparation
from ldlkit.tables.table import Tables
from ldlkit.tables.training_table import as_names, is_matrix_source


def predict_table(
    model: Any,
    source: Source,
    keep: Sequence[str] | str = (),
    *,
    coverage: float | None = None,
    vote_share: float | None = None,
    item: str | None = None,
    join: Source | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> pd.DataFrame:
    """One row for each row of `source`: the `keep` columns as typed, the shares, `top_label`.

    `coverage` adds each label's interval (`_low`, `_high`) and a `label_set`, which holds the top
    label or else `vote_share` of the votes. The other parameters are those of `read_dataset`.
    Notes are in the result's ``attrs["notes"]``.
    """
    options = ReadOptions(sheet, decimal, day_first)
    X, kept, notes = read_features(
        model, source, as_names(keep) or as_names(item or ()), options, item, join
    )
    shares = np.asarray(predict_distribution(model, X))
    labels = final_step(model).label_names_
    predicted = pd.DataFrame(shares, kept.index, [str(label) for label in labels])
    top = pd.Series(labels[shares.argmax(axis=1)], kept.index, name="top_label")
    parts = [kept, predicted, top]
    if coverage is not None:
        conformal = conformal_of(model)
        parts += _uncertainty(conformal, predicted, coverage, vote_share)
        if coverage > conformal.highest_coverage:
            notes.append(
                f"The held-out rows allow a coverage of {conformal.highest_coverage:.1%} at most."
            )
    elif vote_share is not None:
        raise ValueError("--vote-share needs --coverage.")
    result = pd.concat(parts, axis=1)
    if len(clash := result.columns[result.columns.duplicated()]):
        raise ValueError(f"The output would have two columns named {listing(clash)}.")
    result.attrs["notes"] = notes
    return result


def predict_parts(
    model: Any, source: PathLike, keep: Sequence[str] | str = (), **options: Any
) -> Iterator[pd.DataFrame]:
    """`predict_table` for one part of a large file or folder after another, for `write_table`."""
    for part in parts_of(source, [*columns_of(model), *as_names(keep)]):
        yield predict_table(model, part, keep, **options)


def _uncertainty(
    conformal: Conformal, predicted: pd.DataFrame, coverage: float, vote_share: float | None
) -> list[Any]:
    P, labels = predicted.to_numpy(), predicted.columns
    sets = conformal.label_sets(P, coverage, vote_share)
    distinct, which = np.unique(sets, axis=0, return_inverse=True)
    names = np.array(["|".join(labels[members]) for members in distinct], dtype=object)
    ends = np.stack(conformal.intervals(P, coverage), axis=2).reshape(len(P), -1)
    columns = [f"{label}_{end}" for label in labels for end in ("low", "high")]
    return [
        pd.Series(names[which], predicted.index, name="label_set"),
        pd.DataFrame(ends, predicted.index, columns),
    ]


def encoders_of(model: Any) -> list[Encoder]:
    """How the model reads a table's columns; empty if it takes a plain matrix."""
    model = chosen_by_search(model)
    first = model[0] if isinstance(model, Pipeline) else None
    return first.encoders_ if isinstance(first, TablePreparation) else []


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

    keys = [*keep, *filter(None, [item])]
    text = [*keys, *(name for name, kind in needed.items() if kind == "category")]
    tables = Tables([read_table(source, options, [*needed, *keys], text)])
    main = tables.parts[0]
    if join is not None:
        if not item:
            raise ValueError("--join needs --item, the column that names each item.")
        details = read_table(join, replace(options, sheet=None), [item], text)
        tables.parts.append(join_items(main, details, item, training=False))
    kept = {name: tables.holding(name)[name].array for name in tables.find_all(keep)}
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
    columns = {
        name: tables.holding(name).read_as(name, kind).array for name, kind in needed.items()
    }
    X = pd.DataFrame(columns, main.frame.index, copy=False)
    if not encoders_of(model) and (gaps := np.argwhere(X.isna().to_numpy())).size:
        with main.naming_errors():
            refuse_cell(
                X.iloc[:, gaps[0, 1]], gaps[0, 0], "is missing, and this model takes no gaps."
            )
    with main.naming_errors():
        notes = tables.notes + _unseen_levels(model, X) + _far_values(model, X)
    return (X.to_numpy() if by_position else X), pd.DataFrame(kept, main.frame.index), notes


def position_of(row: str, kept: pd.DataFrame) -> int:
    """Where a row stands, given its value in the first kept column, or else its number."""
    names = as_text(kept.iloc[:, 0] if kept.shape[1] else kept.index.to_series()).str.strip()
    if not (matches := np.flatnonzero(names == row.strip())).size:
        raise ValueError(
            f"There is no row {row}. They run from {names.iloc[0]} to {names.iloc[-1]}."
        )
    return int(matches[0])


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
                    f"or unseen in training ({listing(as_text(unseen).unique(), 3)})."
                )
    return notes
