"""Excel workbooks."""

import re
import zipfile
from collections.abc import Collection
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from ldlkit._support.names import listing, resolve
from ldlkit.tables.cells.text import as_typed
from ldlkit.tables.formats.header import ROWS_SEARCHED, column_names, find_header
from ldlkit.tables.limits import MAX_BYTES, check_size
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table

MAX_SHEET_CELLS = 50_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')


def read_workbook(path: Path, name: str, expected: Collection[str], sheet: str | None) -> Table:
    """Without `sheet`, the first sheet that holds most of the expected columns is read."""
    try:
        _check_extent(path)
        with CalamineWorkbook.from_path(path) as book:
            titles = [resolve(sheet, book.sheet_names, "sheet")] if sheet else book.sheet_names
            sheets = {
                title: book.get_sheet_by_name(title, load_merged_cells=False) for title in titles
            }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"It is cut off, locked, or not an xlsx workbook ({error}).") from None
    headers = {
        title: find_header(_first_rows(cells), expected)
        for title, cells in sheets.items()
        if cells.height
    }
    if not headers:
        raise ValueError("It is empty.")
    title = max(headers, key=lambda title: headers[title][1])
    rows, header = sheets[title].to_python(skip_empty_area=False), headers[title][0]
    body = {
        number: row
        for number, row in enumerate(rows[header + 1 :], header + 2)
        if not all(isinstance(cell, str) and not cell.strip(" -") for cell in row)
    }
    frame = pd.DataFrame(list(body.values()), list(body), column_names(rows[header]), object)
    table = Table(name, frame.mask(frame == "").infer_objects(), presumed=Spelling())
    if len(headers) > 1:
        table.notes.append(
            f"Read the sheet {title!r} of {listing(headers)}; --sheet picks another."
        )
    return table


def _first_rows(sheet: CalamineSheet) -> list[list[str]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=ROWS_SEARCHED)
    return [list(map(as_typed, row)) for row in rows]


def _check_extent(path: Path) -> None:
    """The reader fills the whole rectangle up to the farthest cell, so measure that first."""
    with zipfile.ZipFile(path) as archive:
        check_size(sum(part.file_size for part in archive.infolist()), MAX_BYTES, "bytes unpacked")
        for part in archive.namelist():
            if "worksheets/" not in part:
                continue
            letters, last_row, tail = {b""}, 0, b""
            with archive.open(part) as xml:
                while chunk := xml.read(2**22):
                    cells, tail = _FILLED_CELL.findall(tail + chunk), chunk[-200:]
                    letters.update(column for column, _ in cells)
                    last_row = max(last_row, int(cells[-1][1]) if cells else 0)
            last = max(letters, key=lambda column: (len(column), column))
            width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(last)))
            check_size(width * last_row, MAX_SHEET_CELLS, f"cells up to {last.decode()}{last_row}")
