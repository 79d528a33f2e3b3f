"""CSV and its relatives, in whichever encoding, separator and decimal mark."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import chain, compress, filterfalse, islice, zip_longest
from pathlib import Path
from typing import BinaryIO

import charset_normalizer
import numpy as np
import pandas as pd

from ldlkit._support.arrays import MAX_CELLS
from ldlkit._support.names import canonical
from ldlkit._support.types import Array
from ldlkit.tables.cells.missing import MISSING, MISSING_KEYS
from ldlkit.tables.cells.numbers import decimal_mark
from ldlkit.tables.formats.header import ROWS_SEARCHED, column_names, find_header
from ldlkit.tables.formats.options import ReadOptions
from ldlkit.tables.limits import check_size
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table, rows_note

NO_KNOWN_ENCODING = "It is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."

_SAMPLE_CELLS = 5000
_BLANKS = sorted({*MISSING, *MISSING_KEYS})


class _Text:
    """A file's bytes with their encoding and separator, and the first rows down from the top."""

    def __init__(self, source: Path | bytes, expected: Collection[str]) -> None:
        self.source, self.size = (
            source,
            source.stat().st_size if isinstance(source, Path) else len(source),
        )
        with self.open() as file:
            self.start = file.read(2**20)
            file.seek(0)
            is_utf16 = self.start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            telling = self.start[:2000] if is_utf16 else _first_beyond_ascii(file)
        match = charset_normalizer.from_bytes(
            telling, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
        ).best()
        if match is None:
            raise ValueError(NO_KNOWN_ENCODING)
        self.encoding = "utf-8-sig" if match.encoding == "utf_8" else match.encoding
        csv.field_size_limit(max(csv.field_size_limit(), 2**24))
        marks = [mark for mark in ",;\t|" if mark == "\t" or mark.encode() in self.start]
        readings = {mark: self.first_rows(mark) for mark in marks}
        self.separator, self.rows, self.header = _layout(readings, expected)

    def open(self) -> BinaryIO:
        return self.source.open("rb") if isinstance(self.source, Path) else io.BytesIO(self.source)

    def lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.open(), self.encoding)

    def first_rows(self, separator: str) -> list[list[str]]:
        with self.lines() as lines:
            return list(islice(_records(lines, separator), ROWS_SEARCHED))

    def body_records(self, chosen: Array) -> Iterator[list[str]]:
        """The cells of the chosen rows below the header."""
        selectors = [False] * (self.header + 1) + chosen.tolist()
        with self.lines() as lines:
            n_lines = sum(1 for _ in lines)
            lines.seek(0)
            if n_lines == len(selectors):  # no cell holds a line break, so others need no parsing
                yield from _records(compress(lines, selectors), self.separator)
            else:
                yield from compress(_records(lines, self.separator), selectors)

    def parse(self, text_columns: set[int], decimal: str) -> pd.DataFrame:
        """The rows below the header, with columns numbered."""
        columns = range(max(len(row) for row in self.rows[self.header :]))
        blanks = {i: [""] if i in text_columns else _BLANKS for i in columns}
        # pandas' parser miscounts rows that end in a bare CR, so those get translated. Given a
        # path and low_memory, it reads in parallel.
        bare_cr = b"\r" in self.start and self.start.count(b"\r") > self.start.count(b"\r\n") + 1
        source = self.source if isinstance(self.source, Path) else self.open()
        with (
            warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning),
            self.lines() as lines,
        ):
            frame = pd.read_csv(
                lines if bare_cr else source,
                compression=None,
                encoding=self.encoding,
                sep=self.separator,
                skiprows=self.header + 1,
                names=columns,
                index_col=False,
                dtype=dict.fromkeys(text_columns, str) or None,
                decimal=decimal,
                na_values=blanks if text_columns else _BLANKS,
                keep_default_na=False,
                skipinitialspace=f"{self.separator} " in self.start.decode(self.encoding, "ignore"),
                skip_blank_lines=False,
            )
        # Stretches of one column were read as different types, as around a stray word.
        mixed = set(frame.columns[frame.dtypes == np.dtype(object)]) - text_columns
        return self.parse(text_columns | mixed, decimal) if mixed else frame


