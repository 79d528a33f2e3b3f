"""Tables with several lines for an item: from lines to items, and joining the items' own table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ldlkit._support.names import listing
from ldlkit._support.types import Array
from ldlkit.tables.cells.text import Distinct, as_text, refuse_cell, without_point
from ldlkit.tables.table import Table, rows_note


def item_numbers(table: Table, item: str) -> Array:
    """Each line's item, counted in the order of first appearance."""
    with table.naming_errors():
        return pd.factorize(_item_keys(table[item], required=True))[0]


def one_row_per_item(table: Table, item: str, items: Array) -> tuple[Table, list[str]]:
    """Each item's first line, and the columns left out for varying within an item."""
    first = np.unique(items, return_index=True)[1]
    first_of_item = first[items]
    others = (name for name in table.frame if name != table.find(item))
    varying = [name for name in others if _varies(table[name], first_of_item)]
    return replace(table, frame=table.frame.iloc[first].drop(columns=varying)), varying


def distinct_lines(items: pd.Series, *frames: pd.DataFrame) -> Array:
    """Which lines differ from all earlier ones of their item, in any column of the frames."""
    keys = _item_keys(items, required=False)
    codes = [_codes(column) for frame in frames for _, column in frame.items()]
    lines = pd.DataFrame(dict(enumerate([keys, *codes])))
    return ~lines.duplicated().to_numpy() | (keys == "")


def join_items(table: Table, details: Table, item: str, *, training: bool) -> Table:
    """The rows of `details` that describe the rows of `table`, in its order."""
    with details.naming_errors():
        details.frame = details.frame.drop_duplicates()
        known = _item_keys(details[item], required=False)
        details.frame, known = details.frame[known != ""], pd.Index(known[known != ""])
        if known.has_duplicates:
            refuse_cell(details[item], known.duplicated().argmax(), "has another row above it.")
    with table.naming_errors():
        rows = known.get_indexer(_item_keys(table[item], required=False))
        if (rows < 0).mean() > 0.5:
            refuse_cell(
                table[item], rows.argmin(), f"is not in {details.name}, nor are most items."
            )
    if len(lost := table[item][rows < 0]):
        table.notes.append(
            f"{details.name} has no row for {len(lost):,} items ({listing(lost, 3)}); "
            "their features from it count as missing."
        )
    if training:
        table.notes += rows_note(
            pd.Index(details[item].drop(details.frame.index[rows[rows >= 0]])),
            "with no votes",
            "item",
        )
    matched = details.frame.reset_index(drop=True).reindex(rows)
    return replace(
        details, frame=matched.set_axis(np.where(rows < 0, 0, details.frame.index[rows]))
    )


def _item_keys(column: pd.Series, *, required: bool) -> Array:
    """Identifiers keep their letter case, which in generated ones tells items apart."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    keys = without_point(as_text(pd.Series(values)).str.strip(), "").to_numpy(object)
    if required and (blank := (keys == "")[codes]).any():
        refuse_cell(column, blank.argmax(), "is blank, so the vote belongs to no item.")
    return keys[codes]


def _varies(column: pd.Series, first_of_item: Array) -> bool:
    codes = _codes(column)
    return bool((codes != codes[first_of_item]).any())


def _codes(column: pd.Series) -> Array:
    """Equal for equal cells. Another letter case makes no difference."""
    codes, values = pd.factorize(as_text(column) if column.dtype == object else column)
    if column.dtype.kind != "O":
        return codes
    return np.append(Distinct.of(pd.Series(values)).categories()[0], -1)[codes]
