"""Sparse graphs that link each row to its nearest rows."""

import numpy as np
from scipy import sparse

from ldlkit._support.arrays import dense
from ldlkit._support.types import Array, Matrix
from ldlkit.optim.features.neighbours import nearest_rows

_BLOCK_CELLS = 2**18
_REBUILDING_RIDGE = 1e-3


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


def heat_graph(rows: Matrix, near: Array) -> Matrix:
    """Symmetric links exp(-distance^2 / (2 s^2)), where s^2 is their mean squared distance."""
    norms = (rows * rows).sum(axis=1)
    products = np.column_stack([(rows * rows[others]).sum(axis=1) for others in near.T])
    squares = np.maximum(norms[:, None] + norms[near] - 2 * products, 0)
    exponents = np.minimum(squares / (2 * squares.mean() or 1), 50)  # outliers stay linked
    graph = graph_of(near, np.exp(-exponents), len(near))
    return graph.maximum(graph.T)


def rebuilding_graph(rows: Matrix, near: Array) -> Matrix:
    """Links that sum to one and best rebuild each row from its neighbours (Roweis & Saul 2000)."""
    (n_rows, count), links = near.shape, np.empty(near.shape)
    step = max(_BLOCK_CELLS // (count * max(rows.shape[1], count)), 1)
    for block in (slice(start, start + step) for start in range(0, n_rows, step)):
        offsets = dense(rows[near[block].ravel()]).reshape(-1, count, rows.shape[1])
        offsets -= dense(rows[block])[:, None]
        grams = (offsets @ offsets.mT).astype(float)
        ridges = _REBUILDING_RIDGE * np.trace(grams, axis1=1, axis2=2) + 1e-30
        grams += ridges[:, None, None] * np.eye(count)
        links[block] = np.linalg.solve(grams, np.ones(count))
    return graph_of(near, links / links.sum(axis=1, keepdims=True), n_rows)
