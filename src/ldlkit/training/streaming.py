"""Training rows that are read block by block.

Such a fit tunes on a sample of the rows, exactly as a small one does on all of them. Only its
final solve goes through the blocks.

A first pass sums the means and spreads. The final solve takes one pass for least squares, and else
one for each iteration. Dense arrays in memory go the same way if they have over twice the sample's
rows and at most 2,000 features, so that all sources agree within `tol`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from ldlkit._support.arrays import (
    MAX_CELLS,
    RowError,
    as_weights,
    by_position,
    check_row_order,
    row_blocks,
)
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.training import inputs
from ldlkit.training.blocks import Blocks, DaskBlocks, LocalBlocks
from ldlkit.training.rows import TrainingSet, Whole
from ldlkit.training.sampling import even_sample
from ldlkit.training.scaling import RunningSpread, best_storage
from ldlkit.training.target import Target

STREAMING_MODELS = (
    "auto, network, logit, ordered-logit or dirichlet, or ldlsf, ldlm or sa-bfgs with solver, "
    "kernel and nonnegative at their defaults"
)

_SAMPLE_ROWS = 30_000
_SAMPLE_CELLS = 4_000_000
_BLOCK_CELLS = 2**20


@dataclass(frozen=True)
class RawBlock:
    """Some rows of what `fit` was given, not yet checked."""

    X: Data
    y: Data
    weights: Data = None
    groups: Array | None = None
    votes: Data = None
    first_row: int | None = None


def refusal(estimator: Any) -> ValueError:
    return ValueError(
        f"{estimator!r} needs all rows in memory, and at most {MAX_CELLS:,} cells. "
        f"For more, use {STREAMING_MODELS}."
    )


def is_dask(X: Data) -> bool:
    return hasattr(X, "to_delayed")


def is_long(X: Data) -> bool:
    """Whether X is dense, and has far more rows than tuning needs."""
    shape: Any = getattr(X, "shape", ())
    if sparse.issparse(X) or len(shape) != 2 or not 0 < shape[1] <= 2000:
        return False
    return shape[0] > 2 * sample_size(shape[1])


def as_blocks(X: Data, y: Data, sample_weight: Data, groups: Data, votes: Data) -> Blocks:
    """Blocks of `RawBlock`s, from long arrays or from Dask's collections."""
    if isinstance(X, Blocks):
        return X
    if is_dask(X):
        if groups is not None or votes is not None:
            raise ValueError("groups and votes cannot be used with Dask's arrays and data frames.")
        return _dask_blocks(X, y, sample_weight)
    n_rows, y = X.shape[0], y if hasattr(y, "shape") else np.asarray(y)
    if y.shape[:1] != (n_rows,):
        raise ValueError(f"X has {n_rows} rows but D has shape {y.shape}.")
    check_row_order(X=X, D=y, sample_weight=sample_weight, groups=groups, votes=votes)
    weights = None if sample_weight is None else as_weights(sample_weight, n_rows)
    y, groups = y.tocsr() if sparse.issparse(y) else y, inputs.encode_groups(groups, n_rows)
    parts = X, y, weights, groups, None if votes is None else inputs.as_votes(votes, n_rows)

    def cut(rows: slice) -> RawBlock:
        X, y, weights, groups, votes = (_rows_of(part, rows) for part in parts)
        return RawBlock(X, y, weights, groups, votes, rows.start)

    loaders = [partial(cut, rows) for rows in row_blocks(n_rows, X.shape[1], _BLOCK_CELLS)]
    return LocalBlocks(loaders, spill=isinstance(X, np.memmap))


def _rows_of(part: Data, rows: slice) -> Data:
    if isinstance(part, Target):
        return part.take(rows)
    return None if part is None else by_position(part)[rows]


def _dask_blocks(X: Data, y: Data, weights: Data) -> Blocks:
    import dask.array
    from dask.delayed import delayed

    starts: list[int | None] = [None] * X.npartitions
    given = [X, y] if weights is None else [X, y, weights]
    if isinstance(X, dask.array.Array):
        X = X.compute_chunk_sizes() if np.isnan(X.shape[0]) else X
        if any(np.shape(part)[:1] != X.shape[:1] for part in given[1:]):
            raise ValueError(f"X has {X.shape[0]} rows, but D or sample_weight has another number.")
        given = [dask.array.asarray(part) for part in (X, *given[1:])]
        given = [part.rechunk((X.chunks[0], *[-1] * (part.ndim - 1))) for part in given]
        starts = np.cumsum([0, *X.chunks[0][:-1]]).tolist()
    elif not all(is_dask(part) and part.npartitions == X.npartitions for part in given):
        raise ValueError("With a Dask data frame, D and sample_weight need the same partitions.")
    columns = map(_delayed_parts, given)
    return DaskBlocks(
        [
            delayed(RawBlock)(*parts, first_row=start)
            for start, *parts in zip(starts, *columns, strict=True)
        ]
    )


