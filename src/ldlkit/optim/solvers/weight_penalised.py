"""A ridge problem with a further penalty on its weights."""

from dataclasses import dataclass

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.solvers.lbfgs import minimize
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.optim.solvers.solution import Solution


@dataclass(frozen=True)
class WeightPenalised:
    """loss(XW + b) + alpha/2 ||W||^2 + penalty(W), for a penalty that is blind to rotations."""

    ridge: RidgePenalised
    penalty: Loss

    def evaluate(self, loss: Loss, parameters: Array) -> tuple[float, Array]:
        value, gradient = self.ridge.evaluate(loss, parameters)
        extra, slopes = self.penalty(parameters[:-1])
        gradient[:-1] += slopes
        return value + extra, gradient

    def solve(self, loss: Loss, start: Array, *, tol: float, max_iter: int) -> Solution:
        stiffness, variances = self.ridge.stiffness, self.ridge.design.variances
        steps = (variances > 0) / (stiffness * variances + self.ridge.alpha + 1e-100)
        return minimize(
            lambda parameters: self.evaluate(loss, parameters),
            start,
            tol=tol,
            max_iter=max_iter,
            scales=np.append(steps, 1 / stiffness)[:, None],
        )
