"""A loss of softmax scores plus a sparse penalty, solved as a sequence of sparse least squares."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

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
_FIRST_TOL = 3e-4  # long steps need no exact solution
_NEARLY_EQUAL = 8  # curvatures within this factor count as equal, which allows coordinate descent


class _State(NamedTuple):
    x: Array
    specific: Array
    loss: float
    gradient: Array


class ProximalNewton:
    """Solves for one penalty after another, each from the last solution.

    Every row is given the curvature that the softmax has at the mean row, times a stiffness that
    adapts. A step is then sparse least squares on one and the same X'X, and takes one pass over
    the rows. Momentum makes up for the rows whose curvature is far from that.
    """

    def __init__(self, loss: Smooth, moments: Moments) -> None:
        """`moments` are of the features that `loss` sees, which are centred if it has a bias."""
        self._loss, self._total_weight = loss, moments.total_weight
        coupling, self._stiffness = _curvature_at(moments.label_center)
        self._quadratic = Quadratic.of(moments, coupling)
        self._solver = SparseLeastSquares(self._quadratic, many_penalties=True)
        zeros, logs = np.zeros(moments.cross.shape), np.log(floored(moments.label_center))
        start = np.vstack([zeros, logs - logs.mean()])
        self._state = _State(start, zeros, *loss(start))

    @property
    def bias(self) -> Array:
        """Of the last solution."""
        return self._state.x[-1]

    def solve(
        self, penalty: SplitPenalty, ridge: float, *, tol: float, max_iter: int
    ) -> SparseSolution:
        """With ridge/2 ||Q||^2 added. The solution's `x` is W + M, whose rows need not sum to 0."""
        penalty = replace(penalty, up_to_shift=True)

        def objective(state: _State) -> float:
            weights = state.x[:-1]
            return state.loss + penalty.at(weights, state.specific) + ridge / 2 * np.sum(weights**2)

        point = best = self._state
        history, age, converged = [objective(best)], 0, False
        inner_tol = max(tol / 10, _FIRST_TOL)
        while not converged and len(history) <= max_iter and np.isfinite(history[-1]):
            new = self._step(point, penalty, ridge, inner_tol)
            step, value = new.x - point.x, objective(new)
            assumed = self._stiffness * np.vdot(step, self._curvature_times(step))
            seen = np.vdot(step, new.gradient - point.gradient)
            gain = assumed / (abs(history[-1]) + 1e-9 * self._total_weight)
            # If the loss bent no more than assumed, a plain step can fail only by being inexact.
            is_lost = value > history[-1] and point is best and seen <= assumed
            # The more steps it has taken, the more of this size are still to come.
            converged = inner_tol <= tol and (gain * len(history) <= tol or is_lost)
            inner_tol = max(tol / 10, min(gain / 30, inner_tol))
            if gain > 1e-14:
                self._stiffness *= np.clip(seen / assumed, 0.8, 2)
            if value > history[-1]:
                point, age, value = best, 0, history[-1]
            else:
                point, best, age = _ahead(new, best, age / (age + 3)), new, age + 1
            history.append(value)
        self._state = best
        total = best.specific + penalty.common_part(best.x[:-1], best.specific)
        return SparseSolution(total, history, bool(converged), best.specific)

    def _step(self, point: _State, penalty: SplitPenalty, ridge: float, tol: float) -> _State:
        """To the minimum of the quadratic that touches the loss at `point`."""
        coupling, scale = self._quadratic.coupling, 1 / self._stiffness
        slope = scale * (point.gradient - point.gradient.mean(axis=1, keepdims=True))
        weights, bent = point.x[:-1], self._quadratic.curvature_times(point.x[:-1])
        self._solver.quadratic = replace(
            self._quadratic,
            cross=bent - slope[:-1],
            coupling=replace(coupling, on_weights=coupling.on_weights + scale * ridge),
            at_zero=scale * point.loss + np.vdot(weights, bent / 2 - slope[:-1]),
        )
        found = self._solver.solve(penalty.scaled(scale), tol=tol, max_iter=_INNER_ITERATIONS)
        shift = coupling.basis @ (slope[-1] @ coupling.basis / coupling.on_outputs)
        x = np.vstack([found.x, point.x[-1] - shift / self._total_weight])
        return _State(x, found.specific, *self._loss(x))

    def _curvature_times(self, x: Array) -> Array:
        coupling = self._quadratic.coupling
        bias = self._total_weight * coupling.basis @ (x[-1] @ coupling.basis * coupling.on_outputs)
        return np.vstack([self._quadratic.curvature_times(x[:-1]), bias])


def _ahead(new: _State, old: _State, momentum: float) -> _State:
    """The gradient is extrapolated too, which saves a pass over the rows."""
    if not momentum:
        return new
    x = new.x + momentum * (new.x - old.x)
    return new._replace(x=x, gradient=new.gradient + momentum * (new.gradient - old.gradient))


def _curvature_at(shares: Array) -> tuple[Coupling, float]:
    """Of one row's KL in its scores, as a shape and a size."""
    shares = 0.9 * shares + 0.1 / len(shares)  # a rare label may be common in some rows
    basis = zero_sum_basis(len(shares))
    bends, turn = np.linalg.eigh(basis.T @ (np.diag(shares) - np.outer(shares, shares)) @ basis)
    size = bends.max(initial=1e-9)
    if size <= _NEARLY_EQUAL * bends.min(initial=1):
        return Coupling.none(len(shares)), size
    return Coupling(basis @ turn, bends / size, np.zeros_like(bends)), size
