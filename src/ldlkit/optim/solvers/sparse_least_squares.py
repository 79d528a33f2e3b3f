"""A quadratic plus a sparse penalty, solved on a growing set of features."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ldlkit._support.types import Array
from ldlkit.optim.features.moments import ImplicitGram
from ldlkit.optim.losses.quadratic import Quadratic
from ldlkit.optim.losses.sparsity import Split, SplitPenalty
from ldlkit.optim.solvers.coordinate_descent import descend
from ldlkit.optim.solvers.solution import Cause, Solution

_FEW_FEATURES = 48
_FIRST_SET = 320
_MAX_FACTORISED = 500
_RELAXATION = 1.7
_SWEEPS_WORTH_A_FACTORISATION = 120
_MOST_SWEEPS = 2000


@dataclass(frozen=True)
class SparseSolution(Solution):
    """`x` is Q; `specific` is its part W."""

    specific: Array


class SparseLeastSquares:
    """Solves for one penalty after another, each from the last solution and factorisation.

    Coordinate descent goes first, until it proves slow. ADMM does not mind bad conditioning, but
    needs an eigendecomposition; the set is narrowed for it, unless `many_penalties` will share that
    cost. A set too large to factorise goes to FISTA, which needs only products with X.
    """

    def __init__(self, quadratic: Quadratic, *, many_penalties: bool = False) -> None:
        self.quadratic = quadratic
        self._weights = np.zeros(quadratic.cross.shape)
        self._spectrum: tuple[Array, Array] | None = None
        self._many_penalties = many_penalties
        self._sweeps_failed = False
        self._features = np.arange(len(self._weights) * (len(self._weights) <= _MAX_FACTORISED))

    @property
    def _sweeps_pay(self) -> bool:
        return not self._sweeps_failed and self.quadratic.coupling.is_none

    def solve(self, penalty: SplitPenalty, *, tol: float, max_iter: int) -> SparseSolution:
        specific, history = np.zeros(self._weights.shape), [self.quadratic.at_zero]
        if not np.isfinite(history[0] + self.quadratic.cross.sum()):  # the prox would zero a NaN
            return SparseSolution(specific, history, False, specific, cause=Cause.NOT_FINITE)
        if not self._sweeps_pay and not penalty.prox(self.quadratic.cross, 1.0).total.any():
            return SparseSolution(np.zeros_like(specific), history, True, specific)
        settled = not self._choose_features(penalty)
        while len(history) <= max_iter and self._features.size:
            features, budget = self._features, max_iter + 1 - len(history)
            whole = features.size == len(self._weights)
            part, start = (
                self.quadratic if whole else self.quadratic.of_features(features),
                self._weights[features],
            )
            # While features are still being taken in, a rough solution shows which.
            goal = max(tol, 1e-3) if features.size > _MAX_FACTORISED and not settled else tol
            found = self._solve_part(part, penalty, start, goal, budget)
            self._weights[features], specific[features] = found.x, found.specific
            history += found.history
            if found.broke_down:
                break
            drop = False
            if self._sweeps_pay and not found.converged:
                self._sweeps_failed = True
                worth_it = features.size > _FEW_FEATURES and found.x.any(axis=1).mean() < 0.5
                drop = bool(worth_it and not self._many_penalties)
            settled = not self._choose_features(penalty, drop=drop)
            if settled and found.converged and goal == tol:
                return SparseSolution(self._weights.copy(), history, True, specific)
        return SparseSolution(self._weights.copy(), history, not self._features.size, specific)

    def _solve_part(
        self, part: Quadratic, penalty: SplitPenalty, start: Array, tol: float, max_iter: int
    ) -> SparseSolution:
        large = len(start) > _MAX_FACTORISED
        if self._sweeps_pay:
            patience = _MOST_SWEEPS if large else _sweeps_worth_a_factorisation(part)
            return _coordinate_descent(part, penalty, start, tol, min(max_iter, patience))
        if large:
            return _fista(part, penalty, start, tol, max_iter)
        self._spectrum = self._spectrum or np.linalg.eigh(part.gram.dense())
        return _admm(part, self._spectrum, penalty, start, tol, max_iter)

    def _choose_features(self, penalty: SplitPenalty, drop: bool = False) -> bool:
        """Take in the features that want to leave zero, and tell whether any was missing.

        With `drop`, also let go of those that rest at zero.
        """
        if self._features.size == len(self._weights) and not drop:
            return False
        pull = self.quadratic.cross
        if self._weights.any():
            pull = pull - self.quadratic.curvature_times(self._weights)
        missing = np.count_nonzero(penalty.prox(pull, 1.0).total, axis=1) > 0
        missing[self._features] = False
        if missing.any() or drop:
            # Features near the threshold come along, which saves most later rounds.
            urgency = np.square(penalty.prox(pull, 0.9).total).sum(axis=1)
            kept = np.flatnonzero(self._weights.any(axis=1)) if drop else self._features
            urgency[kept] = 0
            room = min(max(_FIRST_SET, kept.size), np.count_nonzero(urgency))
            added = np.argsort(-urgency, kind="stable")[:room]
            self._features, self._spectrum = np.union1d(kept, added), None
        return bool(missing.any())


def _sweeps_worth_a_factorisation(quadratic: Quadratic) -> int:
    """More where a sweep reads a few sparse cells, and not all of X'X."""
    gram, saving = quadratic.gram, 1
    if isinstance(gram, ImplicitGram) and sparse.issparse(gram.rows):
        saving = max(len(quadratic.cross) ** 2 // (gram.rows.nnz + 1), 1)
    return min(saving * _SWEEPS_WORTH_A_FACTORISATION, _MOST_SWEEPS)


def _coordinate_descent(
    quadratic: Quadratic, penalty: SplitPenalty, start: Array, tol: float, max_iter: int
) -> SparseSolution:
    """It gives up as soon as its pace shows that it will not finish within `max_iter`."""
    history: list[float] = []
    gaps: list[float] = []
    for reached in descend(quadratic, penalty, start, tol, max_iter):
        history += reached.history
        gaps.append(min(reached.gap, _recent_fall(history), *gaps[-1:]))
        if converged := _is_small(gaps[-1], tol, history[-1], quadratic):
            break
        if len(gaps) >= 3:
            pace = (gaps[-1] / gaps[0]) ** (1 / len(history))
            if not _is_small(gaps[0] * pace**max_iter, tol, history[-1], quadratic):
                break
    return SparseSolution(reached.weights, history, converged, reached.specific)


def _admm(
    quadratic: Quadratic,
    spectrum: tuple[Array, Array],
    penalty: SplitPenalty,
    start: Array,
    tol: float,
    max_iter: int,
) -> SparseSolution:
    """ADMM in Douglas-Rachford form. Names with a trailing underscore are in the eigenbases of
    X'X and of the label coupling, where the quadratic is diagonal.
    """
    (variances, axes), coupling = spectrum, quadratic.coupling
    curvature = np.outer(np.maximum(variances, 0), coupling.on_outputs) + coupling.on_weights
    least_curvature = np.maximum(curvature, 1e-12 * curvature.max())
    cross_ = axes.T @ quadratic.cross @ coupling.basis
    last_weights_ = axes.T @ start @ coupling.basis
    last_dual_ = cross_ - curvature * last_weights_
    rho = 0.1 * curvature.mean()
    point_ = last_weights_ + last_dual_ / rho
    history: list[float] = []
    while True:
        split = penalty.prox(axes @ point_ @ coupling.basis.T, 1 / rho)
        weights_ = axes.T @ split.total @ coupling.basis
        gradient_, dual_ = curvature * weights_ - cross_, rho * (point_ - weights_)
        history.append(_objective(quadratic, split, np.vdot(weights_, gradient_ - cross_)))
        residual_ = gradient_ + dual_
        if len(history) % 3 == 0 or len(history) >= max_iter:
            # The duality gap, except that along flat axes the optimum is taken to be near.
            size, reach = np.abs(residual_), np.linalg.norm(weights_) or np.inf
            gap = np.vdot(size, np.minimum(size / (2 * least_curvature), reach))
            converged = _is_small(gap, tol, history[-1], quadratic)
            if converged or len(history) >= max_iter:
                return SparseSolution(split.total, history, converged, split.specific)
        if len(history) % 6 == 0 and len(history) < 500:
            # Match rho to the curvature that the dual shows, ever more gently.
            moved = np.linalg.norm(weights_ - last_weights_)
            if moved > 0:
                wanted = 2 * np.linalg.norm(dual_ - last_dual_) / moved
                rho *= np.clip(wanted / rho, 0.01, 100) ** min(1, 12 / len(history))
                rho = max(rho, least_curvature.min())
                point_ = weights_ + dual_ / rho
            last_weights_, last_dual_ = weights_, dual_
        point_ = point_ - _RELAXATION * residual_ / (curvature + rho)


def _fista(
    quadratic: Quadratic, penalty: SplitPenalty, start: Array, tol: float, max_iter: int
) -> SparseSolution:
    """Accelerated proximal gradient with restarts and a step that adapts both ways."""
    weights, gradient = start, quadratic.curvature_times(start) - quadratic.cross
    point, point_gradient = weights, gradient
    bend = abs(np.vdot(gradient, quadratic.curvature_times(gradient)))  # rounding may flip its sign
    stiffness = bend / np.vdot(gradient, gradient) if bend else 1.0
    age = 0
    history: list[float] = []
    while True:
        split = penalty.prox(point - point_gradient / stiffness, 1 / stiffness)
        new_gradient = quadratic.curvature_times(split.total) - quadratic.cross
        step, change = split.total - point, new_gradient - point_gradient
        if np.vdot(step, change) > stiffness * np.vdot(step, step):
            stiffness *= 2
            continue
        history.append(
            _objective(quadratic, split, np.vdot(split.total, new_gradient - quadratic.cross))
        )
        residual = np.linalg.norm(change - stiffness * step)
        gap = min(float(residual * np.linalg.norm(split.total)), _recent_fall(history))
        converged = _is_small(gap, tol, history[-1], quadratic)
        if converged or len(history) >= max_iter:
            return SparseSolution(split.total, history, converged, split.specific)

        travel = split.total - weights
        age = 0 if np.vdot(step, travel) < 0 else age + 1
        momentum = age / (age + 3)
        point = split.total + momentum * travel
        point_gradient = new_gradient + momentum * (new_gradient - gradient)
        weights, gradient, stiffness = split.total, new_gradient, stiffness * 0.95


def _objective(quadratic: Quadratic, split: Split, twice_the_rise: float) -> float:
    return float(quadratic.at_zero + twice_the_rise / 2 + split.penalty)


def _recent_fall(history: list[float]) -> float:
    """The gain of the later half of the iterations, which is seldom less than what remains."""
    return abs(history[len(history) // 2 - 1] - history[-1]) if len(history) >= 20 else np.inf


def _is_small(gap: float, tol: float, value: float, quadratic: Quadratic) -> bool:
    return bool(gap <= tol * abs(value) + 1e-14 * abs(quadratic.at_zero))
