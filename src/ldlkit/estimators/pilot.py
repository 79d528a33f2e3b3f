"""A quick linear model, which makes votes and offers into shares and weights for any other.

A row of n votes weighs n / (1 + rho (n - 1)), scaled to average 1, where rho is how far rows differ
beyond chance and beyond what this model explains. A label that was not on offer gets the share that
it would have had, while the others keep their proportions.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.auto.softmax import BlendedSoftmax
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.incomplete import fill_gaps
from ldlkit.simplex import restricted
from ldlkit.training.dispersion import overdispersion, trust
from ldlkit.training.units import copy_numbers

_ENOUGH_ROWS = 3000
_MOST_FEATURES = 2000
_MOST_FILLED = 0.9
"""Of a row, so that what was observed still counts."""


def trusted(data: TrainingSet) -> tuple[TrainingSet, float]:
    """With each row weighted by what its votes are worth, and the overdispersion behind that."""
    sample = _without_gaps(_some_of(data))
    rho = _overdispersion(sample, np.broadcast_to(sample.mean, sample.D.shape))
    # What features explain is no overdispersion. Where they are many, erring high is safe.
    weighted = _Trust.of(sample, rho).applied(sample)
    if rho and data.X.shape[1] <= _MOST_FEATURES and (held_out := HeldOut(weighted)).possible:
        P = BlendedSoftmax()._fit_as_member(weighted)
        rho = min(rho, _overdispersion(sample.take(held_out.rows), P))
    return data.reweighted(_Trust.of(data, rho).applied), rho


def filled(data: TrainingSet) -> TrainingSet:
    """As if all labels had been on offer, with the proportions among those that were kept."""
    if data.target.available is None:
        return data
    pilot = BlendedSoftmax()._fit_as_part(_without_gaps(replace(data, whole=None)))

    def fill(rows: TrainingSet) -> TrainingSet:
        offered = rows.target.available
        assert offered is not None
        absent = np.where(offered, 0, pilot._distribution(rows.X))
        absent /= np.maximum(absent.sum(axis=1, keepdims=True) / _MOST_FILLED, 1)
        shares = np.where(offered, rows.D * (1 - absent.sum(axis=1, keepdims=True)), absent)
        return rows.with_target(shares=np.asfortranarray(shares), available=None)

    return data.reweighted(fill)


@dataclass(frozen=True)
class _Trust:
    rho: float
    usual: float
    """So that the weights keep their sum, and a given penalty its meaning."""

    @classmethod
    def of(cls, data: TrainingSet, rho: float) -> Self:
        return cls(rho, float(np.average(trust(_votes(data), rho), weights=data.weights)))

    def applied(self, rows: TrainingSet) -> TrainingSet:
        weights = rows.weights * trust(_votes(rows), self.rho) / self.usual
        return rows.with_target(weights=weights, weigh_votes=False)


def _votes(rows: TrainingSet) -> Array:
    assert rows.target.votes is not None
    return rows.target.votes


def _overdispersion(rows: TrainingSet, P: Array) -> float:
    return overdispersion(rows.D, restricted(P, rows.target.available), _votes(rows), rows.weights)


def _some_of(data: TrainingSet) -> TrainingSet:
    """Chosen by their contents, so that the order of the rows does not matter."""
    numbers = copy_numbers(data.X, data.D, data.spread)
    return data.take(np.flatnonzero(numbers % -(-len(data) // _ENOUGH_ROWS) == 0))


def _without_gaps(data: TrainingSet) -> TrainingSet:
    if not data.target.has_gaps:
        return data
    guess = data.roles.offered(np.broadcast_to(data.mean, data.D.shape), data.X)
    return data.with_target(shares=fill_gaps(data.D, guess))
