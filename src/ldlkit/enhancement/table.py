"""From a user's table of yes/no labels to a table of shares."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.names import listing
from ldlkit.datasets import Dataset
from ldlkit.enhancement.base import Enhancer
from ldlkit.enhancement.catalogue import enhance
from ldlkit.tables import read_dataset
from ldlkit.tables.arguments import as_names, is_matrix_source, with_range_ends
from ldlkit.tables.formats import ReadOptions, Source, read_table


def enhance_table(
    source: Source,
    labels: Sequence[str] | str = (),
    method: str | Enhancer = "lp",
    *,
    keep: Sequence[str] | str = (),
    sheet: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    **columns: Any,
) -> pd.DataFrame:
    """One row for each row of `source`: the `keep` columns as typed, then the shares.

    A row without any yes gets blanks. `columns` may be the `features`, `drop`, `categorical` and
    `blank_as_zero` of `read_dataset`. Notes are in the result's ``attrs["notes"]``.
    """
    keep, kept = as_names(keep), None
    if not is_matrix_source(source):
        ends = with_range_ends([*as_names(labels)])
        table = read_table(source, ReadOptions(sheet, decimal, day_first), [*ends, *keep], keep)
        kept = table.frame[table.find_all(keep)]
        if isinstance(source, str) and source == "-":  # it cannot be read a second time
            source, decimal = table.frame, table.decimal
    elif keep:
        raise ValueError(f"{source} has no named columns, such as {listing(keep)}.")
    data = read_dataset(
        source, labels, sheet=sheet, decimal=decimal, day_first=day_first, **columns
    )
    _check_yes_no(data)

    result = pd.DataFrame(np.asarray(enhance(data.X, data.D, method)), data.row_names)
    result.columns = data.label_names
    if kept is not None:
        if clash := set(kept.columns) & set(result.columns):
            raise ValueError(f"The output would have two columns named {listing(sorted(clash))}.")
        result = pd.concat([kept, result.reindex(kept.index)], axis=1)
    result.attrs["notes"] = data.notes
    return result


def _check_yes_no(data: Dataset) -> None:
    values = np.asarray(data.D)
    if (wrong := (values != 0) & (values != 1)).any():
        row, column = np.argwhere(wrong)[0]
        raise ValueError(
            f"{data.name}: Row {data.row_names[row]} has {values[row, column]:g} under "
            f"{data.label_names[column]!r}, but a label must be yes or no (1 or 0). To test a "
            "method on known shares, pass --evaluate."
        )
