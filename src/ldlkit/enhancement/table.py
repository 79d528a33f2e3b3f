"""From a user's table of yes/no labels to a table of shares."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.names import listing, option
from ldlkit.datasets import Dataset
from ldlkit.enhancement.base import Enhancer
from ldlkit.enhancement.by_name import enhance
from ldlkit.tables.arguments import Names, column_names, is_matrix_source
from ldlkit.tables.dataset_reading import name_of_source, read_matrices
from ldlkit.tables.formats import Source
from ldlkit.tables.table_options import TableOptions
from ldlkit.tables.training_table import TrainingTable


def enhance_table(
    source: Source,
    labels: Names = (),
    method: str | Enhancer = "lp",
    *,
    keep: Names = (),
    **options: Any,
) -> pd.DataFrame:
    """One row for each row of `source`: the `keep` columns as typed, then the shares.

    A row without any yes gets blanks. The `options` are those of `read_dataset`; with a line for
    each tag of an item, the result has one row for each item. Notes are in its ``attrs["notes"]``.
    """
    given, kept = TableOptions(labels=labels, **options), None
    if given.split or given.test is not None:
        raise ValueError("Enhancement is given every row's labels, so it has no test rows.")
    if is_matrix_source(source):
        if keep:
            raise ValueError(
                f"{source} has no named columns, such as {listing(column_names(keep))}."
            )
        data = read_matrices(source, given)
    else:
        data, kept = _read(source, given, keep)
    _check_yes_no(data)

    shares = np.asarray(enhance(data.X, data.D, method))
    result = pd.DataFrame(shares, data.row_names, data.label_names)
    if kept is not None:
        if clash := set(kept.columns) & set(result.columns):
            raise ValueError(f"The output would have two columns named {listing(sorted(clash))}.")
        result = pd.concat([kept, result.reindex(kept.index)], axis=1)
    result.attrs["notes"] = data.notes
    return result


def _read(source: Source, options: TableOptions, keep: Names) -> tuple[Dataset, pd.DataFrame]:
    """The rows that have a yes; and the kept columns of all rows, under the same row names."""
    lines = options.read(source, keep)
    if not lines.frame.index.is_unique:
        lines.frame = lines.frame.reset_index(drop=True)
    cells = lines.frame
    table = TrainingTable.of(lines, options)
    names = lines.find_all(column_names(keep or list(filter(None, [options.item])), lines))
    rows = table.votes.table.frame.index
    data = table.dataset(name_of_source(source))
    kept = cells.loc[rows, names] if options.vote and options.item else cells[names]
    return replace(data, X=data.X.set_axis(rows), D=data.D.set_axis(rows)), kept


def _check_yes_no(data: Dataset) -> None:
    values = np.asarray(data.D)
    if (wrong := (values != 0) & (values != 1)).any():
        row, column = np.argwhere(wrong)[0]
        recovery = option("evaluate_recovery", flag="--evaluate").rstrip("=")
        raise ValueError(
            f"{data.name}: Row {data.row_names[row]} has {values[row, column]:g} under "
            f"{data.label_names[column]!r}, but a label must be yes or no (1 or 0). To test a "
            f"method on known shares, use {recovery}."
        )
