"""Rows in time. Any two series that wander seem related, so they are judged by their changes."""

import math

import numpy as np
from scipy import sparse

from ldlkit._support.types import Array, Matrix
from ldlkit.training.units import MIN_UNITS


def spells(times: Array) -> Array | None:
    """Neighbours in time share errors: n dates make sqrt(n) spells. None if those are too few."""
    dates, ranks = np.unique(times, return_inverse=True)
    n_spells = math.isqrt(len(dates))
    return ranks * n_spells // len(dates) if n_spells >= MIN_UNITS else None


def changes(X: Matrix, response: Array, times: Array) -> tuple[Matrix, Array]:
    """Both less what the date before foretells (Cochrane and Orcutt). The effects stay the same."""
    _, ranks, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if sparse.issparse(X) and sizes.max() > 1:  # the means of dates would fill it
        return X, response
    averaging = sparse.csr_array((1 / sizes[ranks], (ranks, np.arange(len(ranks)))))
    means, trend = averaging @ response, np.vander(np.arange(len(sizes)), 2)
    levels = means - trend @ np.linalg.lstsq(trend, means)[0]  # a steady trend is an effect of time
    memory = np.vdot(levels[1:], levels[:-1]) / (np.vdot(levels[:-1], levels[:-1]) + 1e-300)
    memory, before = np.clip(memory, 0, 1), np.maximum(ranks - 1, 0)
    return X - memory * (averaging @ X)[before], response - memory * means[before]
