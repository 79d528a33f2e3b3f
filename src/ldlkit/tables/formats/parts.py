"""A large CSV file, or Parquet files, as parts that can each be read alone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from ldlkit._support.files import PathLike
from ldlkit._support.types import Array
from ldlkit.tables.formats.delimited import header_row
from ldlkit.tables.formats.parquet import ENDINGS, pyarrow_parquet
from ldlkit.tables.limits import MAX_BYTES

PART_BYTES = 2**24
_PART_CELLS = 2**21
_LARGE_FILE = 2**28


@dataclass(frozen=True)
class TextPart:
    """A stretch of whole rows, to be read under the file's first `head` bytes."""

    path: Path
    head: int
    start: int
    end: int
    rows_before: int

    def read(self) -> bytes:
        with self.path.open("rb") as file:
            head = file.read(self.head)
            file.seek(self.start)
            return head + file.read(self.end - self.start)


@dataclass(frozen=True)
class ParquetPart:
    path: Path
    row_groups: list[int]
    rows_before: int
    partition: dict[str, str]
    """The columns that folders named key=value stand for."""


Part = TextPart | ParquetPart


def is_parquet_folder(path: Path) -> bool:
    return path.is_dir() and any(_parquet_files(path))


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


def parts_of(source: PathLike, expected: Collection[str]) -> list[Part]:
    path = Path(source).resolve()  # workers may run in another folder
    if path.is_dir():
        parts: list[Part] = [
            part for file in _parquet_files(path) for part in _parquet_parts(file, path)
        ]
    elif path.suffix.lower() in ENDINGS:
        parts = list(_parquet_parts(path, path.parent))
    elif str(source) == "-" or path.suffix.lower() in {".xlsx", ".xlsm", ".mat"}:
        raise ValueError("Only CSV and Parquet files can be read in blocks.")
    else:
        parts = list(_text_parts(path, expected))
    if not parts:
        raise ValueError(f"{source} holds no rows of CSV or Parquet.")
    return parts


def _parquet_files(folder: Path) -> list[Path]:
    files = sorted(
        path for path in folder.rglob("*") if path.suffix.lower() in ENDINGS and path.is_file()
    )
    return [path for path in files if not path.name.startswith((".", "_"))]


def _parquet_parts(path: Path, root: Path) -> Iterator[ParquetPart]:
    try:
        metadata = pyarrow_parquet().read_metadata(path)
    except (ValueError, OSError) as error:
        raise ValueError(f"{path}: {error}") from None
    folders = (unquote(name).partition("=") for name in path.relative_to(root).parent.parts)
    partition = {key: value for key, equals, value in folders if equals}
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


def _text_parts(path: Path, expected: Collection[str]) -> Iterator[TextPart]:
    with path.open("rb") as file:
        first = file.read(PART_BYTES)
        if first.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise ValueError(f"{path}: UTF-16 cannot be read in blocks. Save it as UTF-8.")
        ends = _row_ends(first + b"\n")
        header = header_row(first[: first.rfind(b"\n") + 1] or first, expected)
        if header >= len(ends) or b"\n" not in first:
            raise ValueError(
                f"{path}: Its rows cannot be told apart in blocks. Check quotes and line ends."
            )
        head = ends[header]
        start, rows_before, size = file.seek(head), 0, path.stat().st_size
        while chunk := file.read(PART_BYTES):
            ends = _row_ends(chunk)
            if size - start < 2 * PART_BYTES:  # the rest, lest a footer be a part by itself
                yield TextPart(path, head, start, size, rows_before)
                return
            if not ends.size:
                raise ValueError(
                    f"{path}: A row near byte {start:,} never ends; a quote may be open."
                )
            yield TextPart(path, head, start, start + ends[-1], rows_before)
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
