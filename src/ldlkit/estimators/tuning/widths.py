"""Choosing a kernel's width, and its ridge, by exact leave-one-out error."""

from functools import cache

import numpy as np

from ldlkit._support.arrays import row_blocks
from ldlkit._support.types import Array, Matrix
from ldlkit.optim.features.kernels import likeness, squared_distances
from ldlkit.optim.solvers.kernel_ridge import solve_exact
from ldlkit.training.units import Leaving

# A cheap search on few rows leaves only a step or two for the one on many.
_SAMPLE_SIZES = 400, 1400
_WIDTHS = range(-5, 5)
_RIDGES = range(-7, 7)
_NARROW = 2, 1
_MOVES = [(1, 0), (-1, 0), (0, 1), (0, -1)]
_VALLEY_MOVES = [(1, 1), (-1, -1)]  # a wider kernel wants a smaller ridge


def pairwise_squares(rows: Matrix) -> Array:
    """Squared distances, rounded to single precision so that no trace of the units is left."""
    squares = np.empty((rows.shape[0],) * 2, np.float32)
    for block in row_blocks(len(squares), len(squares), 2**21):
        squares[block] = squared_distances(rows[block], rows)
    squares[squares < 1e-9 * squares.mean()] = 0
    return squares


def choose_width(
    rows: Matrix,
    targets: Array,
    weights: Array,
    leaving: Leaving,
    family: str,
    gamma: float | str = "auto",
    alpha: float | str = "auto",
) -> tuple[float, float]:
    """Gamma and alpha for kernel ridge, by descent on a lattice; a number given stays."""
    if not isinstance(gamma, str) and not isinstance(alpha, str):
        return gamma, alpha
    free = np.array([isinstance(gamma, str), isinstance(alpha, str)])
    point, order = (0, 0), np.argsort(leaving.numbers, kind="stable")
    for size in _SAMPLE_SIZES:
        sample = order[np.linspace(0, len(order) - 1, min(size, len(order))).astype(int)]
        search = _Search(
            rows[sample],
            targets[sample],
            weights[sample],
            leaving.take(sample),
            family,
            gamma,
            alpha,
        )
        moves = _MOVES + _VALLEY_MOVES * (size == _SAMPLE_SIZES[0])
        point = search.descend(point, [move for move in moves if not np.any(move * ~free)])
        if size >= len(order):
            break
    return search.setting(point)


class _Search:
    def __init__(
        self,
        rows: Matrix,
        targets: Array,
        weights: Array,
        leaving: Leaving,
        family: str,
        gamma: float | str,
        alpha: float | str,
    ) -> None:
        self.squares, self.targets, self.weights, self.leaving = (
            pairwise_squares(rows),
            targets,
            weights,
            leaving,
        )
        self.family, self.gamma, self.alpha = family, gamma, alpha
        self.typical = (
            float(self.squares.mean(dtype=np.float64)) ** (1 if family == "rbf" else 0.5) or 1.0
        )
        self.error = cache(self._error)

    def setting(self, point: tuple[int, int]) -> tuple[float, float]:
        gamma = 2.2 ** point[0] / self.typical if isinstance(self.gamma, str) else self.gamma
        alpha = (
            0.5 * 2.7 ** point[1] * self.weights.mean()
            if isinstance(self.alpha, str)
            else self.alpha
        )
        return float(np.float32(gamma)), float(alpha)

    def descend(self, point: tuple[int, int], moves: list[tuple[int, int]]) -> tuple[int, int]:
        # Begin inside the lattice: at its edges the error is flat, whatever more rows would show.
        point = min(max(point[0], -2), 2), min(max(point[1], -3), 2)
        improved = bool(np.ptp(self.leaving.numbers))
        if improved:  # near neighbours may matter even where broad trends explain little
            point = min(point, _NARROW, key=self.error)
        while improved:
            improved = False
            for across, up in moves:
                while (step := (point[0] + across, point[1] + up))[0] in _WIDTHS and step[
                    1
                ] in _RIDGES:
                    if self.error(step) >= self.error(point) * (1 - 2e-4):
                        break
                    point, improved = step, True
        return point

    def _error(self, point: tuple[int, int]) -> float:
        gamma, alpha = self.setting(point)
        kernel = likeness(self.squares, self.family, gamma)
        predicted = solve_exact(kernel, self.targets, self.weights, alpha, self.leaving).held_out
        return self.weights @ np.square(predicted - self.targets).sum(axis=1)
