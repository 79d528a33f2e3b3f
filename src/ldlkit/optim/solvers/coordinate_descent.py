"""Coordinate descent, which beats factorising X'X where features are little correlated."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from ldlkit._support.arrays import by_column
from ldlkit._support.compiled import compiled
from ldlkit._support.types import Array
from ldlkit.optim.features.moments import Gram, ImplicitGram
from ldlkit.optim.losses.quadratic import Quadratic
from ldlkit.optim.losses.sparsity import SplitPenalty, prox_row

_SWEEPS_A_ROUND = 6
# Bounds the extrapolation, whose rounding errors would part the weights from their image.
_DAMPING = 1 + 1e-10 * np.eye(_SWEEPS_A_ROUND - 1)
_Columns = tuple[Array, Array, Array | None, Array | None, Array]


class Round(NamedTuple):
    """Where some sweeps ended. `gap` estimates from above how far the objective can still fall."""

    weights: Array
    specific: Array
    history: list[float]
    gap: float


def descend(
    quadratic: Quadratic, penalty: SplitPenalty, start: Array, tol: float, max_iter: int
) -> Iterator[Round]:
    """Rounds of sweeps, each from Anderson's extrapolation of the one before. Labels are uncoupled.

    A state is the weights Q followed by their image, which is X'X Q or X Q by how X'X is held.
    """
    columns, image = _as_swept(quadratic.gram, start)
    states = np.empty((_SWEEPS_A_ROUND + 1, start.size + image.size))
    states[0, : start.size], states[0, start.size :] = start.ravel(), image.ravel()
    cross = np.ascontiguousarray(quadratic.cross)
    terms = float(penalty.specific), float(penalty.common), float(quadratic.at_zero), float(tol)
    value, last, ones = np.inf, states[0], np.ones(_SWEEPS_A_ROUND - 1)
    while max_iter:
        specific, values = np.zeros(start.shape), np.empty(min(_SWEEPS_A_ROUND, max_iter))
        n_sweeps, gap = _sweep(
            *columns, cross, terms, penalty.up_to_shift, value, states, specific, values
        )
        if not n_sweeps:  # the extrapolation overshot
            states[0], value = last, np.inf
            continue
        last, value, max_iter = states[n_sweeps].copy(), values[n_sweeps - 1], max_iter - n_sweeps
        weights = last[: start.size].reshape(start.shape)
        yield Round(weights, specific, values[:n_sweeps].tolist(), gap)
        steps = states[2:, : start.size] - states[1:-1, : start.size]
        _, shares, failed = dposv(steps @ steps.T * _DAMPING, ones)
        states[0] = last if failed else shares / shares.sum() @ states[2:]


def _as_swept(gram: Gram, weights: Array) -> tuple[_Columns, Array]:
    """What `_sweep` reads of X'X, and the image of the weights, with a row for each label.

    The last label's row is left out, since the rows sum to zero.
    """
    weights = weights[:, :-1]
    if not isinstance(gram, ImplicitGram):
        matrix = gram.dense()
        return (*by_column(matrix.T), None, matrix.diagonal().copy()), weights.T @ matrix
    rows = gram.rows
    image = np.zeros((weights.shape[1], rows.shape[0] + 1))
    if weights.any():
        scaled = weights * gram.factor[:, None]
        image[:, :-1], image[:, -1] = (rows @ scaled).T, gram.correction @ scaled
    return (*by_column(rows), np.stack([gram.factor, gram.correction]), gram.diagonal()), image


@compiled
def _sweep(
    cells: Array,
    starts: Array,
    rows: Array | None,
    implicit: Array | None,
    curvatures: Array,
    cross: Array,
    terms: tuple[float, float, float, float],
    up_to_shift: bool,
    ceiling: float,
    states: Array,
    specific: Array,
    values: Array,
) -> tuple[int, float]:
    """Fill each further state with a sweep from the one before; gives their number and the gap.

    The matrix comes by column, with `rows` if it is sparse. It is X'X, or with `implicit` the R
    of an `ImplicitGram`. A first sweep that ends above `ceiling` does not count.
    """
    n_features, m = cross.shape
    box, ball, at_zero, tol = terms
    point, old, new, own, gap = np.empty(m), np.empty(m), np.empty(m), np.empty(m), np.inf
    for sweep in range(len(values)):
        state = states[sweep + 1]
        for i in range(len(state)):
            state[i] = states[sweep, i]
        weights = state[: cross.size].reshape(n_features, m)
        image = state[cross.size :].reshape(m - 1, -1)
        penalty, errors = 0.0, 0.0
        for k in range(n_features):
            first, length = np.uintp(starts[k]), np.uintp(starts[k + 1] - starts[k])
            point[m - 1] = 0.0
            for j in range(m - 1):
                if implicit is None:
                    bend = image[j, k]
                else:
                    bend = 0.0
                    for i in range(length):
                        bend += cells[first + i] * image[j, i if rows is None else rows[first + i]]
                    bend = implicit[0, k] * (bend - implicit[1, k] * image[j, -1])
                point[j] = cross[k, j] - bend
                point[m - 1] -= point[j]
            at_rest, squares = True, 0.0
            for j in range(m):
                old[j], squares = weights[k, j], squares + point[j] ** 2
                at_rest &= (old[j] == 0) & (abs(point[j]) <= box)
            curvature = curvatures[k]
            if curvature <= 0 or (at_rest and squares <= ball**2):
                continue
            step = 1 / curvature
            for j in range(m):
                point[j] = old[j] + step * point[j]
            penalty += curvature * prox_row(point, step * box, step * ball, up_to_shift, new, own)
            for j in range(m):
                weights[k, j], specific[k, j] = new[j], own[j]
                errors += (curvature * (new[j] - old[j])) ** 2
            for j in range(m - 1):
                change = new[j] - old[j]
                if implicit is not None:
                    change *= implicit[0, k]
                    image[j, -1] += change * implicit[1, k]
                for i in range(length):
                    image[j, i if rows is None else rows[first + i]] += change * cells[first + i]

        fall, size = 0.0, 0.0
        for k in range(n_features):
            for j in range(m):
                fall += weights[k, j] * cross[k, j]
                size += weights[k, j] ** 2
            if implicit is None:
                for j in range(m - 1):
                    fall -= (weights[k, j] - weights[k, m - 1]) * image[j, k] / 2
        if implicit is not None:
            for i in range(image.shape[1]):
                squares, total = 0.0, 0.0
                for j in range(m - 1):
                    squares, total = squares + image[j, i] ** 2, total + image[j, i]
                # The last column is the centring, which counts against the others.
                fall += (squares + total**2) / (2 if i == image.shape[1] - 1 else -2)
        values[sweep], gap = at_zero - fall + penalty, np.sqrt(errors * size)
        if sweep == 0 and ceiling < np.inf and not values[0] <= ceiling:
            return 0, gap
        if gap <= tol * abs(values[sweep]):
            return sweep + 1, gap
    return len(values), gap
