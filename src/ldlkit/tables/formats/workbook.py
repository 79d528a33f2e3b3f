"""Workbooks: xlsx, xls and ods."""

import io
from collections.abc import Collection
from xml.parsers.expat import ExpatError
from zipfile import ZipFile

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ldlkit._support.names import listing, option, resolve
from ldlkit.tables.cells.text import as_typed
from ldlkit.tables.formats.archives import DAMAGE, ZIP
from ldlkit.tables.formats.options import Request
from ldlkit.tables.formats.sheets import Merge, survey
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table
from ldlkit.tables.tidying.header import ROWS_SEARCHED, find_header, locate_names
from ldlkit.tables.tidying.margins import drop_margins


def read_workbook(content: bytes, request: Request) -> Table:
    """Unless a sheet is named, the first visible one that holds most of the expected columns."""
    options = request.options
    try:
        sheets, merges = _open_sheets(content, options.sheet)
    except (CalamineError, ExpatError, *DAMAGE) as error:
        raise ValueError(f"It is cut off, locked, or not a workbook ({error}).") from None
    tops = {title: top for title, sheet in sheets.items() if _has_text(top := _first_rows(sheet))}
    if not tops:
        raise ValueError("It is empty.")
    title = max(tops, key=lambda title: _promise(tops[title], request.expected))
    header = find_header(tops[title], request.expected, options.header_rows, options.missing)
    rows = sheets[title].to_python(skip_empty_area=False)
    _fill_down(rows, merges[title], header.end)
    body = {
        number: row
        for number, row in enumerate(rows[header.end :], header.end + 1)
        if not all(isinstance(cell, str) and not cell.strip(" -") for cell in row)
    }
    frame = pd.DataFrame(list(body.values()), list(body), header.names, object)
    table = Table(request.name, frame.mask(frame == "").infer_objects(), presumed=Spelling())
    if len(tops) > 1:
        table.notes.append(
            f"Read the sheet {title!r} of {listing(tops)}; {option('sheet')} picks another."
        )
    header.note_further_rows(table)
    empty = pd.RangeIndex(header.end + 1, max(body, default=0)).difference(frame.index)
    table.note_skipped(empty, "left empty")
    drop_margins(table, header.rows)
    return table


def _open_sheets(
    content: bytes, wanted: str | None
) -> tuple[dict[str, CalamineSheet], dict[str, list[Merge]]]:
    merges = survey(ZipFile(io.BytesIO(content))) if content.startswith(ZIP) else None
    with CalamineWorkbook.from_filelike(io.BytesIO(content)) as book:
        titles = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
        sheets = {
            title: book.get_sheet_by_name(title, load_merged_cells=merges is None)
            for title in ([resolve(wanted, book.sheet_names, "sheet")] if wanted else titles)
        }
    if merges is None:
        merges = {title: sheet.merged_cell_ranges for title, sheet in sheets.items()}
    return sheets, merges


def _first_rows(sheet: CalamineSheet) -> list[list[str]]:
    rows = sheet.to_python(skip_empty_area=False, nrows=ROWS_SEARCHED) if sheet.height else []
    return [list(map(as_typed, row)) for row in rows]


def _has_text(rows: list[list[str]]) -> bool:
    return any(cell.strip() for row in rows for cell in row)


def _promise(rows: list[list[str]], expected: Collection[str]) -> tuple[int, bool]:
    """How many expected names a sheet has, and whether it has a table and not just a few words."""
    header, matches = locate_names(rows, expected)
    is_wide = sum(bool(cell.strip()) for cell in rows[header]) > 1
    return matches, _has_text(rows[header + 1 :]) and (is_wide or matches > 0)


def _fill_down(rows: list[list], merges: list[Merge], first_row: int) -> None:
    """A cell that is merged over several rows of data belongs to each."""
    for (top, column), (bottom, _) in merges:
        if first_row <= top < len(rows) and column < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]
