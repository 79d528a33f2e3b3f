"""The matrix of low rank that best turns predicted distributions into the true ones."""

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.losses.correlations import ROUNDING


def low_rank_mixing(
    D: Array,
    P: Array,
    weights: Array,
    on_residuals: float,
    on_rank: float,
    reward: Array,
    start: Array,
    *,
    tol: float,
    max_iter: int,
) -> tuple[Array, float]:
    """Minimise on_residuals * sum_j ||D_j - P S_j|| + on_rank * ||S||_nuclear - <reward, S>.

    Gives S and the value of the last two terms. Reweighted least squares on m x m moments: each
    step minimises a quadratic that lies above the rounded norms, so the objective never rises.
    """
    weighted = P.T * weights
    gram, cross, squares = weighted @ P, weighted @ D, weights @ D**2
    mixing, before = start, np.inf
    for n_steps in range(max_iter + 1):
        errors = squares + np.einsum("jk,jk->k", mixing, gram @ mixing - 2 * cross)
        lengths = np.sqrt(np.maximum(errors, 0) + ROUNDING**2)
        spectrum, axes = np.linalg.eigh(mixing @ mixing.T)
        singular = np.sqrt(np.maximum(spectrum, 0) + ROUNDING**2)
        own = on_rank * (singular - ROUNDING).sum() - np.vdot(reward, mixing)
        value = on_residuals * (lengths - ROUNDING).sum() + own
        if before - value <= tol * value or n_steps == max_iter:
            break
        root = axes * np.sqrt(singular)
        bends, rotation = np.linalg.eigh(root.T @ gram @ root)
        basis, pulls = root @ rotation, on_residuals / lengths
        curvatures = np.maximum(bends, 1e-12 * bends[-1])[:, None] * pulls + on_rank + 1e-100
        mixing, before = basis @ (basis.T @ (cross * pulls + reward) / curvatures), value
    return mixing, float(own)
