"""Terms that tie labels to one another."""

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.quadratic import zero_sum_basis

ROUNDING = 1e-4
"""A length l counts as sqrt(l^2 + ROUNDING^2), which is smooth."""

_MANIFOLD_RIDGE = 1e-3


def column_distances(gram: Array) -> Array:
    """The squared distances between the columns of A, from A'A."""
    squares = np.diag(gram)
    return np.maximum(squares[:, None] + squares - 2 * gram, 0)


def correlation_signs(W: Array) -> Array:
    """The sign of the Pearson correlation of each two columns; 0 where there is none."""
    centred = W - W.mean(axis=0)
    covariance = centred.T @ centred
    return np.sign(covariance) * (np.abs(covariance) > 1e-12 * np.vdot(W, W))


def signed_distances(strengths: Array) -> Loss:
    """Over the pairs j < k of columns of W, the sum of strengths_jk ||w_j - w_k||."""

    def of_weights(W: Array) -> tuple[float, Array]:
        distances = np.sqrt(column_distances(W.T @ W) + ROUNDING**2)
        pulls = strengths / distances
        np.fill_diagonal(pulls, 0)
        return np.vdot(strengths, distances - ROUNDING) / 2, W * pulls.sum(axis=0) - W @ pulls

    return of_weights


def mixed_residuals(D: Array, weights: Array, mixing: Array, strength: float) -> Loss:
    """strength * the sum of the lengths of the columns of D - P mixing."""
    true = np.ascontiguousarray(D.T)

    def of_shares(shares: Array) -> tuple[float, Array]:
        errors = mixing.T @ shares.T - true
        weighted = errors * weights
        lengths = np.sqrt(np.einsum("ji,ji->j", errors, weighted) + ROUNDING**2)
        return strength * (lengths - ROUNDING).sum(), (strength * mixing / lengths @ weighted).T

    return of_shares


def label_manifold(D: Array, weights: Array) -> Array:
    """I - Z, where column j of Z rebuilds label j from the others with weights that sum to one.

    Each column is a ridge regression of its own, but one eigendecomposition serves them all.
    """
    n_labels = D.shape[1]
    if n_labels < 3:  # each label would be rebuilt as the other, which only pulls towards uniform
        return np.zeros((n_labels, n_labels))
    gram, basis = D.T @ (D * (weights / weights.sum())[:, None]), zero_sum_basis(n_labels)
    spectrum, rotation = np.linalg.eigh(basis.T @ gram @ basis)
    axes, ridges = basis @ rotation, _MANIFOLD_RIDGE * column_distances(gram).sum(axis=0) + 1e-14
    columns = axes @ (axes.T / (np.maximum(spectrum, 0)[:, None] + ridges))
    return columns / np.diag(columns)


def local_quadratic(clusters: Array, weights: Array, forms: Array) -> Loss:
    """The sum of p' A p over the rows p, where A is the symmetric form of the row's cluster."""
    order = np.argsort(clusters, kind="stable")
    ends = np.searchsorted(clusters[order], np.arange(len(forms) + 1))
    back = np.argsort(order)

    def of_shares(shares: Array) -> tuple[float, Array]:
        parts = np.split(shares.T.take(order, axis=1), ends[1:-1], axis=1)
        images = np.hstack([form @ part for form, part in zip(forms, parts, strict=True)])
        slopes = images.take(back, axis=1) * (2 * weights)
        return np.vdot(slopes, shares.T) / 2, slopes.T

    return of_shares
