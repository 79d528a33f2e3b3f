"""Coordinate descent on X'X, which beats factorising it where features are little correlated."""

import numpy as np

from ldlkit._support.compiled import compiled
from ldlkit._support.types import Array
from ldlkit.objectives.sparsity import prox_row

MOST_SWEEPS = 120


@compiled
def sweep_features(
    gram: Array,
    cross: Array,
    limits: tuple[float, float],
    at_zero: float,
    tol: float,
    weights: Array,
    specific: Array,
    history: Array,
) -> tuple[int, bool]:
    """Minimise from zero, in place. Gives the sweeps made, and whether the gap fell below `tol`.

    It gives up as soon as its pace shows that it will not finish within `history`.
    """
    n_features, m = weights.shape
    pull = np.empty((m, n_features))  # X'D - X'X Q, by label so that its update vectorises
    seen, point, old = np.empty((n_features, m)), np.empty(m), np.empty(m)
    for k in range(n_features):
        for j in range(m):
            pull[j, k] = cross[k, j]
    earlier_gap = np.inf
    for sweep in range(len(history)):
        penalty = 0.0
        for k in range(n_features):
            curvature = gram[k, k]
            step = 1 / curvature if curvature > 0 else 0.0
            for j in range(m):
                old[j] = weights[k, j]
                point[j] = old[j] + step * pull[j, k]
            if step:
                penalty += curvature * prox_row(
                    point, step * limits[0], step * limits[1], weights[k], specific[k]
                )
            for j in range(m):
                change = weights[k, j] - old[j]
                if change:
                    for other in range(n_features):
                        pull[j, other] -= change * gram[k, other]
                seen[k, j] = pull[j, k]

        # Each row was optimal when it was visited, so what its pull has moved since is its error.
        fall, errors, size = 0.0, 0.0, 0.0
        for k in range(n_features):
            for j in range(m):
                fall += weights[k, j] * (cross[k, j] + pull[j, k]) / 2
                errors += (pull[j, k] - seen[k, j]) ** 2
                size += weights[k, j] ** 2
        history[sweep] = at_zero - fall + penalty
        gap, goal = np.sqrt(errors * size), tol * history[sweep] + 1e-14 * at_zero
        if gap <= goal:
            return sweep + 1, True
        if sweep % 8 == 7:
            if gap * (gap / earlier_gap) ** ((len(history) - sweep) / 8) > goal:
                return sweep + 1, False
            earlier_gap = gap
    return len(history), False
