"""A loss of softmax scores plus a sparse penalty, solved as a sequence of sparse least squares."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.features.moments import Moments
from ldlkit.optim.losses.quadratic import Coupling, Quadratic, zero_sum_basis
from ldlkit.optim.losses.sparsity import SplitPenalty
from ldlkit.optim.solvers.sparse_least_squares import SparseLeastSquares, SparseSolution
from ldlkit.simplex import floored

Smooth = Callable[[Array], tuple[float, Array]]
"""From parameters, whose last row is the intercept, to the loss and its gradient."""

_INNER_ITERATIONS = 500


class ProximalNewton:
    """Solves for one penalty after another, each from the last solution.

    Every row is given the curvature that the softmax has at the mean row, times a stiffness that
    adapts. A step is then sparse least squares on one X'X, and takes one pass over the rows.
    Momentum makes up for the rows whose curvature is far from that.
    """

    def __init__(self, loss: Smooth, moments: Moments) -> None:
        """`moments` are of the features that `loss` sees, which are centred if it has a bias."""
        self._loss, self._total_weight = loss, moments.total_weight
        self._coupling, self._stiffness = _curvature_at(moments.label_center), 1.0
        self._quadratic = Quadratic.of(moments, self._coupling)
        self._solver = SparseLeastSquares(self._quadratic, many_penalties=True)
        self._specific = np.zeros(moments.cross.shape)
        logs = np.log(floored(moments.label_center))
        self._x = np.vstack([self._specific, logs - logs.mean()])
        self._value, self._gradient = loss(self._x)

    @property
    def bias(self) -> Array:
        """Of the last solution."""
        return self._x[-1]

    def solve(
        self, penalty: SplitPenalty, ridge: float, *, tol: float, max_iter: int
    ) -> SparseSolution:
        """With ridge/2 ||Q||^2 added. The solution's `x` is W + M, whose rows need not sum to 0."""
        penalty = replace(penalty, up_to_shift=True)

        def price(x: Array, specific: Array) -> float:
            return penalty.at(x[:-1], specific) + ridge / 2 * np.vdot(x[:-1], x[:-1])

        history = [self._value + price(self._x, self._specific)]
        point, slope, age, converged = self._x, self._gradient, 0, False
        while not converged and len(history) <= max_iter and np.isfinite(history[-1]):
            x, specific = self._step(point, slope, penalty, ridge, tol / 10)
            value, gradient = self._loss(x)
            step = x - point
            length = np.vdot(step, self._curvature_times(step))
            converged = self._stiffness * length <= tol * history[-1] + 1e-14 * self._total_weight
            seen = np.vdot(step, gradient - slope) / length if not converged else self._stiffness
            objective = value + price(x, specific)
            if objective > history[-1]:
                self._stiffness *= 1 if age or converged else 2
                point, slope, age = self._x, self._gradient, 0
                history.append(history[-1])
                continue
            self._stiffness = np.clip(seen, 0.8 * self._stiffness, 2 * self._stiffness)
            momentum, age = age / (age + 3), age + 1
            point = x + momentum * (x - self._x)
            slope = gradient + momentum * (gradient - self._gradient)
            self._x, self._specific, self._value, self._gradient = x, specific, value, gradient
            history.append(objective)
        total = self._specific + penalty.common_part(self._x[:-1], self._specific)
        return SparseSolution(total, history, bool(converged), self._specific)

    def _step(
        self, point: Array, slope: Array, penalty: SplitPenalty, ridge: float, tol: float
    ) -> tuple[Array, Array]:
        """The parameters, and their specific part, that minimise the model made at `point`."""
        basis, bends = self._coupling.basis, self._stiffness * self._coupling.on_outputs
        weights, bent = point[:-1], self._stiffness * self._curvature_times(point)[:-1]
        self._solver.quadratic = replace(
            self._quadratic,
            cross=bent - slope[:-1],
            coupling=Coupling(basis, bends, np.full_like(bends, ridge)),
            at_zero=self._value + np.vdot(weights, bent / 2 - slope[:-1]),
        )
        found = self._solver.solve(penalty, tol=tol, max_iter=_INNER_ITERATIONS)
        bias = point[-1] - basis @ (slope[-1] @ basis / bends) / self._total_weight
        return np.vstack([found.x, bias]), found.specific

    def _curvature_times(self, x: Array) -> Array:
        basis, bends = self._coupling.basis, self._coupling.on_outputs
        bias = self._total_weight * basis @ (x[-1] @ basis * bends)
        return np.vstack([self._quadratic.curvature_times(x[:-1]), bias])


def _curvature_at(shares: Array) -> Coupling:
    """Of one row's KL in its scores. A rare label gets more, as some rows may give it much."""
    shares, basis = 0.9 * shares + 0.1 / len(shares), zero_sum_basis(len(shares))
    bends, turn = np.linalg.eigh(basis.T @ (np.diag(shares) - np.outer(shares, shares)) @ basis)
    return Coupling(basis @ turn, bends, np.zeros_like(bends))
