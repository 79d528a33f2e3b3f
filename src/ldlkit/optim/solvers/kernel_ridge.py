"""Kernel ridge regression with a free intercept, and its predictions for held-out rows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ldlkit._support.types import Array
from ldlkit.training.units import Leaving


class RidgeSolution(NamedTuple):
    coefficients: Array
    intercept: Array
    held_out: Array


def solve_exact(
    kernel: Array, targets: Array, weights: Array, alpha: float, leaving: Leaving
) -> RidgeSolution:
    """One Cholesky factorisation also gives each row's prediction with its whole unit left out."""
    n_rows = len(kernel)
    # Single precision is twice as fast, and will do where the ridge outweighs its rounding.
    ridge = alpha / weights
    system: Array = kernel.astype(np.float32 if ridge.min() >= 2e-6 * n_rows else np.float64).T
    system[np.diag_indices(n_rows)] += ridge
    lower = linalg.cholesky(system, lower=True, overwrite_a=True, check_finite=False)
    (invert,) = linalg.get_lapack_funcs(["trtri"], [lower])
    root, _ = invert(lower, lower=True, overwrite_c=True)  # the inverse is root' root

    mean = weights @ targets / weights.sum()
    sides = np.column_stack([np.ones(n_rows), targets - mean]).astype(root.dtype)
    solved = (root.T @ (root @ sides)).astype(np.float64)
    of_ones, total = solved[:, 0], solved[:, 0].sum()
    shift = solved[:, 1:].sum(axis=0) / total
    coefficients = solved[:, 1:] - np.outer(of_ones, shift)

    diagonal = np.einsum("ij,ij->j", root, root) - of_ones**2 / total
    errors = np.zeros_like(targets) if leaving.is_forward else coefficients / diagonal[:, None]
    for rows in _left_together(leaving):
        block = root[:, rows].T @ root[:, rows] - np.outer(of_ones[rows], of_ones[rows]) / total
        errors[rows] = np.linalg.solve(block, coefficients[rows])
    return RidgeSolution(coefficients, mean + shift, targets - errors)


def _left_together(leaving: Leaving) -> list[Array]:
    """A row is predicted as in the last set that holds it."""
    units = leaving.numbers
    if leaving.is_forward:
        return [np.flatnonzero(units >= unit) for unit in np.unique(units)[1:]]
    rows = np.flatnonzero(np.bincount(units)[units] > 1)
    rows = rows[np.argsort(units[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(units[rows])) + 1) if rows.size else []


def normal_equations(blocks: Iterable[tuple[Array, Array, Array]]) -> Array:
    """The sum of B' W [B, T] over blocks of (kernel rows, targets, weights), B being [K, 1]."""
    sums = np.zeros(())
    for kernel, targets, weights in blocks:
        roots = np.sqrt(weights)[:, None]
        rows = np.hstack([kernel * roots, roots, targets * roots])
        sums = sums + (rows.T @ rows)[: kernel.shape[1] + 1]
    return sums


def solve_landmarks(equations: Array, inner: Array, alpha: float) -> tuple[Array, Array]:
    """Nystroem's coefficients and intercept; `inner` is the kernel among the landmarks."""
    system = equations[:, : len(equations)].copy()
    system[:-1, :-1] += alpha * inner
    system[np.diag_indices_from(system)] *= 1 + 1e-11
    solution = linalg.cho_solve(linalg.cho_factor(system), equations[:, len(equations) :])
    return solution[:-1], solution[-1]
