"""What people put around a table, and between its pages: footnotes and the header again."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ldlkit._support.names import canonical
from ldlkit._support.types import Array
from ldlkit.tables.cells.text import as_text, as_typed
from ldlkit.tables.table import Table
from ldlkit.tables.tidying.subheaders import Rows, is_value

# A lone cell of text below a table: a caption with a colon, a starred remark, or a sentence.
_FOOTNOTE = re.compile(r"[^:]+: |\*|(\S+ ){4}|(source|note)s?\b", re.IGNORECASE)
_WORDS_OR_RULE = re.compile(r"[^\W\d_].* |^\W+$")


def drop_margins(table: Table, head: Rows, short_rows: Mapping[int, int] | None = None) -> None:
    """`head` has the titles and the header; `short_rows`, how many cells such rows have."""
    short_rows = short_rows or {}
    drop_repeated_header(table, head)
    frame = table.frame
    unnamed = [name for name in frame.columns if name.startswith("unnamed ")]
    if empty := [name for name in unnamed if frame[name].isna().all(axis=None)]:
        frame = frame.drop(columns=empty)
    end = len(frame)
    while end > 1 and _is_footnote(frame.iloc[end - 1], short_rows.get(frame.index[end - 1])):
        end -= 1
    table.note_skipped(frame.index[end:], "of text below the table")
    table.frame = frame.iloc[:end] if end < len(frame) else frame
    for row, n_cells in short_rows.items():
        if row in table.frame.index:  # it may have lost a cell in its middle
            raise ValueError(
                f"Row {row} has {n_cells} of the header's {frame.shape[1]} cells. "
                "The file may be cut off, or a separator missing."
            )


def drop_repeated_header(table: Table, head: Rows) -> None:
    """As where files were joined, or a report starts each page anew."""
    frame = table.frame
    repeats = np.zeros(len(frame), bool)
    for row in head:
        if sum(bool(cell.strip()) for cell in row) > 1:
            repeats |= _copies_of(row, frame)
    if repeats.any():
        for row in head:  # and then titles too
            repeats |= _copies_of(row, frame)
        table.note_skipped(frame.index[repeats], "repeating the header")
        table.frame = frame[~repeats]


def _copies_of(row: Sequence[str], frame: pd.DataFrame) -> Array:
    """The rows that equal this one, if it has a word that no other row has in that column."""
    cells = [canonical(cell) for cell in row[: frame.shape[1]]]
    cells += [""] * (frame.shape[1] - len(cells))
    words = [place for place, cell in enumerate(cells) if cell and not is_value(cell)]
    same = np.zeros(len(frame), bool)
    if not words or any(dtype.kind != "O" for dtype in frame.dtypes.iloc[words]):
        return same
    word = row[words[-1]]
    same |= frame.iloc[:, words[-1]].isin([word, word.strip()]).to_numpy()
    for place, cell in enumerate(cells):
        if not same.any():
            return same
        found = as_text(frame.iloc[same, place]).str.lstrip("\ufeff").str.strip('"')
        same[same] = found.map(canonical).to_numpy() == cell.strip('"')
    others = (
        as_text(frame.iloc[~same, place]).str.strip() == row[place].strip() for place in words
    )
    return same & (not all(matches.any() for matches in others))


def _is_footnote(row: pd.Series, n_cells: int | None) -> bool:
    """A row that has all its separators could be data, so its text must say more."""
    text = as_typed(row.iloc[0])
    if n_cells:
        return n_cells == 1 and bool(_WORDS_OR_RULE.search(text))
    return bool(len(row) > 2 and _FOOTNOTE.match(text) and row.iloc[1:].isna().all())
