"""The last step of a nonlinear model: its departure from the mean, scaled to suit held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.simplex import floored, softmax

RowLoss = Callable[[Array, Array], Array]


@storable("sharpening", power="power", log_mean="log_mean", log_center="log_center")
@dataclass(frozen=True)
class Sharpening:
    """Shares in proportion to mean * (P / center) ** power. A power of 0 gives the mean."""

    power: float
    log_mean: Array
    log_center: Array

    @classmethod
    def constant(cls, mean: Array) -> Self:
        log_mean = np.log(floored(mean))
        return cls(0.0, log_mean, log_mean)

    @classmethod
    def fit(cls, P: Array, held_out: HeldOut, mean: Array, loss: RowLoss) -> Self:
        """P holds positive predictions for the held-out rows."""
        weights, constant = held_out.weights / held_out.weights.sum(), cls.constant(mean)
        # Later rows need not centre on the mean, nor do shares among fewer labels.
        if not held_out.is_forward and held_out.available is None:
            constant = replace(constant, log_center=np.log(weights @ P))
        rows = constant.for_rows(held_out)
        log_mean, departures = rows.log_mean, np.asfortranarray(np.log(P) - rows.log_center)
        found = minimize_scalar(
            lambda power: weights @ loss(held_out.D, softmax(log_mean + power * departures)),
            bounds=(0, 2.5),
            options={"xatol": 0.01},
        )
        return replace(constant, power=round(float(found.x), 2))

    def for_rows(self, held_out: HeldOut) -> Self:
        """As it applies to the held-out rows."""
        if held_out.earlier_means is None:
            return self
        log_means = np.log(held_out.earlier_means)
        return replace(self, log_mean=log_means, log_center=log_means)

    def unless_luck(self, P: Array, held_out: HeldOut, loss: RowLoss) -> Self:
        """Itself, or the constant if that is not clearly worse."""
        constant = replace(self, power=0.0)
        losses = (loss(held_out.D, each.for_rows(held_out).apply(P)) for each in (self, constant))
        return self if held_out.is_clearly_lower(*losses) else constant

    def apply(self, P: Array) -> Array:
        return softmax(self.log_mean + self.power * (np.log(P) - self.log_center))
