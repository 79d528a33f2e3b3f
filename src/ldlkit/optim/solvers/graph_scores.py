"""Scores that stay near yes/no labels and vary smoothly over a sparse graph of the rows."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.exceptions import ConvergenceWarning

from ldlkit._support.types import Array, Matrix

_MAX_ROUNDS = 10
_MAX_STEPS = 10_000
_FACTOR_STEPS = 20


def propagate(graph: Matrix, labels: Array, alpha: float, *, tol: float) -> Array:
    """The limit of F = alpha S F + (1 - alpha) L, with S the graph over its degrees' roots."""
    scale = 1 / np.sqrt(graph.sum(axis=1))[:, None]

    def times(scores: Array) -> Array:
        return scores - alpha * scale * (graph @ (scale * scores))

    return _conjugate_gradients(times, (1 - alpha) * labels, labels, tol)


def rebuilt_scores(graph: Matrix, labels: Array, alpha: float, *, tol: float) -> Array:
    """Minimise ||F - graph F||^2 + alpha ||F||^2, with F >= 1 at a yes and F <= -1 at a no."""
    errors = sparse.eye_array(len(labels), format="csr") - graph
    transposed, signs = errors.T.tocsr(), 2 * labels - 1
    # In units of each row's own curvature, which differs greatly between hubs and outliers.
    units = np.sqrt((errors * errors).sum(axis=0) + alpha + 1e-12)[:, None]
    steps = signs / units

    def times(sizes: Array) -> Array:
        scores = steps * sizes
        return steps * (transposed @ (errors @ scores) + alpha * scores)

    return steps * _least_quadratic_above(times, np.broadcast_to(units, signs.shape), tol)


def smooth_scores(
    graph: Matrix, labels: Array, clusters: Array, on_graph: float, on_clusters: float, tol: float
) -> Array:
    """Minimise ||F - L||^2 + on_graph tr(F' Laplacian F) + on_clusters sum_h ||F_h E_h||^2.

    Each E_h is a free m x m matrix whose rows have length one. F and the E_h take turns.
    """
    diagonal = 1 + on_graph * graph.sum(axis=1)[:, None]
    members = [np.flatnonzero(clusters == cluster) for cluster in np.unique(clusters)]
    factors = np.tile(np.eye(labels.shape[1]), (len(members), 1, 1))
    forms = on_clusters * factors

    def times(scores: Array) -> Array:
        product = diagonal * scores - on_graph * (graph @ scores)
        for rows, form in zip(members, forms, strict=True):
            product[rows] += scores[rows] @ form
        return product

    scores, before = labels, np.inf
    for _ in range(_MAX_ROUNDS):
        scores = _conjugate_gradients(times, labels, scores, tol)
        value = np.vdot(labels, labels - scores)
        if before - value <= np.sqrt(tol) * value:
            break
        grams = np.array([scores[rows].T @ scores[rows] for rows in members])
        factors, before = _better_factors(grams, factors), value
        forms = on_clusters * factors @ factors.mT
    return scores


def _better_factors(grams: Array, factors: Array) -> Array:
    """Projected gradient steps on tr(E' gram E), short enough never to raise it."""
    steps = grams / (1.01 * np.linalg.eigvalsh(grams)[:, -1:, None] + 1e-100)
    for _ in range(_FACTOR_STEPS):
        factors = factors - steps @ factors
        factors /= np.linalg.norm(factors, axis=2, keepdims=True)
    return factors


def _least_quadratic_above(times: Callable[[Array], Array], bound: Array, tol: float) -> Array:
    """Minimise x'Ax over x >= bound, by projected gradient steps of Barzilai and Borwein's length.

    SciPy's L-BFGS-B spends many times longer on its own bookkeeping than on A.
    """
    x, gradient, length = bound.copy(), times(bound), 1.0
    for _ in range(_MAX_STEPS):
        if np.abs(np.minimum(gradient, x - bound)).max() <= tol:
            return x
        step = np.maximum(-length * gradient, bound - x)
        change = times(step)
        bend = np.vdot(step, change) + 1e-300
        share = min(-np.vdot(gradient, step) / bend, 1)
        x += share * step
        gradient += share * change
        length = min(np.vdot(step, step) / bend, 1e6)
    _warn_unsettled(x)
    return x


def _conjugate_gradients(
    times: Callable[[Array], Array], targets: Array, start: Array, tol: float
) -> Array:
    def flat_times(flat: Array) -> Array:
        return times(flat.reshape(targets.shape)).ravel()

    system = LinearOperator((targets.size, targets.size), flat_times, dtype=float)
    scores, failed = cg(system, targets.ravel(), start.ravel(), rtol=tol)
    if failed:
        _warn_unsettled(scores)
    return scores.reshape(targets.shape)


def _warn_unsettled(scores: Array) -> None:
    cause = "did not settle within tol" if np.isfinite(scores).all() else "became NaN or infinite"
    warnings.warn(f"The scores on the graph of rows {cause}.", ConvergenceWarning, stacklevel=2)
