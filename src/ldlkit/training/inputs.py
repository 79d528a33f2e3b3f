"""From what users pass to `fit` and `predict` to checked arrays."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from ldlkit._support.arrays import (
    RowError,
    as_floats,
    by_position,
    dense,
    describe,
    locate_non_number,
)
from ldlkit._support.names import listing
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.simplex import as_distributions, one_hot

MAX_LABELS = 2000


def check_features(estimator: Any, X: Data, *, reset: bool) -> Matrix:
    """X as finite floats, dense or CSR; `reset` records its width and names on the estimator."""
    checked = _validated(estimator, X, reset)
    if sparse.issparse(checked):
        checked = sparse.csr_array(checked, dtype=np.float64, copy=not checked.has_canonical_format)
        checked.sum_duplicates()
    with np.errstate(over="ignore", invalid="ignore"):
        suspects = np.flatnonzero(~np.isfinite(checked @ np.ones(checked.shape[1], checked.dtype)))
    for row in suspects:
        values = checked[[row]].toarray()[0] if sparse.issparse(checked) else checked[row]
        for column in np.flatnonzero(~np.isfinite(values)):
            raise RowError.in_cell(f"X has {describe(values[column])}", X, row, int(column))
    return checked


def _validated(estimator: Any, X: Data, reset: bool) -> Matrix:
    accepted = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}
    try:
        return validate_data(estimator, X, reset=reset, ensure_all_finite=False, **accepted)
    except ValueError as error:
        if "could not convert" in str(error) or "inhomogeneous" in str(error):
            locate_non_number(X, "X")
        raise


def label_names(D: Data, n_labels: int) -> Array:
    """A data frame's column names, or else the columns' numbers."""
    check_label_count(n_labels)
    if not hasattr(D, "columns"):
        return np.arange(n_labels)
    names = list(D.columns)
    if len(set(names)) < len(names):
        raise ValueError(
            f"D repeats the labels {listing({n for n in names if names.count(n) > 1})}."
        )
    if all(isinstance(name, int | float | np.number) for name in names):
        return np.array(names)
    return np.array([str(name) for name in names], dtype=object)


def check_label_count(n_labels: int) -> None:
    if n_labels > MAX_LABELS:
        raise ValueError(f"There are {n_labels:,} labels; the limit is {MAX_LABELS:,}.")


def shape_of(y: Data) -> tuple[int, ...]:
    return y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape


def is_class_labels(y: Data) -> bool:
    """Whether y holds one class for each row, and not a distribution."""
    shape = shape_of(y)
    if len(shape) == 1 and isinstance(y, list) and y and np.ndim(y[0]):
        return False  # ragged rows
    return len(shape) == 1 or (shape[1:] == (1,) and not _holds_fractions(y))


def _holds_fractions(column: Data) -> bool:
    values = np.asarray(dense(column))
    return values.dtype.kind == "f" and bool(((values > 0) & (values < 1)).any())


def with_rest(D: Data) -> Data:
    """A single column of shares means two labels: the share and its rest."""
    if shape_of(D)[1:] != (1,):
        return D
    share, name = as_floats(D, "D")[:, 0], getattr(D, "columns", [0])[0]
    if (share > 1).any():
        problem = RowError(
            f"D has only one column, so it must hold shares from 0 to 1, but has {share.max():g}",
            int(share.argmax()),
            ". Divide percentages by 100, or give counts a column for each label.",
        )
        if isinstance(name, str):
            raise problem
        # scikit-learn's estimator checks fit any numbers in one unnamed column.
        warnings.warn(f"{problem} Until then, every prediction is 1.", stacklevel=2)
        return D
    both = np.column_stack([share, 1 - share])
    if not isinstance(name, str):
        return both
    from pandas import DataFrame

    return DataFrame(both, columns=[name, f"not {name}"])


def encode_classes(y: Data) -> tuple[Array, Array]:
    """One-hot rows, and the classes in sorted order."""
    from pandas import isna

    labels = column_or_1d(y, warn=True)
    missing = np.flatnonzero(
        np.isinf(labels) | isna(labels) if labels.dtype.kind == "f" else isna(labels)
    )
    if missing.size:
        raise RowError("y has a missing or infinite label (NaN, inf)", missing[0])
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    check_label_count(len(classes))
    return one_hot(codes, len(classes)), classes


def in_label_order(D: Data, names: Array) -> Data:
    """D with its columns in the model's order, where both name them."""
    D = with_rest(D) if len(names) == 2 else D
    unnamed = np.array_equal(names, np.arange(len(names)))
    if not hasattr(D, "columns") or unnamed or list(D.columns) == list(range(D.shape[1])):
        return D
    given, names = [str(name) for name in D.columns], names.astype(str)
    if set(given) != set(names):
        raise ValueError(f"D has the labels {listing(given)}; the model has {listing(names)}.")
    return by_position(D)[:, [given.index(name) for name in names]]


def over_labels(y: Data, names: Array) -> Array:
    """Distributions or class labels, as distributions over a fitted model's labels."""
    if not is_class_labels(y):
        D = as_distributions(in_label_order(y, names))
        if D.shape[1] != len(names):
            raise ValueError(f"D has {D.shape[1]} labels, but the model has {len(names)}.")
        return D
    rows, seen = encode_classes(y)
    if unknown := set(seen.tolist()) - set(names.tolist()):
        raise ValueError(f"y has classes that the model does not: {listing(unknown)}.")
    return rows @ (seen[:, None] == names)


def as_votes(votes: Data, n_rows: int) -> Array:
    if shape_of(votes) != (n_rows,):
        raise ValueError(f"votes has shape {shape_of(votes)}, but there are {n_rows} rows.")
    numbers = as_floats(np.reshape(np.asarray(votes), (-1, 1)), "votes")[:, 0]
    if not (fine := np.isfinite(numbers) & (numbers >= 1)).all():
        row = int(fine.argmin())
        raise RowError(f"votes must be at least 1, but is {numbers[row]:g}", row)
    return numbers


def encode_groups(groups: Data, n_rows: int) -> Array | None:
    if groups is None:
        return None
    from pandas import factorize

    if shape_of(groups) != (n_rows,):
        raise ValueError(f"groups has shape {shape_of(groups)}, but there are {n_rows} rows.")
    codes, _ = factorize(np.asarray(groups), sort=True)
    if codes.min() < 0:
        raise ValueError(f"groups has a missing value in row {codes.argmin()}.")
    return codes
