"""Stochastic subgradient descent on linear scores, for rows that arrive in batches."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.optim.losses.base import Loss


@storable(
    "descent",
    current="current",
    averaged="averaged",
    n_steps="n_steps",
    reach="reach",
    gradient_squares="gradient_squares",
)
@dataclass
class Descent:
    """The state between steps. Parameters are (d + 1) x m, the last row being the intercept."""

    current: Array
    averaged: Array
    n_steps: int = 0
    reach: float = 1e-3
    gradient_squares: float = 0.0

    @classmethod
    def from_zero(cls, n_features: int, n_outputs: int) -> Self:
        return cls(*np.zeros((2, n_features + 1, n_outputs)))

    def step(
        self, rows: Array, loss: Loss, alpha: float, rate: float | None, fit_intercept: bool
    ) -> None:
        """One step on a batch, `alpha` being the batch's share of the penalty.

        A fixed `rate` gives plain subgradient descent. None gives the distance travelled over the
        root of the summed squared gradients (Ivgi et al. 2023), and averages the later iterates.
        """
        weights, bias = self.current[:-1], self.current[-1]
        _, slopes = loss(rows @ weights + bias)
        gradient = np.vstack([rows.T @ slopes, slopes.sum(axis=0) * fit_intercept])
        self.n_steps += 1
        if rate is not None:
            gradient[:-1] += alpha * weights
            self.current -= rate * gradient
            self.averaged = self.current.copy()
            return
        self.gradient_squares += float(np.vdot(gradient, gradient))
        rate = self.reach / np.sqrt(self.gradient_squares or 1)
        self.current -= rate * gradient
        weights /= 1 + rate * alpha  # an implicit step, stable under any penalty
        self.reach = max(self.reach, float(np.linalg.norm(self.current)))
        self.averaged += (self.current - self.averaged) * 9 / (self.n_steps + 8)
