"""A large CSV file, or Parquet files, as parts that can each be read alone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ldlkit._support.files import PathLike
from ldlkit._support.types import Array
from ldlkit.tables.formats import parquet
from ldlkit.tables.formats.archives import GZIP, ZIP
from ldlkit.tables.formats.delimited import read_delimited
from ldlkit.tables.formats.delimited_text import DelimitedText
from ldlkit.tables.formats.known import CSV, PARQUET, format_of
from ldlkit.tables.formats.options import ReadOptions, Request
from ldlkit.tables.limits import MAX_BYTES
from ldlkit.tables.table import Table

PART_BYTES = 2**24
_PART_CELLS = 2**21
_LARGE_FILE = 2**28


@dataclass(frozen=True)
class TextPart:
    """A stretch of whole rows, to be read under the file's first `head` bytes."""

    path: Path
    head: int
    head_rows: int
    start: int
    end: int
    rows_before: int

    def read(self, request: Request) -> Table:
        with self.path.open("rb") as file:
            head = file.read(self.head)
            file.seek(self.start)
            content = head + file.read(self.end - self.start)
        request = replace(request, rows_before=self.rows_before, header_end=self.head_rows)
        return read_delimited(content, request)


@dataclass(frozen=True)
class ParquetPart:
    path: Path
    row_groups: list[int]
    rows_before: int
    partition: dict[str, object]

    def read(self, request: Request) -> Table:
        request = replace(request, rows_before=self.rows_before)
        return parquet.read_row_groups(self.path, self.row_groups, self.partition, request)


Part = TextPart | ParquetPart


def is_parquet_folder(path: Path) -> bool:
    return path.is_dir() and any(file.suffix.lower() in parquet.ENDINGS for file in path.rglob("*"))


def needs_parts(source: PathLike) -> bool:
    """Whether it cannot be read whole."""
    path = Path(source)
    return is_parquet_folder(path) or (path.is_file() and path.stat().st_size > MAX_BYTES)


def suits_parts(source: PathLike, expected: Collection[str]) -> bool:
    """Whether it needs parts, or is large and can be cut into them."""
    path = Path(source)
    if needs_parts(path) or not path.is_file() or path.stat().st_size <= _LARGE_FILE:
        return needs_parts(path)
    try:
        return bool(parts_of(path, expected))
    except ValueError:
        return False


def parts_of(
    source: PathLike, expected: Collection[str], options: ReadOptions | None = None
) -> list[Part]:
    """Of the `options`, the encoding and the number of header rows matter here."""
    if str(source) == "-":
        raise ValueError("Standard input cannot be read in blocks.")
    path = Path(source).resolve()  # workers may run in another folder
    files = parquet.files_in(path) if path.is_dir() else {path: {}}
    request = Request(str(source), options or ReadOptions(), expected)
    parts: list[Part] = []
    for file, partition in files.items():
        try:
            parts += _parts_of_file(file, partition, request)
        except ValueError as error:
            raise ValueError(f"{file}: {error}") from None
    if not parts:
        raise ValueError(f"{source} holds no rows of CSV or Parquet.")
    return parts


def _parts_of_file(path: Path, partition: dict[str, object], request: Request) -> Iterator[Part]:
    with path.open("rb") as file:
        start = file.read(1000)
    kind = format_of(start, path.suffix.lower())
    if start.startswith((GZIP, ZIP)) or kind not in (CSV, PARQUET) or path.suffix == ".mat":
        raise ValueError("Only CSV and Parquet files that are not packed can be read in blocks.")
    return _text_parts(path, request) if kind is CSV else _parquet_parts(path, partition)


def _parquet_parts(path: Path, partition: dict[str, object]) -> Iterator[ParquetPart]:
    with parquet.opened(path) as file:
        metadata = file.metadata
    groups: list[int] = []
    before = n_rows = 0
    for group in range(metadata.num_row_groups):
        groups.append(group)
        n_rows += metadata.row_group(group).num_rows
        if n_rows and (
            n_rows * metadata.num_columns >= _PART_CELLS or group == metadata.num_row_groups - 1
        ):
            yield ParquetPart(path, groups, before, partition)
            groups, before, n_rows = [], before + n_rows, 0


def _text_parts(path: Path, request: Request) -> Iterator[TextPart]:
    with path.open("rb") as file:
        first = file.read(PART_BYTES)
        if first[:1000].count(b"\0") > 4:
            raise ValueError("UTF-16 cannot be read in blocks. Save it as UTF-8.")
        ends = _row_ends(first + b"\n")
        head_rows = DelimitedText.of(first[: first.rfind(b"\n") + 1] or first, request).header.end
        if head_rows > len(ends) or b"\n" not in first:
            raise ValueError("Its rows cannot be told apart in blocks. Check quotes and line ends.")
        head = ends[head_rows - 1]
        start, rows_before, size = file.seek(head), 0, path.stat().st_size
        while chunk := file.read(PART_BYTES):
            ends = _row_ends(chunk)
            if size - start < 2 * PART_BYTES:  # the rest, lest a footer be a part by itself
                yield TextPart(path, head, head_rows, start, size, rows_before)
                return
            if not ends.size:
                raise ValueError(f"A row near byte {start:,} never ends; a quote may be open.")
            yield TextPart(path, head, head_rows, start, start + ends[-1], rows_before)
            start, rows_before = file.seek(start + ends[-1]), rows_before + len(ends)


def _row_ends(chunk: bytes) -> Array:
    """Just past each line break that is outside quotes."""
    codes = np.frombuffer(chunk, np.uint8)
    breaks = np.flatnonzero(codes == ord("\n"))
    if b'"' in chunk:
        # A quote in the middle of a cell, as in 5" nail, neither opens nor closes anything.
        quotes, edges = np.flatnonzero(codes == ord('"')), np.frombuffer(b',;\t|\r\n"', np.uint8)
        padded = np.pad(codes, 1, constant_values=ord("\n"))
        quotes = quotes[np.isin(padded[quotes], edges) | np.isin(padded[quotes + 2], edges)]
        breaks = breaks[np.searchsorted(quotes, breaks) % 2 == 0]
    return breaks + 1
