"""The user's own codes for a missing value."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd

from ldlkit._support.names import canonical, listing
from ldlkit.tables.table import Table


def blank_codes(table: Table, codes: Collection[str]) -> None:
    """Make each cell that holds one of the codes blank, and note where there were any."""
    if not codes:
        return
    keys = set(map(_key, codes))
    frame, found = table.frame.copy(deep=False), []
    for place, (name, column) in enumerate(table.frame.items()):
        if column.dtype == object:
            column = column.map(lambda cell: _without_codes(cell, keys))
            frame.isetitem(place, column)
        if (coded := _coded(column, keys)).any():
            frame.isetitem(place, _blanked(column, coded))
            found.append(name)
    table.frame = frame
    if found:
        table.notes.append(f"Counted {listing(codes)} as missing in {listing(found)}.")


def _key(cell: object) -> float | str:
    """The same for -1, "-1.0" and "-1,0", and for a word in any letter case."""
    text = canonical(cell).replace("\u2212", "-")
    with suppress(ValueError):
        thousands = len(text.partition(",")[2]) == 3
        return float(text.replace(",", "" if thousands else "."))
    return text


def _without_codes(cell: object, keys: set[float | str]) -> object:
    return [vote for vote in cell if _key(vote) not in keys] if isinstance(cell, list) else cell


def _coded(column: pd.Series, keys: set[float | str]) -> np.ndarray:
    if column.dtype.kind in "iuf":
        numbers = np.array([key for key in keys if isinstance(key, float)])
        exact = numbers.astype(np.float32) if column.dtype == np.float32 else numbers
        return column.isin(exact).to_numpy(bool)
    places, values = pd.factorize(column.astype(str) if column.dtype == object else column)
    return np.array([*(_key(value) in keys for value in values), False])[places]


def _blanked(column: pd.Series, coded: np.ndarray) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_categories(column[coded].unique().tolist())
    if column.dtype.kind in "iu" and column.abs().max() > 2**53:  # a float would lose digits
        column = column.convert_dtypes()
    return column.mask(coded).infer_objects()
