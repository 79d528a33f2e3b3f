import csv
import io
import sys
from collections.abc import Collection
from contextlib import nullcontext
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ldlkit._support.files import PathLike
from ldlkit.tables.formats.delimited import NO_KNOWN_ENCODING, read_delimited
from ldlkit.tables.formats.header import column_names
from ldlkit.tables.formats.margins import without_margins
from ldlkit.tables.formats.options import ReadOptions
from ldlkit.tables.formats.parquet import ENDINGS, read_parquet
from ldlkit.tables.formats.parts import ParquetPart, Part, TextPart
from ldlkit.tables.formats.workbook import read_workbook
from ldlkit.tables.limits import MAX_BYTES, check_size
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table

Source: TypeAlias = PathLike | pd.DataFrame | Part
"""A file, "-" for standard input, a data frame, or a part of a large file."""

_NOT_TEXT = {
    b"PK\x03\x04": "a zip or xlsx file",
    b"PAR1": "a Parquet file",
    b"\xd0\xcf\x11\xe0": "an old Excel file",
    b"\x1f\x8b": "compressed",
    b"MATLAB ": "a MATLAB file",
}


def read_table(
    source: Source,
    options: ReadOptions,
    expected: Collection[str],
    text_columns: Collection[str] = (),
) -> Table:
    """`expected` names tell the header from any titles; `text_columns` columns stay as typed."""
    if isinstance(source, pd.DataFrame):
        table = Table("The table", source.set_axis(column_names(source.columns), axis=1))
    else:
        name = "Standard input" if str(source) == "-" else str(getattr(source, "path", source))
        try:
            if isinstance(source, ParquetPart):
                table = read_parquet(source.path, name, source.row_groups, source.rows_before)
                table.frame = table.frame.assign(**source.partition)
            elif isinstance(source, TextPart):
                table = without_margins(
                    read_delimited(
                        source.read(),
                        name,
                        expected,
                        text_columns,
                        options,
                        source.rows_before,
                    )
                )
            else:
                table = _read_file(Path(source), name, options, expected, text_columns)
        except UnicodeError:  # as where files of two encodings were joined
            raise ValueError(f"{name}: {NO_KNOWN_ENCODING}") from None
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{name}: {error}") from None
    table.spelling = Spelling(options.decimal, options.day_first).completed_by(table.spelling)
    if table.frame.empty:
        raise ValueError(f"{table.name}: It has a header but no rows.")
    return table


def _read_file(
    path: Path,
    name: str,
    options: ReadOptions,
    expected: Collection[str],
    text_columns: Collection[str],
) -> Table:
    ending = path.suffix.lower()
    if path.is_dir():
        raise ValueError("It is a folder. Only `fit` and `predict` read one, of Parquet files.")
    if str(path) != "-":
        check_size(path.stat().st_size, MAX_BYTES, "bytes")
    if ending in {".xlsx", ".xlsm"}:
        return without_margins(read_workbook(path, name, expected, options.sheet))
    if ending in ENDINGS:
        return read_parquet(path, name)
    # A pipe can be read only once.
    source = path if path.is_file() and str(path) != "-" else _read_stream(path)
    with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as file:
        opening = file.read(8)
    for start, what in _NOT_TEXT.items():
        if opening.startswith(start):
            raise ValueError(f"It is {what}. Tables are plain text, or end in .xlsx or .parquet.")
    return without_margins(read_delimited(source, name, expected, text_columns, options))


def _read_stream(path: Path) -> bytes:
    content = bytearray()
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as stream:
        while chunk := stream.read(2**24):
            content += chunk
            check_size(len(content), MAX_BYTES, "bytes or more")
    return bytes(content)
