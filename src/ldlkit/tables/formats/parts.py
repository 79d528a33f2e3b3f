"""A large CSV file, or Parquet files, as parts that can each be read alone."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ldlkit._support.files import PathLike
from ldlkit._support.types import Array
from ldlkit.tables.formats.delimited import header_row
from ldlkit.tables.formats.parquet import ENDINGS, pyarrow_parquet

PART_BYTES = 2**24
_PART_CELLS = 2**22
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


Part = TextPart | ParquetPart


def is_large(source: PathLike) -> bool:
    """Whether it is a folder, or a file that is better read in parts."""
    path = Path(source)
    if path.suffix.lower() in {".xlsx", ".xlsm", ".mat"}:
        return False
    return (path.is_dir() and any(_parquet_files(path))) or (
        path.is_file() and path.stat().st_size > _LARGE_FILE
    )


def parts_of(source: PathLike, expected: Collection[str]) -> list[Part]:
    path = Path(source).resolve()  # workers may run in another folder
    if path.is_dir():
        parts: list[Part] = [part for file in _parquet_files(path) for part in _parquet_parts(file)]
    elif path.suffix.lower() in ENDINGS:
        parts = list(_parquet_parts(path))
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


def _parquet_parts(path: Path) -> Iterator[ParquetPart]:
    try:
        metadata = pyarrow_parquet().read_metadata(path)
    except (ValueError, OSError) as error:
        raise ValueError(f"{path}: {error}") from None
    groups: list[int] = []
    before = n_rows = 0
    for group in range(metadata.num_row_groups):
        groups.append(group)
        n_rows += metadata.row_group(group).num_rows
        if n_rows and (
            n_rows * metadata.num_columns >= _PART_CELLS or group == metadata.num_row_groups - 1
        ):
            yield ParquetPart(path, groups, before)
            groups, before, n_rows = [], before + n_rows, 0


def _text_parts(path: Path, expected: Collection[str]) -> Iterator[TextPart]:
    with path.open("rb") as file:
        first = file.read(PART_BYTES)
        if first.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise ValueError(f"{path}: UTF-16 cannot be read in blocks. Save it as UTF-8.")
        head = _row_ends(first + b"\n")[header_row(first[: first.rfind(b"\n") + 1], expected)]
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
        breaks = breaks[np.searchsorted(np.flatnonzero(codes == ord('"')), breaks) % 2 == 0]
    return breaks + 1