def _first_beyond_ascii(file: BinaryIO) -> bytes:
    """Lines that tell the encoding, if any do: ASCII reads alike in all."""
    chunks = iter(lambda: file.read(2**16), b"")
    return next(filterfalse(bytes.isascii, chunks), b"") + file.readline()


def _records(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _mixes_whole_and_thousands(rows: list[list[str]]) -> bool:
    """Whether a column has both 950 and 1.200, which no program writes for decimals."""
    return any(
        any(cell.isdigit() for cell in column)
        and any(re.fullmatch(r"\d+\.\d\d0", cell) for cell in column)
        for column in zip_longest(*rows, fillvalue="")
    )


def header_row(raw: bytes, expected: Collection[str]) -> int:
    return _Text(raw, expected).header


def read_delimited(
    source: Path | bytes,
    name: str,
    expected: Collection[str],
    text_columns: Collection[str],
    options: ReadOptions,
    rows_before: int = 0,
) -> Table:
    """`rows_before` counts the file's rows that lie between the header and these."""
    file = _Text(source, expected)
    separator, rows, header = file.separator, file.rows, file.header
    names = column_names(rows[header])
    n_rows = file.start.count(b"\n") * file.size / len(file.start)
    check_size(int(len(names) * n_rows), MAX_CELLS, "cells or so")
    body = rows[header + 1 :]
    cells = pd.Series(list(islice(chain(*body), _SAMPLE_CELLS)), dtype=str)
    decimal = options.decimal or decimal_mark(cells)
    wanted_as_text = {canonical(column) for column in text_columns}
    text = {i for i, column in enumerate(names) if canonical(column) in wanted_as_text}
    if decimal == separator:
        text = set(range(len(names)))
    try:
        frame = file.parse(text, "," if decimal == "," != separator else ".")
        # With no clue to the mark, a point may have stood for thousands: look at those as typed.
        if (decimal is None and separator != ",") and (
            separator == ";" or options.doubt_points or _mixes_whole_and_thousands(body)
        ):
            dotted = {
                i for i, column in frame.items() if column.dtype == float and (column % 1 > 0).any()
            }
            frame = file.parse(text | dotted, ".") if dotted else frame
    except pd.errors.ParserError as error:
        raise ValueError(_explain(error, len(names), rows_before)) from None
    frame.index += header + 2 + rows_before
    if frame.shape[1] > len(names):
        if (overflow := frame.iloc[:, len(names) :].notna().any(axis=1)).any():
            raise ValueError(_too_long(overflow.idxmax(), len(names)))
        frame = frame.iloc[:, : len(names)]
    frame.columns = names

    table = Table(name, frame, Spelling(decimal), Spelling("." if separator == "," else None))
    named = max(i for i, cell in enumerate(rows[header], 1) if cell.strip())
    if (open_ended := frame.iloc[:, named - 1].isna().to_numpy()).any():
        # pandas pads short rows without a word.
        records = zip(frame.index[open_ended], file.body_records(open_ended), strict=False)
        _sort_out_short_rows(table, records, named)
    return table


def _layout(
    readings: dict[str, list[list[str]]], expected: Collection[str]
) -> tuple[str, list[list[str]], int]:
    """The separator under which the header is found and the rows fit it best."""

    @cache
    def fit(separator: str) -> tuple[int, bool, int]:
        rows = readings[separator]
        header, matches = find_header(rows, expected)
        widths = [len(row) for row in rows[header:] if row]
        return matches, widths.count(widths[0]) > 0.8 * len(widths) and widths[0] > 1, widths[0]

    separator = max(readings, key=fit)
    if fit(separator)[2] == 1:  # one column, in which a comma is part of a number
        separator = "\t"
    return separator, readings[separator], find_header(readings[separator], expected)[0]


def _sort_out_short_rows(
    table: Table, records: Iterable[tuple[int, list[str]]], width: int
) -> None:
    """Drop empty rows, and record the others that have too few cells."""
    empty = []
    for row, record in records:
        # In a table of one column, a quoted blank is a row whose only value is missing.
        if not "".join(record).strip(" \t-") and not width == len(record) == 1:
            empty.append(row)
        elif len(record) < width:
            table.short_rows[row] = len(record), width
    if empty:
        table.frame = table.frame.drop(index=empty)
        last_full = table.frame.index.difference(list(table.short_rows)).max()
        table.notes += rows_note(pd.Index([row for row in empty if row < last_full]), "left empty")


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
