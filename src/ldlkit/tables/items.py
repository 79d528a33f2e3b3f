"""Tables with one row per vote: from votes to items, and joining the items' own table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ldlkit._support.arrays import MAX_CELLS
from ldlkit._support.names import listing
from ldlkit._support.types import Array
from ldlkit.tables.cells.text import Distinct, as_text, refuse_cell, without_point
from ldlkit.tables.limits import check_size
from ldlkit.tables.table import Table, rows_note


def count_votes(
    votes: Table, item: str, answers: Array, labels: list[str]
) -> tuple[Table, pd.DataFrame, list[str]]:
    """One row per item, its counts, and the columns left out for varying within an item."""
    with votes.naming_errors():
        items, _ = pd.factorize(_item_keys(votes[item], required=True))
        first = np.unique(items, return_index=True)[1]
        check_size(len(first) * len(labels), MAX_CELLS, "pairs of item and label")
    counts = np.bincount(items * len(labels) + answers, minlength=len(first) * len(labels))
    varying = [name for name in votes.frame if _varies(votes[name], first[items])]
    table = replace(votes, frame=votes.frame.iloc[first].drop(columns=varying))
    return table, pd.DataFrame(counts.reshape(len(first), -1), table.frame.index, labels), varying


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
    codes, _ = pd.factorize(column)
    if (codes != codes[first_of_item]).any() and column.dtype.kind == "O":
        codes = Distinct.of(column).categories()[0]  # another letter case is no variation
    return bool((codes != codes[first_of_item]).any())
