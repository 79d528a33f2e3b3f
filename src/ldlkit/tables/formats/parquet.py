from pathlib import Path
from typing import Any

from ldlkit._support.arrays import MAX_CELLS
from ldlkit.tables.limits import check_size
from ldlkit.tables.table import Table

ENDINGS = {".parquet", ".pq"}


def pyarrow_parquet() -> Any:
    try:
        from pyarrow import parquet
    except ImportError:
        raise ValueError("Parquet needs the pyarrow package: pip install pyarrow") from None
    return parquet


def read_parquet(
    path: Path, name: str, row_groups: list[int] | None = None, rows_before: int = 0
) -> Table:
    parquet = pyarrow_parquet()
    try:
        file = parquet.ParquetFile(path)
    except (ValueError, OSError) as error:
        raise ValueError(f"It is cut off, or not a Parquet file ({error})") from None
    with file:
        groups = range(file.num_row_groups) if row_groups is None else row_groups
        n_rows = sum(file.metadata.row_group(group).num_rows for group in groups)
        check_size(n_rows * file.metadata.num_columns, MAX_CELLS, "cells")
        alone = row_groups is None  # parts are already read side by side
        rows = file.read_row_groups(groups, use_threads=alone, use_pandas_metadata=True)
        frame = rows.to_pandas(use_threads=alone)
    frame = frame.reset_index(drop=not any(frame.index.names))
    frame.index += 1 + rows_before
    return Table(name, frame)
