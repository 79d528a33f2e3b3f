from pathlib import Path
from typing import Any

from ldlkit.tables.formats.header import MAX_CELLS, check_size
from ldlkit.tables.table import Table


def pyarrow_parquet() -> Any:
    try:
        from pyarrow import parquet
    except ImportError:
        raise ValueError("Parquet needs the pyarrow package: pip install pyarrow") from None
    return parquet


def read_parquet(path: Path, name: str) -> Table:
    parquet = pyarrow_parquet()
    try:
        file = parquet.ParquetFile(path)
    except (ValueError, OSError) as error:
        raise ValueError(f"It is cut off, or not a Parquet file ({error})") from None
    with file:
        check_size(file.metadata.num_rows * file.metadata.num_columns, MAX_CELLS, "cells")
        frame = file.read().to_pandas()
    frame = frame.reset_index(drop=not any(frame.index.names))
    frame.index += 1
    return Table(name, frame)
