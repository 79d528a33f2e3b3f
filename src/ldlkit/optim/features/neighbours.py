"""Each row's nearest training rows."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from ldlkit._support.arrays import column_squares
from ldlkit._support.threads import BLAS_SETTINGS
from ldlkit._support.types import Array, Matrix

# scikit-learn's own choice is a tree up to 15 features, which can be many times slower.
_FEATURES_FOR_A_TREE, _QUERIES_FOR_A_TREE = 4, 500
_TIE_BREAK = 1e-14


def nearest_rows(queries: Matrix, rows: Matrix, count: int) -> Array:
    """For each query the numbers of its `count` nearest rows, nearest first."""
    n_queries, n_features = queries.shape
    few_features = n_features <= _FEATURES_FOR_A_TREE and not sparse.issparse(queries)
    by_tree = few_features and n_queries >= _QUERIES_FOR_A_TREE
    search = NearestNeighbors(n_neighbors=count, algorithm="auto" if by_tree else "brute")
    search.fit(_with_column(rows, _handicaps(rows)))
    with BLAS_SETTINGS:
        return search.kneighbors(_with_column(queries, np.zeros(n_queries)), return_distance=False)


def _handicaps(rows: Matrix) -> Array:
    """A coordinate that parts equally near rows by a little more than rounding.

    scikit-learn breaks ties by how it shares out the work, and so by the other queries. The order
    here is fixed, and shuffled lest a sorted table give all its neighbours from one end.
    """
    squares = column_squares(rows.T)
    typical = np.median(squares[squares > 0]) if squares.any() else 1.0
    return np.sqrt(_TIE_BREAK * typical * np.random.default_rng(0).permutation(len(squares)))


def _with_column(rows: Matrix, column: Array) -> Matrix:
    parts = [rows, column[:, None]]
    return sparse.hstack(parts, format="csr") if sparse.issparse(rows) else np.hstack(parts)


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
        links = parts.ravel(), near[:, :width].ravel(), starts
        return sparse.csr_array(links, shape=shape) @ values

    return [mean(size) for size in sizes]
