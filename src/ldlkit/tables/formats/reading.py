"""From any source to a `Table`: the format's own reader, then what all formats share."""

import csv
import sys
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ldlkit._support.files import PathLike
from ldlkit.tables.formats.archives import unpack
from ldlkit.tables.formats.frames import ArrowFrame, as_pandas, read_frame
from ldlkit.tables.formats.known import TABLE_ENDINGS, format_of
from ldlkit.tables.formats.options import ReadOptions, Request
from ldlkit.tables.formats.parts import Part
from ldlkit.tables.limits import MAX_BYTES, check_size
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table
from ldlkit.tables.tidying.codes import blank_codes
from ldlkit.tables.tidying.dittos import fill_dittos
from ldlkit.tables.tidying.totals import drop_totals

Source: TypeAlias = PathLike | pd.DataFrame | ArrowFrame | Part
"""A file, "-" for standard input, a pandas or Polars frame, or a part of a large file."""


def read_table(
    source: Source,
    options: ReadOptions,
    expected: Collection[str],
    text_columns: Collection[str] = (),
) -> Table:
    """`expected` names tell the header from any titles; `text_columns` columns stay as typed.

    Rows that are not data are skipped, each kind with a note. A data frame of which no columns
    are expected keeps all its rows, as a step in a pipeline must.
    """
    is_frame = isinstance(source, pd.DataFrame | ArrowFrame)
    name = "The table" if is_frame else str(source.path if isinstance(source, Part) else source)
    request = Request("Standard input" if name == "-" else name, options, expected, text_columns)
    try:
        table = _read(source, request)
        if table.frame.empty:
            raise ValueError("It has a header but no rows.")
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{request.name}: {error}") from None
    table.folder = Path.cwd() if is_frame else Path(name).absolute().parent
    table.spelling = Spelling(options.decimal, options.day_first).completed_by(table.spelling)
    blank_codes(table, options.missing)
    if expected or not is_frame:
        drop_totals(table, expected, is_part=isinstance(source, Part))
    if not is_frame and not isinstance(source, Part):
        fill_dittos(table)
    return table


def _read(source: Source, request: Request) -> Table:
    if isinstance(source, pd.DataFrame | ArrowFrame):
        return read_frame(as_pandas(source), request)
    if isinstance(source, Part):
        return source.read(request)
    path = Path(source)
    saved = _content_of(path)
    content, ending = unpack(saved, Path(path.name.lower()).suffixes, TABLE_ENDINGS)
    if content is saved and _is_file(path):
        request = replace(request, path=path)
    return format_of(content, ending).read(content, request)


def _is_file(path: Path) -> bool:
    return path.is_file() and str(path) != "-"


def _content_of(path: Path) -> bytes:
    if path.is_dir():
        raise ValueError("It is a folder. Only `fit` and `predict` read one, of Parquet files.")
    if _is_file(path):
        check_size(path.stat().st_size, MAX_BYTES, "bytes")
        return path.read_bytes()
    content = bytearray()
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as stream:
        while chunk := stream.read(2**24):
            content += chunk
            check_size(len(content), MAX_BYTES, "bytes or more")
    return bytes(content)
