"""Writing a table so that its text stays text."""

import csv
import io
import math
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from ldlkit._support.arrays import row_blocks
from ldlkit._support.files import PathLike, check_writable, replacing
from ldlkit.tables.cells.text import as_text
from ldlkit.tables.formats.parquet import pyarrow

_CELLS_AT_ONCE = 2**18
_SHEET_SHAPE = 1_048_575, 16_384
_SHEET_DIGITS = 15
_SHEET_CHARACTERS = 32_767
# A spreadsheet computes a cell that starts with "=", or with a sign that is not a number's.
_FORMULA = r"^\s*(?:=|[-+@].*[^\d\s.,%+-])"
_PLAIN_NUMBER = r"\s*[-+][\d.]+[eE][-+]?\d+\s*"


def write_table(
    table: pd.DataFrame | Iterable[pd.DataFrame], path: PathLike = "-", *, verbatim: bool = False
) -> None:
    """Write CSV, TSV, xlsx or Parquet by the file's ending, atomically; "-" is standard output.

    The table may come in parts. In CSV and TSV, text that a spreadsheet would run as a formula
    gets a leading apostrophe, unless `verbatim`.

    Numbers there have 15 significant digits, and whole numbers keep all of theirs. In xlsx, whole
    numbers of over 15 digits and times with a zone are text, since a sheet holds neither.
    """
    parts = [table] if isinstance(table, pd.DataFrame) else table
    if str(path) == "-":
        sys.stdout.flush()
        _write_text(parts, sys.stdout.buffer, ",", verbatim)
        return
    ending = check_table_path(path)
    with replacing(path) as scratch:
        try:
            if ending == ".xlsx":
                _write_workbook(parts, scratch)
            elif ending == ".parquet":
                _write_parquet(parts, scratch)
            else:
                with scratch.open("wb") as file:
                    _write_text(parts, file, "\t" if ending == ".tsv" else ",", verbatim)
        except OSError as error:  # such as a full disk, which names no file
            error.filename = error.filename or (str(path) if error.strerror else None)
            raise


def check_table_path(path: PathLike) -> str:
    """The file's ending, once it is clear that such a file can be written."""
    check_writable(path)
    ending = Path(path).suffix.lower()
    if ending not in {".csv", ".tsv", ".txt", "", ".xlsx", ".parquet"}:
        raise ValueError(f"Cannot write {path}: end it in .csv, .tsv, .xlsx or .parquet.")
    if ending == ".parquet":
        pyarrow()
    return ending


def _write_text(
    parts: Iterable[pd.DataFrame], file: BinaryIO, separator: str, verbatim: bool
) -> None:
    for index, part in enumerate(parts):
        names = _text_cells(pd.Series(part.columns), verbatim)
        columns = [each for _, each in part.items()]
        texts = {i: _text_cells(c, verbatim) for i, c in enumerate(columns) if not _is_plain(c)}
        # Python before 3.13 puts no quotes around a carriage return, which would end the row.
        has_return = any(each.str.contains("\r").any() for each in [names, *texts.values()])
        if index == 0:
            file.write(_lines([names], separator, has_return))
        for rows in row_blocks(len(part), part.shape[1], _CELLS_AT_ONCE):
            cells = (_cells(texts.get(i, each).iloc[rows]) for i, each in enumerate(columns))
            file.write(_lines(zip(*cells, strict=True), separator, has_return))


def _lines(rows: Iterable[Iterable[object]], separator: str, quote_all: bool) -> bytes:
    writer = csv.writer(
        text := io.StringIO(),
        delimiter=separator,
        quoting=csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL,
        lineterminator="\n",
    )
    writer.writerows(rows)
    return text.getvalue().encode()


def _is_plain(column: pd.Series) -> bool:
    return column.dtype in (np.float64, np.int64)


def _cells(column: pd.Series) -> Iterable[object]:
    return map(_number, column.tolist()) if column.dtype == np.float64 else column.tolist()


def _number(value: float) -> str:
    """To 15 digits, but a whole number such as an identifier keeps all that a float holds."""
    if value.is_integer() and abs(value) <= 2**53:
        return str(int(value))
    return "" if math.isnan(value) else f"{value:.15g}"


def _text_cells(column: pd.Series, verbatim: bool) -> pd.Series:
    texts = as_text(column)
    if verbatim:
        return texts
    runs = texts.str.contains(_FORMULA) & ~texts.str.fullmatch(_PLAIN_NUMBER)
    return texts.mask(runs, "'" + texts)


def _write_parquet(parts: Iterable[pd.DataFrame], path: Path) -> None:
    with ExitStack() as stack:
        writer = None
        for part in parts:
            mixed = {
                name: as_text(column) for name, column in part.items() if column.dtype == object
            }
            table = pyarrow().Table.from_pandas(part.assign(**mixed), preserve_index=False)
            writer = writer or stack.enter_context(
                pyarrow("parquet").ParquetWriter(path, table.schema)
            )
            try:
                writer.write_table(table.cast(writer.schema))
            except ValueError as error:
                raise ValueError(f"A kept column changes its type ({error}). Write CSV.") from None


def _write_workbook(parts: Iterable[pd.DataFrame], path: Path) -> None:
    gathered, n_rows = [], 0
    for part in parts:
        gathered.append(part)
        if (n_rows := n_rows + len(part)) > _SHEET_SHAPE[0] or part.shape[1] > _SHEET_SHAPE[1]:
            raise ValueError(f"A sheet holds {_SHEET_SHAPE} cells at most. Write CSV or Parquet.")
    table = pd.concat(gathered, ignore_index=True)
    for place, (_, column) in enumerate(list(table.items())):
        table.isetitem(place, _as_sheet_holds(column))
    # Built in memory, since the writer leaves its files open where the disk fails it.
    book, in_memory = io.BytesIO(), {"options": {"in_memory": True}}
    with pd.ExcelWriter(book, engine="xlsxwriter", engine_kwargs=in_memory) as writer:
        sheet = writer.book.add_worksheet("predictions")
        # By default the writer would turn some strings into formulas and links.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        table.to_excel(writer, sheet_name="predictions", index=False)
    path.write_bytes(book.getbuffer())


def _as_sheet_holds(column: pd.Series) -> pd.Series:
    """A sheet has no time zones and rounds long numbers, so columns with those go in as text."""
    if column.dtype.kind == "O":
        if (as_text(column).str.len() > _SHEET_CHARACTERS).any():
            raise ValueError(
                f"Column {column.name!r} has text of over {_SHEET_CHARACTERS:,} characters, "
                "which a sheet would cut off. Write CSV or Parquet."
            )
        unfit = column.astype(object).map(_is_unfit).any()
    else:
        unfit = column.count() and (_is_unfit(column.min()) or _is_unfit(column.max()))
    return as_text(column) if unfit else column


def _is_unfit(cell: object) -> bool:
    if isinstance(cell, int | np.integer) or (isinstance(cell, float) and abs(cell) <= 2**53):
        return bool(abs(cell) >= 10**_SHEET_DIGITS)
    return getattr(cell, "tzinfo", None) is not None
