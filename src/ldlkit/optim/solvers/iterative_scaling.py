"""Improved iterative scaling for the softmax model (Della Pietra et al. 1997)."""

from functools import partial

import numpy as np
from scipy import sparse

from ldlkit._support.types import Array, Matrix
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.solvers.audit import Audited, can_fall
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.optim.solvers.solution import Cause, Solution

_LEVEL_RATIO = 1.2
_MAX_LEVELS = 24
_MAX_EXPONENT = 4.0
_NEWTON_STEPS = 30


class ScalingBound:
    """An upper bound on the change in KL that separates into one term for each weight.

    It holds with any s_i of at least sum_f |X_if|. Rounding these up to a few levels turns the
    sums over rows into matrix products, taken once for all of Newton's steps.
    """

    def __init__(self, rows: Matrix) -> None:
        rows = rows.tocsr() if sparse.issparse(rows) else rows
        sizes = np.asarray(abs(rows).sum(axis=1), dtype=float) + 1e-100
        levels = np.minimum(np.log(sizes.max() / sizes) // np.log(_LEVEL_RATIO), _MAX_LEVELS)
        self._parts, rates = [], []
        for level in np.unique(levels):
            members = np.flatnonzero(levels == level)
            part = rows[members]
            for sign in 1, -1:
                if (magnitudes := (abs(part) + sign * part) / 2).sum():
                    self._parts.append((members, magnitudes.T))
                    rates.append(sign * sizes[members].max())
        self._rates = np.reshape(rates, (-1, 1, 1))
        self._limit = _MAX_EXPONENT / sizes.max()

    def step(self, masses: Array, gradient: Array, penalties: Array) -> Array:
        """The change that minimises the bound; `masses` is P times the rows' weights.

        It is limited, because a feature that never meets a label has no finite minimum.
        """
        step = np.zeros_like(gradient)
        if not self._parts:
            return step
        sums = np.array([part @ masses[rows].astype(part.dtype) for rows, part in self._parts])
        signed, bends = sums * np.sign(self._rates), sums * np.abs(self._rates)
        for _ in range(_NEWTON_STEPS):
            growth = np.expm1(self._rates * step)
            slope = gradient + (signed * growth).sum(axis=0) + penalties * step
            curvature = (bends * (growth + 1)).sum(axis=0) + penalties + 1e-100
            move = np.clip(slope / curvature, -self._limit / 4, self._limit / 4)
            step, before = np.clip(step - move, -self._limit, self._limit), step
            if np.abs(step - before).max() <= 1e-3 * self._limit:
                break
        return step


def _with_ones(rows: Matrix) -> Matrix:
    parts = [rows, np.ones((rows.shape[0], 1), rows.dtype)]
    return sparse.hstack(parts, format="csr") if sparse.issparse(rows) else np.hstack(parts)


def iterative_scaling(
    problem: RidgePenalised,
    loss: Loss,
    targets: Array,
    start: Array,
    *,
    accelerate: bool,
    tol: float,
    max_iter: int,
) -> Solution:
    """Minimise `loss`, the KL to the weighted distributions `targets`. It never rises.

    With `accelerate`, features are rescaled to suit the bound, and each step is stretched to the
    minimum of a parabola along it.
    """
    design, alpha = problem.design, problem.alpha
    units = np.ones(len(start))
    if accelerate:
        curvature = problem.stiffness * design.variances
        units[:-1] = np.sqrt(curvature * problem.stiffness) / (curvature + alpha + 1e-100)
    units[-1] = design.fit_intercept
    bound = ScalingBound(_with_ones(design.rows) * units.astype(design.rows.dtype))
    # The bound sees sparse rows as they are stored, before the design centres them.
    center = np.zeros(len(start) - 1) if design.center is None else design.center
    units = units[:, None]
    penalties = np.append(np.full(len(center), alpha), 0)[:, None]

    audited = Audited(loss)

    def evaluate(x: Array, scores: Array) -> tuple[float, Array]:
        value, slopes = audited(scores)
        return value + np.vdot(x, penalties * x) / 2, slopes

    x, scores = start, design.scores(start)
    value, slopes = evaluate(x, scores)
    history = [value]
    while len(history) <= max_iter:
        gradient = design.pull_back(slopes) + penalties * x
        uncentred = gradient + np.outer(np.append(center, 0), gradient[-1])
        masses = slopes + targets
        step = units * bound.step(masses, units * uncentred, penalties * units**2)
        step[-1] += center @ step[:-1]
        change = design.scores(step)
        length = 1.0
        if accelerate:
            spread = change - ((masses * change).sum(axis=1) / masses.sum(axis=1))[:, None]
            bend = (masses * spread**2).sum() + np.vdot(step, penalties * step)
            length = max(-np.vdot(gradient, step) / (bend + 1e-100), 1.0)
        while True:
            new_value, new_slopes = evaluate(x + length * step, scores + length * change)
            if new_value <= value or length < 1e-3:
                break
            length /= 4
        if not new_value <= value:
            fault, slope = audited.fault(scores, slopes), np.vdot(gradient, step)
            if fault is None and can_fall(partial(problem.evaluate, loss), x, value, slope, step):
                fault = Cause.LINE_SEARCH
            return Solution.at_rest(x, history, fault)
        x, scores = x + length * step, scores + length * change
        value, slopes = new_value, new_slopes
        history.append(value)
        if history[-2] - value <= tol * abs(value):
            return Solution.at_rest(x, history, audited.fault(scores, slopes))
    return Solution(x, history, converged=False)
