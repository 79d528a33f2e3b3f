"""Each row's nearest training rows."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from ldlkit._support.arrays import dense, row_blocks
from ldlkit._support.types import Array, Matrix

_GROUP = 8


def nearest_rows(queries: Matrix, rows: Matrix, count: int) -> Array:
    """For each query the numbers of its `count` nearest rows, nearest first."""
    half_norms = (rows * rows).sum(axis=1) / 2
    found = np.empty((queries.shape[0], count), dtype=np.intp)
    for block in row_blocks(queries.shape[0], rows.shape[0], least=32):
        remoteness = dense(queries[block] @ rows.T)
        found[block] = _smallest(np.subtract(half_norms, remoteness, out=remoteness), count)
    return found


def _smallest(values: Array, count: int) -> Array:
    """The columns of each row's `count` smallest values, smallest first."""
    n_rows, n_columns = values.shape
    n_groups = n_columns // _GROUP
    if n_groups < 4 * count:
        near = np.argpartition(values, count - 1, axis=1)[:, :count]
    else:  # they lie in the groups of least minimum, and minima are far cheaper than a partition
        minima = values[:, : n_groups * _GROUP].reshape(n_rows, _GROUP, n_groups).min(axis=1)
        groups = np.argpartition(minima, count - 1, axis=1)[:, :count]
        rest = np.tile(np.arange(n_groups * _GROUP, n_columns), (n_rows, 1))
        near = np.hstack([*(groups + member * n_groups for member in range(_GROUP)), rest])
    order = np.take_along_axis(values, near, axis=1).argsort(axis=1)[:, :count]
    return np.take_along_axis(near, order, axis=1)


def neighbour_means(
    queries: Matrix, rows: Matrix, values: Array, weights: Array, sizes: Sequence[float]
) -> list[Array]:
    """For each size, the mean of `values` over the nearest rows that weigh that much in all.

    The farthest of them may count in part. One search serves all the sizes.
    """
    total, n_queries = weights.sum(), queries.shape[0]
    largest = max((size for size in sizes if size < total), default=0)
    count = min(int(np.searchsorted(np.sort(weights).cumsum(), largest)) + 1, len(weights))
    near = nearest_rows(queries, rows, count) if largest else np.zeros((n_queries, 1), int)
    own = weights[near]
    nearer = own.cumsum(axis=1) - own

    def mean(size: float) -> Array:
        if size >= total:
            return np.tile(weights @ values / total, (n_queries, 1))
        width = np.count_nonzero(nearer.min(axis=0) < size)
        parts = np.clip(size - nearer[:, :width], 0, own[:, :width]) / size
        starts = np.arange(n_queries + 1) * width
        shape = n_queries, len(weights)
        return csr_array((parts.ravel(), near[:, :width].ravel(), starts), shape=shape) @ values

    return [mean(size) for size in sizes]
