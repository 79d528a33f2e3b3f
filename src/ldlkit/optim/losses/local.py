"""Terms that act within clusters of similar distributions."""

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import kl_of_scores

_ROUNDING = 1e-3


def local_nuclear_norm(clusters: Array, weights: Array, strength: float) -> Loss:
    """strength * the sum over clusters of the singular values of their rows.

    A singular value s counts as sqrt(s^2 + 1e-6), which is smooth and needs only m x m matrices.
    """
    members = [np.flatnonzero(clusters == cluster) for cluster in np.unique(clusters)]

    def of_shares(shares: Array) -> tuple[float, Array]:
        parts = [shares.T.take(rows, axis=1) for rows in members]
        weighted = [part * weights[rows] for part, rows in zip(parts, members, strict=True)]
        squares, axes = np.linalg.eigh([a @ b.T for a, b in zip(parts, weighted, strict=True)])
        singular = np.sqrt(np.maximum(squares, 0) + _ROUNDING**2)
        pulls = strength * (axes / singular[:, None]) @ axes.mT
        slopes = np.empty(shares.T.shape)
        for rows, pull, part in zip(members, pulls, weighted, strict=True):
            slopes[:, rows] = pull @ part
        return strength * (singular - _ROUNDING).sum(), slopes.T

    return of_shares


def coded_kl(
    D: Array, weights: Array, centres: Array, strength: float, scores: Array, codes: Array
) -> tuple[float, Array, Array]:
    """KL + strength * sum_ih codes_ih ||P_i - centre_h||^2, with P the softmax of the scores.

    Gives the value, and the gradients in the scores and in the codes.
    """
    pulls = strength * weights[:, None] * codes
    distances = np.empty_like(codes)

    def attraction(shares: Array) -> tuple[float, Array]:
        distances[...] = (centres**2).sum(axis=1) - 2 * (centres @ shares.T).T
        distances[...] += np.einsum("ij,ij->i", shares, shares)[:, None]
        slopes = 2 * (pulls.sum(axis=1)[:, None] * shares - (centres.T @ pulls.T).T)
        return float(np.vdot(pulls.T, distances.T)), slopes

    value, slopes = kl_of_scores(D, weights, [attraction])(scores)
    return value, slopes, strength * weights[:, None] * distances
