"""How large a table that is read into memory may be."""

from ldlkit._support.arrays import MAX_CELLS

MAX_BYTES = 2**31
MAX_COLUMNS = 100_000


def check_size(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise ValueError(f"It has {amount:,} {unit}; the limit is {limit:,}.")


def check_shape(n_rows: int, n_columns: int, unit: str = "cells") -> None:
    check_size(n_columns, MAX_COLUMNS, "columns")
    check_size(n_rows * n_columns, MAX_CELLS, unit)
