"""CSV and its relatives, in whichever encoding, separator and decimal mark."""

import re
from itertools import chain, islice, zip_longest

import numpy as np
import pandas as pd

from ldlkit._support.names import canonical
from ldlkit.tables.cells.numbers import decimal_mark
from ldlkit.tables.formats.delimited_text import SAMPLE, DelimitedText
from ldlkit.tables.formats.options import Request
from ldlkit.tables.limits import MAX_COLUMNS, check_shape, check_size
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table
from ldlkit.tables.tidying.header import ROWS_SEARCHED, column_names
from ldlkit.tables.tidying.margins import drop_margins

_SAMPLE_CELLS = 5000


def read_delimited(content: bytes, request: Request) -> Table:
    _check_cells(content)
    file = DelimitedText.of(content, request)
    header = file.header
    row_names = _has_row_names(file.body, len(header.names))
    names = column_names([["", *header.names]]) if row_names else header.names
    try:
        frame, decimal = _parse_columns(file, names, request)
    except pd.errors.ParserError as error:
        raise ValueError(_explain(error, len(header.names), request.rows_before)) from None
    frame.index += header.end + 1 + request.rows_before
    if (overflow := frame.iloc[:, len(names) :].notna().any(axis=1)).any():
        raise ValueError(_too_long(overflow.idxmax(), len(names)))
    frame = frame.iloc[:, : len(names)].set_axis(names, axis=1)

    presumed = Spelling("." if file.separator == "," else None)
    table = Table(request.name, frame, Spelling(decimal), presumed, notes=[*file.notes])
    if not request.rows_before:
        header.note_further_rows(table)
    if row_names:
        table.notes.append("The header is one cell short, so the first column is row names.")
    width = max(i for i, name in enumerate(names, 1) if name != f"unnamed {i}" or i == 1)
    short_rows = _sort_out_short_rows(table, file, width)
    drop_margins(table, [[""] * row_names + list(row) for row in header.rows], short_rows)
    return table


def _check_cells(content: bytes) -> None:
    """Judged by the start, so that too large a table is refused before it is decoded."""
    start = content[:SAMPLE]
    unquoted = re.sub(b'"[^"]*"', b"", start)
    separator = max(b",;\t|", key=unquoted.count)
    widest = max(line.count(separator) for line in unquoted.splitlines()[:ROWS_SEARCHED] or [b""])
    check_size(widest + 1, MAX_COLUMNS, "columns or more")
    n_cells = unquoted.count(separator) + unquoted.count(b"\n")
    check_shape(n_cells * len(content) // max(len(start), 1), 1, "cells or so")


def _has_row_names(body: list[list[str]], width: int) -> bool:
    """Whether each row has a cell more than the header, and starts with a name of its own."""
    rows = [row for row in body if len(row) >= width]
    return (
        {len(row) for row in rows} == {width + 1}
        and any(row[-1].strip() for row in rows)
        and len({row[0] for row in rows}) == len(rows)
    )


def _parse_columns(
    file: DelimitedText, names: list[str], request: Request
) -> tuple[pd.DataFrame, str | None]:
    """The cells, as numbers where that is safe; and the decimal mark, if it is known."""
    separator, options = file.separator, request.options
    n_rows = file.utf8[:SAMPLE].count(b"\n") * max(len(file.utf8) / SAMPLE, 1)
    check_shape(int(n_rows), len(names), "cells or so")  # short rows get padded
    cells = pd.Series(list(islice(chain(*file.body), _SAMPLE_CELLS)), dtype=str)
    decimal = options.decimal or decimal_mark(cells)
    wanted_as_text = set(map(canonical, request.text_columns))
    text = {
        place
        for place, name in enumerate(names)
        if decimal == separator or canonical(name) in wanted_as_text
    }
    mark = "," if decimal == "," != separator else "."
    frame = file.parse(text, mark)
    # Whole numbers with a gap have become floats, which round a long identifier.
    if long := {i for i, each in frame.items() if _may_be_rounded(each)}:
        text |= long
        frame = file.parse(text, mark)
    # With no clue to the mark, a point may have stood for thousands: look at those as typed.
    if (decimal is None and separator != ",") and (
        separator == ";" or options.doubt_points or _mixes_whole_and_thousands(file.body)
    ):
        dotted = {i for i, each in frame.items() if each.dtype == float and (each % 1 > 0).any()}
        frame = file.parse(text | dotted, ".") if dotted else frame
    return frame, decimal


def _may_be_rounded(column: pd.Series) -> bool:
    if column.dtype != float:
        return False
    values = column.to_numpy()
    return 2**53 <= np.fmax.reduce(values, initial=0) < np.inf and not (values % 1 > 0).any()


def _mixes_whole_and_thousands(rows: list[list[str]]) -> bool:
    """Whether a column has both 950 and 1.200, which no program writes for decimals."""
    return any(
        any(cell.isdigit() for cell in column)
        and any(re.fullmatch(r"\d+\.\d\d0", cell) for cell in column)
        for column in zip_longest(*rows, fillvalue="")
    )


def _sort_out_short_rows(table: Table, file: DelimitedText, width: int) -> dict[int, int]:
    """Drop empty rows. Returns the others that pandas has padded, with their numbers of cells."""
    open_ended = table.frame.iloc[:, width - 1].isna().to_numpy()
    if not open_ended.any():
        return {}
    empty, short = [], {}
    for row, record in zip(table.frame.index[open_ended], file.records(open_ended), strict=False):
        # In a table of one column, a quoted blank is a row whose only value is missing.
        if not "".join(record).strip(" \t-") and not width == len(record) == 1:
            empty.append(row)
        elif len(record) < width:
            short[row] = len(record)
    if empty:
        table.frame = table.frame.drop(index=empty)
        last_full = table.frame.index.difference(list(short)).max()
        table.note_skipped(pd.Index([row for row in empty if row < last_full]), "left empty")
    return short


def _too_long(row: object, width: int) -> str:
    return (
        f"Row {row} has more cells than the header's {width}. "
        "A cell that holds the separator needs quotes around it."
    )


def _explain(error: Exception, width: int, rows_before: int) -> str:
    if found := re.search(r"fields in line (\d+)", str(error)):
        return _too_long(int(found[1]) + rows_before, width)
    if found := re.search(r"inside string starting at row (\d+)", str(error)):
        return f"A quote that opens in row {int(found[1]) + 1 + rows_before} is never closed."
    return str(error)
