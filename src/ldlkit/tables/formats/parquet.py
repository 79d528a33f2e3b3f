"""Parquet files, and folders of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ldlkit.tables.formats.frames import as_pandas, optional_module, read_frame
from ldlkit.tables.formats.options import Request
from ldlkit.tables.limits import MAX_BYTES, check_shape, check_size
from ldlkit.tables.table import Table

ENDINGS = ".parquet", ".pq"


def pyarrow(module: str = "") -> Any:
    return optional_module(f"pyarrow.{module}".rstrip("."), "Parquet")


def read_parquet(content: bytes, request: Request) -> Table:
    return read_row_groups(pyarrow().BufferReader(content), None, {}, request)


def read_row_groups(
    source: Any, row_groups: list[int] | None, partition: dict[str, object], request: Request
) -> Table:
    """`partition` holds the columns that folders named key=value stand for."""
    with opened(source) as file:
        groups = range(file.num_row_groups) if row_groups is None else row_groups
        _check_extent([file.metadata.row_group(group) for group in groups])
        alone = row_groups is None  # parts are already read side by side
        rows = file.read_row_groups(groups, use_threads=alone, use_pandas_metadata=True)
    frame = as_pandas(rows).assign(**partition)
    frame.index += 1 + request.rows_before
    return read_frame(frame, request)


@contextmanager
def opened(source: Any) -> Iterator[Any]:
    parquet, arrow = pyarrow("parquet"), pyarrow()
    try:
        with parquet.ParquetFile(source) as file:
            yield file
    except (arrow.ArrowInvalid, arrow.ArrowNotImplementedError, OSError) as error:
        raise ValueError(f"It is cut off, or not a Parquet file ({error})") from None


def files_in(folder: Path) -> dict[Path, dict[str, object]]:
    """The files that pyarrow takes for the folder's data, each with its partition."""
    dataset = pyarrow("dataset")
    found = dataset.dataset(folder, pyarrow().schema([]), format="parquet").files
    files = [file for file in found if file.lower().endswith(ENDINGS)]
    try:
        parts = dataset.dataset(files, partitioning="hive", partition_base_dir=folder.as_posix())
    except (ValueError, OSError) as error:
        raise ValueError(f"{folder}: {error}") from None
    keys = {
        Path(part.path): dataset.get_partition_keys(part.partition_expression)
        for part in parts.get_fragments()
    }
    names = dict.fromkeys(name for partition in keys.values() for name in partition)
    return {path: names | partition for path, partition in sorted(keys.items())}


def _check_extent(groups: list[Any]) -> None:
    """A list counts by its length."""
    check_shape(sum(group.num_rows for group in groups), groups[0].num_columns if groups else 0)
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    check_shape(sum(chunk.num_values for chunk in chunks), 1, "values")
    packed_text = (chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY")
    check_size(
        sum(chunk.total_uncompressed_size for chunk in packed_text), MAX_BYTES, "bytes unpacked"
    )
