"""Turning users' input into arrays, with errors that name the place."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Self, SupportsInt

import numpy as np

from ldlkit._support.types import Array, Data, Matrix

MAX_CELLS = 500_000_000
"""The most cells of data that are held in memory at once."""

_BLOCK_CELLS = 2**18


def row_blocks(
    n_rows: int, n_columns: int, cells: int = _BLOCK_CELLS, least: int = 256
) -> Iterator[slice]:
    """Slices of rows whose temporary copies stay small."""
    step = max(cells // max(n_columns, 1), least)
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def by_position(values: Data) -> Data:
    """What to index, so that a data frame counts its rows and columns as an array does."""
    return getattr(values, "iloc", values)


def dense(rows: Matrix) -> Array:
    return rows.toarray() if hasattr(rows, "toarray") else rows


def column_squares(rows: Matrix) -> Array:
    """The sum of squares of each column, without a dense copy."""
    if hasattr(rows, "toarray"):
        return rows.power(2).sum(axis=0)
    if rows.flags.f_contiguous and rows.dtype == float:
        return np.vecdot(rows.T, rows.T)
    return np.einsum("ij,ij->j", rows, rows, dtype=float)


def by_column(matrix: Matrix) -> tuple[Array, Array, Array | None]:
    """For compiled loops: the cells, where each column starts, and for a CSC matrix their rows."""
    if hasattr(matrix, "indices"):
        # Unsigned positions spare the loop its check for negative ones.
        return matrix.data, matrix.indptr, matrix.indices.view(f"u{matrix.indices.itemsize}")
    return matrix.ravel("F"), np.arange(matrix.shape[1] + 1) * len(matrix), None


class RowError(ValueError):
    """A fault in one row. Whoever checked only a block of the rows can say where that began."""

    def __init__(self, fault: str, row: SupportsInt, rest: str = ".") -> None:
        super().__init__(fault, int(row), rest)

    def __str__(self) -> str:
        return "{} in row {}{}".format(*self.args)

    @classmethod
    def in_cell(
        cls, fault: str, values: Data, row: SupportsInt, column: int, rest: str = "."
    ) -> Self:
        """A data frame's column goes by its name."""
        name = repr(str(values.columns[column])) if hasattr(values, "columns") else column
        return cls(fault, row, f", column {name}{rest}")

    def counted_from(self, first_row: int | None) -> "RowError":
        fault, row, rest = self.args
        if first_row is None:
            return RowError(fault, row, f" of a partition{rest}")
        return RowError(fault, first_row + row, rest)


def check_row_order(**parts: Data) -> None:
    """Refuse data frames that would be paired one way by position, and another by row name."""
    named = [(name, part.index) for name, part in parts.items() if hasattr(part, "iloc")]
    for (first, rows), (second, others) in pairwise(named):
        if (
            len(rows) == len(others)
            and not rows.equals(others)
            and rows.isin(others).all()
            and others.isin(rows).all()
        ):
            raise ValueError(
                f"{first} and {second} have the same row names in another order. Pair them by name "
                f"with {second}.loc[{first}.index], or by position with {second}.to_numpy()."
            )


def describe(value: float) -> str:
    if np.isnan(value):
        return "a missing value (NaN)"
    return "an infinite value (inf)" if np.isinf(value) else f"a negative value ({value:g})"


def as_floats(values: Data, name: str) -> Array:
    """`values` as a dense float64 array, without a copy where possible."""
    values = dense(values)
    try:
        if hasattr(values, "columns") and hasattr(values, "iloc"):
            return values.to_numpy(dtype=np.float64, na_value=np.nan)
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        locate_non_number(values, name)
        raise


def locate_non_number(values: Data, name: str) -> None:
    """Raise a ValueError at the first ragged row or piece of text in `values`, if any."""
    cells = np.asarray(values, dtype=object)
    if cells.ndim == 1 and all(np.ndim(row) == 1 for row in cells):
        for index, row in enumerate(cells):
            if len(row) != len(cells[0]):
                raise ValueError(
                    f"{name} has {len(row)} values in row {index} but {len(cells[0])} in row 0."
                ) from None
    if cells.ndim != 2:
        return
    for (index, column), cell in np.ndenumerate(cells):
        if isinstance(cell, str):
            try:
                float(cell)
            except ValueError:
                fault = f"{name} has text ({cell!r})"
                raise RowError.in_cell(fault, values, index, column) from None


def as_weights(sample_weight: Data, n_rows: int) -> Array:
    """One finite, non-negative weight for each row; None gives ones."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = as_floats(sample_weight, "sample_weight")
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but there are {n_rows} rows.")
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if bad.size:
        raise RowError(f"sample_weight has {describe(weights[bad[0]])}", bad[0])
    if not weights.any():
        raise ValueError("sample_weight is zero in every row.")
    return weights


def sums_by(numbers: Array, values: Array) -> Array:
    """The sum of the rows that have each number."""
    from scipy import sparse

    n_rows = len(numbers)
    return sparse.csr_array((np.ones(n_rows), (numbers, np.arange(n_rows)))) @ values
