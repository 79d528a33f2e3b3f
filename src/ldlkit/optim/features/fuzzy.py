"""Clusters to which rows belong by degrees."""

import numpy as np

from ldlkit._support.arrays import dense
from ldlkit._support.types import Array, Matrix
from ldlkit.optim.features.kernels import choose_landmarks
from ldlkit.simplex import softmax


def fuzzy_memberships(
    rows: Matrix, n_clusters: int, fuzziness: float, *, tol: float, max_iter: int
) -> Array:
    """Fuzzy c-means: U (n x clusters) that minimises sum_ih U_ih^fuzziness ||x_i - c_h||^2.

    It stops once a round gains less than `tol` of that, and needs no seed.
    """
    centres, norms = dense(choose_landmarks(rows, n_clusters)), (rows * rows).sum(axis=1)
    least, before = 1e-6 * norms.mean() + 1e-30, np.inf
    for _ in range(max_iter):
        squares = np.asfortranarray(rows @ (-2 * centres.T))
        squares += norms[:, None] + (centres * centres).sum(axis=1)
        exponents = np.log(np.maximum(squares, least, out=squares)) / (1 - fuzziness)
        # Powers far below one would be denormal numbers, which are slow.
        memberships = softmax(np.maximum(exponents, exponents.max(axis=1, keepdims=True) - 20))
        pulls = memberships**fuzziness + 1e-20
        value = np.vdot(pulls.T, squares.T)
        if before - value <= tol * value:
            break
        centres, before = (rows.T @ (pulls / pulls.sum(axis=0))).T, value
    return memberships.astype(float)
