"""Linear scores under any loss, plus alpha/2 ||W||^2."""

from dataclasses import dataclass, replace

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.features.design import Design
from ldlkit.optim.losses.base import KinkedLoss, Loss
from ldlkit.optim.solvers.lbfgs import minimize
from ldlkit.optim.solvers.solution import Solution

_NARROWING = 5


def data_term(design: Design, loss: Loss, parameters: Array) -> tuple[float, Array]:
    value, slopes = loss(design.scores(parameters))
    return value, design.pull_back(slopes)


@dataclass
class RidgePenalised:
    """The problem loss(XW + b) + alpha/2 ||W||^2."""

    design: Design
    alpha: float
    stiffness: float
    """The loss's curvature in one score, summed over rows: a guess that solving refines."""

    def evaluate(self, loss: Loss, parameters: Array) -> tuple[float, Array]:
        value, gradient = self._data_term(loss, parameters)
        weights = parameters[:-1]
        gradient[:-1] += self.alpha * weights
        return value + self.alpha / 2 * np.vdot(weights, weights), gradient

    def _data_term(self, loss: Loss, parameters: Array) -> tuple[float, Array]:
        return data_term(self.design, loss, parameters)

    def solve(
        self, loss: Loss, start: Array, *, tol: float, max_iter: int, patience: int = 8
    ) -> Solution:
        """Minimise a smooth loss."""
        variances = np.append(self.design.variances, 1.0)[:, None]
        penalties = np.full_like(variances, self.alpha + 1e-300)
        penalties[-1] = 0
        first = self.stiffness

        def inverse_curvature() -> Array:
            return (variances > 0) / (self.stiffness * variances + penalties)

        def rescale(step: Array, change: Array) -> Array:
            bend, length = np.vdot(step, change - penalties * step), np.vdot(step, variances * step)
            if length > 1e-100:
                seen = max(bend / length / self.stiffness, 0.1)
                self.stiffness = max(self.stiffness * seen**0.3, first / 10)
            return inverse_curvature()

        return minimize(
            lambda parameters: self.evaluate(loss, parameters),
            start,
            tol=tol,
            max_iter=max_iter,
            patience=patience,
            scales=inverse_curvature(),
            rescale=rescale,
        )

    def solve_kinked(
        self, loss: KinkedLoss, start: Array, *, width: float, tol: float, max_iter: int
    ) -> Solution:
        """Minimise a loss with kinks, rounding them over a width that narrows in stages."""
        x, history = start, [self.evaluate(loss(0), start)[0]]
        patience = 8
        while True:
            budget = max_iter + 1 - len(history)
            stage = self.solve(loss(width), x, tol=tol / 10, max_iter=budget, patience=patience)
            exact, _ = self.evaluate(loss(0), stage.x)
            gain = history[-1] - exact
            x = stage.x
            history += [*stage.history[1:-1], exact]
            # Rounding lowers the loss by far more than it moves the minimum, hence the 10.
            settled = abs(gain) <= tol * exact and exact - stage.value <= 10 * tol * exact
            if settled or width < 1e-10 or not stage.converged:
                return replace(stage, history=history)
            width /= _NARROWING
            # Where the penalty outweighs the loss, the rows are all but separated, the kinks act
            # as walls, and progress comes in rare bursts.
            walled = self.alpha * np.vdot(x[:-1], x[:-1]) > stage.value
            patience = 50 if walled else 8
