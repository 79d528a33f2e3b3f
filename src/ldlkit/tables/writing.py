"""Writing a table so that its text stays text."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from ldlkit._support.arrays import row_blocks
from ldlkit._support.files import PathLike, check_writable, replacing
from ldlkit.tables.cells.text import as_text
from ldlkit.tables.formats.parquet import pyarrow_parquet
from ldlkit.tables.numerals import number_rows

_BLOCK_CELLS = 2**17
_SHEET_SHAPE = 1_048_575, 16_384
# A spreadsheet computes a cell that starts with "=", or with a sign that is not a number's.
_FORMULA = r"^\s*(?:=|[-+@].*[^\d\s.,%+-])"
_SIGNED = "^[^!-~]*[-+@=]"  # a far quicker first look
_PLAIN_NUMBER = r"\s*[-+][\d.]+[eE][-+]?\d+\s*"


def write_table(
    table: pd.DataFrame | Iterable[pd.DataFrame], path: PathLike = "-", *, verbatim: bool = False
) -> None:
    """Write CSV, TSV, xlsx or Parquet by the file's ending, atomically; "-" is standard output.

    The table may come in parts. In CSV and TSV, text that a spreadsheet would run as a formula
    gets a leading apostrophe, unless `verbatim`.
    """
    parts = [table] if isinstance(table, pd.DataFrame) else table
    if str(path) == "-":
        sys.stdout.flush()
        _write_text(parts, sys.stdout.buffer, ",", verbatim)
        return
    ending = check_table_path(path)
    with replacing(path) as scratch:
        if ending == ".xlsx":
            _write_workbook(parts, scratch)
        elif ending == ".parquet":
            _write_parquet(parts, scratch)
        else:
            with scratch.open("wb") as file:
                _write_text(parts, file, "\t" if ending == ".tsv" else ",", verbatim)


def check_table_path(path: PathLike) -> str:
    """The file's ending, once it is clear that such a file can be written."""
    check_writable(path)
    ending = Path(path).suffix.lower()
    if ending not in {".csv", ".tsv", ".txt", "", ".xlsx", ".parquet"}:
        raise ValueError(f"Cannot write {path}: end it in .csv, .tsv, .xlsx or .parquet.")
    if ending == ".parquet":
        pyarrow_parquet()
    return ending


def _write_text(
    parts: Iterable[pd.DataFrame], file: BinaryIO, separator: str, verbatim: bool
) -> None:
    blocks = (
        part.iloc[rows]
        for part in parts
        for rows in [*row_blocks(len(part), part.shape[1], _BLOCK_CELLS)] or [slice(0)]
    )
    for index, block in enumerate(blocks):
        if not index:
            names = _text_cells(pd.Series(block.columns), separator, verbatim)
            file.write((separator.join(names) + "\n").encode())
        if not block.empty:
            file.write(("\n".join(_lines(block, separator, verbatim)) + "\n").encode())


def _lines(table: pd.DataFrame, separator: str, verbatim: bool) -> Iterable[str]:
    stretches: list[list[str]] = []
    is_float = (table.dtypes == np.dtype(float)).tolist()
    for floats, places in groupby(range(table.shape[1]), is_float.__getitem__):
        columns = table.iloc[:, list(places)]
        if floats:
            stretches.append(number_rows(columns.to_numpy(), separator))
        else:
            stretches += [_text_cells(column, separator, verbatim) for _, column in columns.items()]
    return map(separator.join, zip(*stretches, strict=True))


def _text_cells(column: pd.Series, separator: str, verbatim: bool) -> list[str]:
    codes, texts = pd.factorize(as_text(column))
    cells, special = np.array(texts, dtype=object), f'[{separator}"\r\n]'
    if (suspect := texts.str.contains(f"{special}|{_SIGNED}")).any():
        texts = texts[suspect]
        if not verbatim:
            runs = texts.str.contains(_FORMULA) & ~texts.str.fullmatch(_PLAIN_NUMBER)
            texts = texts.where(~runs, "'" + texts)
        quoted = '"' + texts.str.replace('"', '""') + '"'
        cells[suspect] = texts.where(~texts.str.contains(special), quoted)
    return cells[codes].tolist()


def _write_parquet(parts: Iterable[pd.DataFrame], path: Path) -> None:
    from pyarrow import Table

    with ExitStack() as stack:
        writer = None
        for part in parts:
            mixed = {
                name: as_text(column) for name, column in part.items() if column.dtype == object
            }
            table = Table.from_pandas(part.assign(**mixed), preserve_index=False)
            writer = writer or stack.enter_context(
                pyarrow_parquet().ParquetWriter(path, table.schema)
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
    table = pd.concat(gathered)
    with pd.ExcelWriter(path, engine="xlsxwriter") as writer:
        sheet = writer.book.add_worksheet("predictions")
        # By default the writer would turn some strings into formulas and links.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        table.to_excel(writer, sheet_name="predictions", index=False)