def map_rows(function: Callable[[Data], Array], X: Data, example: Array) -> Data:
    """A lazy Dask array of `function` of each block. `example` is its result for one row."""
    import dask.array

    X = X.rechunk({1: -1}) if isinstance(X, dask.array.Array) else X
    lengths = X.chunks[0] if isinstance(X, dask.array.Array) else [np.nan] * X.npartitions

    def of_block(rows: Data) -> Array:
        return function(rows) if len(rows) else example[:0]

    parts = [
        dask.array.from_delayed(
            dask.delayed(of_block)(part), (length, *example.shape[1:]), example.dtype
        )
        for part, length in zip(_delayed_parts(X), lengths, strict=True)
    ]
    return dask.array.concatenate(parts)


def _delayed_parts(collection: Data) -> list[Any]:
    parts = collection.to_delayed()
    return parts if isinstance(parts, list) else list(parts.ravel())


@dataclass(frozen=True)
class _Checked:
    rows: TrainingSet
    features: dict[str, Any]
    """Their number and names, as scikit-learn records them on an estimator."""


@dataclass(frozen=True)
class _Summary:
    n_rows: int
    spread: RunningSpread
    label_sums: Array
    features: dict[str, Any]


def sample_of(estimator: Any, raw: Blocks, *, largest: bool = False) -> TrainingSet:
    """A sample that knows the `whole`. The estimator learns the number and names of features.

    It is smaller for many features, unless the `largest` is asked for.
    """
    if not estimator.can_stream():
        raise refusal(estimator)
    blank = clone(estimator)
    classes = _classes_of(raw) if hasattr(blank, "predict_proba") else None
    checked = raw.map(partial(_check, blank, classes))
    checked = checked.stored() if checked.in_memory else checked
    summaries = list(checked.map(_summarise).results())
    filled = [summary for summary in summaries if summary]
    if not filled:
        raise ValueError("There are no rows with a weight above zero.")
    vars(estimator).update(filled[0].features)
    counts = np.array([summary.n_rows if summary else 0 for summary in summaries])
    blocks = checked.map(lambda block: block and block.rows)
    size = _SAMPLE_ROWS if largest else sample_size(estimator.n_features_in_)
    picks = even_sample(blocks, counts, size)
    spread = sum((summary.spread for summary in filled[1:]), filled[0].spread)
    mean = sum(summary.label_sums for summary in filled) / spread.total_weight
    return TrainingSet(
        _stacked([pick.X for pick in picks]),
        Target.joined(*(pick.target for pick in picks)),
        whole=Whole(blocks.only(counts > 0), spread, mean, size),
    )


def sample_size(n_features: int) -> int:
    return min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // n_features, 5000))


def _stacked(parts: list[Matrix]) -> Matrix:
    if any(map(sparse.issparse, parts)):
        return best_storage(sparse.vstack([sparse.csr_array(part) for part in parts]))
    return best_storage(np.vstack(parts))


def _classes_of(raw: Blocks) -> Array | None:
    """The classes in all blocks, or None if the first shows that y holds distributions."""
    if not any(raw.only([True]).map(lambda block: inputs.is_class_labels(block.y)).results()):
        return None

    def in_block(block: RawBlock) -> Array | None:
        with _counting_rows_of(block):
            return inputs.encode_classes(block.y)[1] if len(block.y) else None

    found = [classes for classes in raw.map(in_block).results() if classes is not None]
    return np.unique(np.concatenate(found)) if found else None


def _check(blank: Any, classes: Array | None, block: RawBlock) -> _Checked | None:
    weights = block.y.weights if isinstance(block.y, Target) else block.weights
    if not block.X.shape[0] or (weights is not None and not np.any(weights)):
        return None
    estimator = copy(blank)
    with _counting_rows_of(block):
        rows = estimator._training_set(block.X, block.y, block.weights, None, votes=block.votes)
    if classes is not None:  # this block may lack some
        shares = np.asfortranarray(rows.D @ (rows.target.labels[:, None] == classes))
        rows = rows.with_target(shares=shares, labels=classes)
    if block.groups is not None:  # numbered in the whole
        rows = rows.with_target(groups=block.groups)
    rows = replace(rows, positions=np.arange(len(rows)) + (block.first_row or 0))
    features = {name: value for name, value in vars(estimator).items() if name.endswith("_in_")}
    return _Checked(rows.with_weight(), features)


@contextmanager
def _counting_rows_of(block: RawBlock) -> Iterator[None]:
    try:
        yield
    except RowError as error:
        raise error.counted_from(block.first_row) from None


def _summarise(block: _Checked | None) -> _Summary | None:
    if block is None:
        return None
    rows = block.rows
    return _Summary(len(rows), rows.spread, rows.weights @ rows.D, block.features)
