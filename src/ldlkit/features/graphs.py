"""Sparse graphs that link each row to its nearest rows."""

import numpy as np
from scipy import sparse

from ldlkit._support.types import Array, Matrix
from ldlkit.features.neighbours import nearest_rows


def number_copies(rows: Matrix) -> tuple[Array, Array]:
    """The position of one row of each kind, and each row's kind. Row order does not matter."""
    direction = np.random.default_rng(0).normal(size=rows.shape[1])
    # BLAS can round equal rows differently, by where they stand.
    keys = rows @ direction if sparse.issparse(rows) else np.einsum("ij,j->i", rows, direction)
    _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return first, kinds


def nearest_others(rows: Matrix, count: int) -> Array:
    """For each row the numbers of up to `count` others, nearest first; a lone row has itself."""
    n_rows = rows.shape[0]
    near = nearest_rows(rows, rows, min(count + 1, n_rows))
    if n_rows == 1:
        return near
    is_self = near == np.arange(n_rows)[:, None]
    is_self[:, -1] |= ~is_self.any(axis=1)  # copies of the row crowded it out
    return near[~is_self].reshape(n_rows, -1)


def graph_of(near: Array, links: Array, n_rows: int) -> Matrix:
    """The matrix with links[i, a] in row i and column near[i, a]."""
    starts = np.arange(len(near) + 1) * near.shape[1]
    return sparse.csr_array((links.ravel(), near.ravel(), starts), shape=(len(near), n_rows))


def averaging_graph(near: Array, weights: Array) -> Matrix:
    """The matrix that takes the weighted mean over each row's neighbours."""
    links = weights[near]
    return graph_of(near, links / links.sum(axis=1, keepdims=True), len(weights))
