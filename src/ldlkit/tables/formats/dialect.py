"""A text file's separator and first rows.

The standard library's sniffer is misled by titles, decimal commas and single columns.
"""

import csv
import io
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import TypeAlias

from ldlkit.tables.tidying.header import ROWS_SEARCHED, locate_names

_Rows: TypeAlias = list[list[str]]


def lines_of(utf8: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(utf8), "utf-8")


def records_of(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**24))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def first_rows(utf8: bytes, expected: Collection[str]) -> tuple[str, _Rows]:
    """The separator under which the header is found and the rows fit it best, and those rows."""
    start = utf8[: 2**20]
    readings = {
        mark: list(islice(records_of(lines_of(utf8), mark), ROWS_SEARCHED))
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
