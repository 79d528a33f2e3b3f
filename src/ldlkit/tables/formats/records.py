"""JSON and JSON Lines.

A table is a list of records, a record on each line, one of pandas' layouts, or an object keyed by
id, whose keys become the column "id" and whose bare lists become "values". It may lie inside a
wrapper such as {"data": [...]}.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.names import canonical, listing
from ldlkit.tables.formats.frames import read_frame, whole_numbers
from ldlkit.tables.formats.options import Request
from ldlkit.tables.formats.text import decode
from ldlkit.tables.limits import check_shape, check_size
from ldlkit.tables.table import Table

_NOT_SPACE = re.compile(r"\S")
_LONGEST_NAME = 2000


def read_json(content: bytes, request: Request) -> Table:
    """One document that holds a table, or else a record after another."""
    check_shape(content.count(b","), 1, "values or so")
    text, notes = decode(content, request.options.encoding)
    try:
        documents = list(_documents(text))
        if len(documents) == 1:
            documents = _records_in(documents[0], request.expected)
        frame = _as_frame(documents)
    except json.JSONDecodeError as error:
        raise ValueError(f"It is cut off, or not JSON ({error}).") from None
    except RecursionError:
        raise ValueError("It is nested too deeply to be a table.") from None
    table = read_frame(frame, request)
    table.notes += notes
    return table


def _documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while found := _NOT_SPACE.search(text, position):
        document, position = decoder.raw_decode(text, found.start())
        yield document


def _records_in(document: Any, expected: Collection[str]) -> list[Any]:
    """Of the ways to take it for a table, the first that has most of the expected columns."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    wanted = set(map(canonical, expected))

    def n_expected(records: list[Any]) -> int:
        names = {canonical(name) for record in records[:20] for name, _ in _fields(record)}
        return len(wanted & names)

    return max(_readings(document), key=n_expected)


def _readings(document: dict[str, Any]) -> Iterator[list[Any]]:
    values = list(document.values())
    if _holds(list, document.get("data")) and isinstance(document.get("columns"), list):
        yield _named(document["columns"], document["data"])
    by_row = _holds(dict, values)
    # pandas writes an object for each column, keyed by the rows' numbers.
    if by_row and not all(list(value)[:1] == ["0"] != list(document)[:1] for value in values):
        yield _keyed_by_id(document)
    yield from sorted((value for value in values if _holds(dict, value)), key=len, reverse=True)
    if by_row or (_holds(list, values) and len(set(map(len, values))) == 1):
        rows: dict[object, dict[str, Any]] = defaultdict(dict)
        for name, cells in document.items():
            for row, cell in cells.items() if by_row else enumerate(cells):
                rows[row][name] = cell
        yield list(rows.values())
    if by_row:
        yield _keyed_by_id(document)
    if _holds(list, values):
        yield [{"id": key, "values": value} for key, value in document.items()]
    for value in values[:20]:  # the table may lie beside facts about it
        if isinstance(value, dict):
            yield from (records for records in _readings(value) if len(records) > 1)
    yield [document]


def _holds(kind: type, values: Any) -> bool:
    return isinstance(values, list) and {type(value) for value in values} == {kind}


def _keyed_by_id(document: dict[str, dict[str, Any]]) -> list[dict[str, Any]]:
    name = "key" if any("id" in record for record in document.values()) else "id"
    return [{name: key, **record} for key, record in document.items()]


def _named(names: list[Any], rows: Iterable[list[Any]]) -> list[dict[str, Any]]:
    keys = list(map(str, names))
    if len(set(keys)) < len(keys) or any(len(row) != len(keys) for row in rows):
        raise ValueError(f"Each list needs one value for each of the names {listing(keys)}.")
    return [dict(zip(keys, row, strict=True)) for row in rows]


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    check_size(len(prefix), _LONGEST_NAME, "characters in the name of a nested field")
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _as_frame(records: list[Any]) -> pd.DataFrame:
    """Not by `pandas.json_normalize`, which would fill a table too large before it is measured."""
    if _holds(list, records):
        records = _named(records[0], records[1:])
    if not records:
        raise ValueError("It is empty.")
    columns: dict[str, dict[int, Any]] = {}
    for row, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise ValueError(f"Row {row} is not a record with named fields.")
        for name, value in _fields(record):
            if name not in columns:
                check_shape(len(records), len(columns) + 1, "cells or more")
                columns[name] = {}
            if value is not None and value != "":
                columns[name][row] = value
    # A null in place of a nested record is no column of its own.
    parents = {name[: dot.start()] for name in columns for dot in re.finditer(r"\.", name)}
    rows = pd.RangeIndex(1, len(records) + 1)
    kept = {name: cells for name, cells in columns.items() if cells or name not in parents}
    return pd.DataFrame({name: _column(cells, rows) for name, cells in kept.items()}, rows)


def _column(cells: dict[int, Any], rows: pd.Index) -> pd.Series:
    column = pd.Series(list(cells.values()), np.fromiter(cells, np.int64), object)
    if column.infer_objects().dtype.kind in "iu" and len(column) < len(rows):
        return whole_numbers(column.infer_objects().convert_dtypes().reindex(rows))
    return column.reindex(rows).infer_objects()
