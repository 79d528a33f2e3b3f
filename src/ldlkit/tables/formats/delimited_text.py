"""The text of a CSV file: its separator, its header and its cells."""

import csv
import io
import warnings
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from ldlkit._support.names import option
from ldlkit._support.types import Array
from ldlkit.tables.cells.missing import MISSING, MISSING_KEYS
from ldlkit.tables.formats.options import Request
from ldlkit.tables.formats.text import decode
from ldlkit.tables.tidying.header import (
    ROWS_SEARCHED,
    Header,
    find_header,
    locate_names,
)

SAMPLE = 2**20
_LARGE = 2**22
_BLANKS = sorted({*MISSING, *MISSING_KEYS})
_Rows: TypeAlias = list[list[str]]


@dataclass(frozen=True)
class DelimitedText:
    """A file's text, with its separator, its header and the first rows below that."""

    utf8: bytes
    separator: str
    header: Header
    body: list[list[str]]
    notes: list[str]
    path: Path | None
    """A large file that holds just this text, which pandas parses in parallel only from disk."""

    @classmethod
    def of(cls, content: bytes, request: Request) -> "DelimitedText":
        options = request.options
        text, notes = decode(content, options.encoding)
        if 20 * text[:1000].count("\0") > len(text[:1000]):
            raise ValueError(
                "It is in no format that ldlkit reads. If it is text, name its encoding, "
                f"as in {option('encoding', 'utf-16-le')}."
            )
        utf8 = text.encode()
        path = request.path if len(content) > _LARGE and utf8 == content else None
        separator, rows = _first_rows(utf8, request.expected)
        header = find_header(
            rows, request.expected, options.header_rows, options.missing, request.header_end
        )
        return cls(content if path else utf8, separator, header, rows[header.end :], notes, path)

    def records(self, chosen: Array) -> Iterator[list[str]]:
        """The cells of the chosen rows below the header."""
        selectors = [False] * self.header.end + chosen.tolist()
        if sum(1 for _ in _lines_of(self.utf8)) == len(selectors):
            # No cell holds a line break, so the other rows need no parsing.
            return _records_of(compress(_lines_of(self.utf8), selectors), self.separator)
        return compress(_records_of(_lines_of(self.utf8), self.separator), selectors)

    def parse(self, text_columns: set[int], decimal: str) -> pd.DataFrame:
        """The rows below the header, with columns numbered."""
        columns = range(max(map(len, [self.header.names, *self.body])))
        blanks = {i: [""] if i in text_columns else _BLANKS for i in columns}
        start = self.utf8[:SAMPLE]
        # pandas' parser miscounts rows that end in a bare CR, so those get translated.
        bare_cr = start.count(b"\r") > start.count(b"\r\n") + 1
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                _lines_of(self.utf8) if bare_cr else self.path or io.BytesIO(self.utf8),
                compression=None,
                sep=self.separator,
                skiprows=self.header.end,
                names=columns,
                index_col=False,
                dtype=dict.fromkeys(text_columns, str) or None,
                decimal=decimal,
                na_values=blanks if text_columns else _BLANKS,
                keep_default_na=False,
                skipinitialspace=f"{self.separator} ".encode() in start,
                skip_blank_lines=False,
            )
        # Stretches of one column were read as different types, as around a stray word.
        mixed = {
            place
            for place in set(frame.columns[frame.dtypes == np.dtype(object)]) - text_columns
            if pd.api.types.infer_dtype(frame[place]) != "string"
        }
        return self.parse(text_columns | mixed, decimal) if mixed else frame


def _lines_of(utf8: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8")


def _records_of(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**24))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _first_rows(utf8: bytes, expected: Collection[str]) -> tuple[str, _Rows]:
    """The separator under which the header is found and the rows fit it best, and those rows.

    `csv.Sniffer` is misled by titles, decimal commas and single columns.
    """
    start = utf8[:SAMPLE]
    readings = {
        mark: list(islice(_records_of(_lines_of(utf8), mark), ROWS_SEARCHED))
        for mark in ",;\t| "
        if mark == "\t" or mark.encode() in start
    }
    spaced = readings.pop(" ", None)
    fits = {mark: _fit(rows, expected) for mark, rows in readings.items()}
    separator = max(fits, key=fits.__getitem__)
    matches, _, width = fits[separator]
    if width > 1:
        return separator, readings[separator]
    if spaced and _fit(spaced, expected)[0] > matches:  # as R writes by default
        return " ", spaced
    return "\t", readings["\t"]  # one column, in which a comma is part of a number


def _fit(rows: _Rows, expected: Collection[str]) -> tuple[int, bool, int]:
    """How many expected names are found, whether most rows are as wide, and the header's width."""
    header, matches = locate_names(rows, expected)
    width, *widths = [len(row) for row in rows[header:] if row]
    n_fitting = 1 + max(widths.count(width), widths.count(width + 1))
    return matches, width > 1 and n_fitting > 0.8 * (1 + len(widths)), width
