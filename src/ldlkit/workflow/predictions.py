"""From a fitted model and a user's table to a table of predictions."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.arrays import row_blocks
from ldlkit._support.files import PathLike
from ldlkit._support.names import listing, option
from ldlkit._support.types import Array, Data
from ldlkit.estimators.scoring import final_step, predict_distribution
from ldlkit.tables.arguments import Names, as_names, column_names, with_range_ends
from ldlkit.tables.as_trained import known_rows
from ldlkit.tables.formats import ReadOptions, Source
from ldlkit.tables.formats.parts import parts_of
from ldlkit.tables.preparation import MAX_DENSE_FLAGS
from ldlkit.tables.probing import probe
from ldlkit.workflow.conformal import Conformal
from ldlkit.workflow.intervals import conformal_of
from ldlkit.workflow.model_inputs import (
    columns_of,
    encoders_of,
    read_features,
    refuse_unlike_training,
    spelling_of,
)

_BLOCK_CELLS = 2**22
_NOT_FOR_READING = {"coverage", "vote_share", "item", "join"}


def predict_table(
    model: Any,
    source: Source,
    keep: Names = (),
    *,
    coverage: float | None = None,
    vote_share: float | None = None,
    item: str | None = None,
    join: Source | None = None,
    **reading: Any,
) -> pd.DataFrame:
    """One row for each row of `source`: the `keep` columns as typed, the shares, `top_label`.

    `coverage` adds each label's interval (`_low`, `_high`) and a `label_set`, which holds the top
    label or else `vote_share` of the votes. `item`, `join` and the options for `reading` a file
    (`sheet`, `decimal`, `day_first`, `encoding`, `missing`, `header_rows`) are those of
    `read_dataset`. With `item` and no `join`, lines that repeat an item give one row.
    Notes are in the result's ``attrs["notes"]``.
    """
    X, kept, notes = read_features(
        model, source, keep or as_names(item), _read_options(reading), item, join
    )
    with known_rows():  # what is odd about them is in the notes
        shares = _shares(model, X)
    labels = final_step(model).label_names_
    predicted = pd.DataFrame(shares, kept.index, [str(label) for label in labels], copy=False)
    top = pd.Series(pd.Index(labels).take(shares.argmax(axis=1)), kept.index, name="top_label")
    parts = [kept, predicted, top]
    if coverage is not None:
        conformal = conformal_of(model)
        parts += _uncertainty(conformal, predicted, coverage, vote_share)
        if coverage > conformal.highest_coverage:
            notes.append(
                f"The held-out rows allow a coverage of {conformal.highest_coverage:.1%} at most."
            )
    elif vote_share is not None:
        raise ValueError(f"{option('vote_share')} needs {option('coverage')}.")
    result = pd.concat(parts, axis=1)
    if len(clash := result.columns[result.columns.duplicated()]):
        raise ValueError(f"The output would have two columns named {listing(clash)}.")
    result.attrs["notes"] = notes
    return result


def predict_parts(
    model: Any, source: PathLike, keep: Names = (), **options: Any
) -> Iterator[pd.DataFrame]:
    """`predict_table` for one part of a large file or folder after another, for `write_table`."""
    expected = [*columns_of(model), *with_range_ends(keep)]
    reading = _read_options({name: options[name] for name in options.keys() - _NOT_FOR_READING})
    parts = parts_of(source, expected, reading)
    if spelling_of(model).day_first is not None and options.get("day_first") is None:
        # A part that shows no order must follow the rest of its file, before it follows training.
        options["day_first"] = probe(parts, reading, expected).spelling.day_first
        reading = replace(reading, day_first=options["day_first"])
    refuse_unlike_training(model, parts, reading)
    for part in parts:
        yield predict_table(model, part, keep, **options)


def _read_options(given: dict[str, Any]) -> ReadOptions:
    given = given | {"missing": tuple(column_names(given.get("missing")))}
    return ReadOptions(**given)


def _shares(model: Any, X: Data) -> Array:
    """A table's rows are prepared a block at a time, since their flags take far more memory."""
    if not (width := sum(len(encoder.features()) for encoder in encoders_of(model))):
        return np.asarray(predict_distribution(model, X))
    blocks = row_blocks(len(X), min(width, X.shape[1] + MAX_DENSE_FLAGS), _BLOCK_CELLS)
    return np.concatenate([predict_distribution(model, X.iloc[rows]) for rows in blocks])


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
