"""What people put around a table: empty columns, footnotes and totals."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from ldlkit.tables.cells.numbers import as_numbers
from ldlkit.tables.cells.text import as_typed
from ldlkit.tables.table import Table, rows_note

_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[^:]+: |\*|(\S+ ){4}|(source|note)s?\b", re.IGNORECASE)
_WORDS_OR_RULE = re.compile(r"[^\W\d_].* |^\W+$")


def without_margins(table: Table) -> Table:
    frame = table.frame
    unnamed = [name for name in frame.columns if name.startswith("unnamed ")]
    if empty := [name for name in unnamed if frame[name].isna().all()]:
        frame = frame.drop(columns=empty)
    end = len(frame)
    while end > 1 and _is_footnote(frame.iloc[end - 1], table.short_rows.get(frame.index[end - 1])):
        end -= 1
    table.notes += rows_note(frame.index[end:], "of text below the table")
    frame = frame.iloc[:end] if end < len(frame) else frame
    for row, (n_cells, width) in table.short_rows.items():
        if row in frame.index:  # it may have lost a cell in its middle
            raise ValueError(
                f"Row {row} has {n_cells} of the header's {width} cells. "
                "The file may be cut off, or a separator missing."
            )
    for place, others in (-1, slice(-1)), (0, slice(1, None)):
        if len(frame) > 2 and _is_total(frame, place, table.decimal):
            table.notes += rows_note(frame.index[[place]], "of totals")
            frame = frame.iloc[others]
    table.frame = frame
    return table


def _is_footnote(row: pd.Series, short: tuple[int, int] | None) -> bool:
    """A row that has all its separators could be data, so its text must say more."""
    text = as_typed(row.iloc[0])
    if short:
        return short[0] == 1 and bool(_WORDS_OR_RULE.search(text))
    return bool(len(row) > 2 and _FOOTNOTE.match(text) and row.iloc[1:].isna().all())


def _is_total(frame: pd.DataFrame, place: int, decimal: str | None) -> bool:
    """Whether the row says "Total", and in some column holds the sum of the others."""
    if not any(
        isinstance(cell, str) and _TOTAL.fullmatch(cell.strip()) for cell in frame.iloc[place]
    ):
        return False
    for _, column in frame.items():
        with suppress(ValueError):
            numbers, _ = as_numbers(column, decimal or ".")
            if numbers[place] and np.isclose(2 * numbers[place], np.nansum(numbers), rtol=1e-3):
                return True
    return False
