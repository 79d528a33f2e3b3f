"""Predictions that are mixed, row by row, with the mean of the row's neighbours."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ldlkit._support.types import Array, Matrix


@dataclass(frozen=True)
class NeighbourMixture:
    """A loss of shares S. With Z the graph and P_i = r_i (ZD)_i + (1 - r_i) S_i, it is::

        1/2 ||P - D||^2 + restraint/2 ||r - mixing||^2 + smoothness/2 ||P - ZP||^2

    Each r_i is the number from 0 to 1 that minimises the first two terms.
    """

    D: Array
    weights: Array
    graph: Matrix
    mixing: float
    restraint: float
    smoothness: float

    @cached_property
    def neighbour_means(self) -> Array:
        return np.asfortranarray(self.graph @ self.D)

    def best_mixing(self, shares: Array) -> Array:
        towards = self.neighbour_means - shares
        wanted = _dots(self.D - shares, towards) + self.restraint * self.mixing
        return np.clip(wanted / self._curvature(towards), 0, 1)

    def __call__(self, shares: Array) -> tuple[float, Array]:
        weights, towards = self.weights[:, None], self.neighbour_means - shares
        mixing = self.best_mixing(shares)
        mixed = shares + mixing[:, None] * towards
        errors, bumps = mixed - self.D, mixed - self.graph @ mixed
        costs = _dots(errors, errors) + self.restraint * (mixing - self.mixing) ** 2
        value = self.weights @ (costs + self.smoothness * _dots(bumps, bumps)) / 2

        bumps *= self.smoothness * weights
        smoothing = bumps - self.graph.T @ bumps
        slopes = (1 - mixing)[:, None] * (weights * errors + smoothing)
        # The mixing is at its best for the first two terms, so only the last one feels it move.
        is_free = (mixing > 0) & (mixing < 1)
        to_mixing = is_free * _dots(smoothing, towards) / self._curvature(towards)
        slopes += to_mixing[:, None] * (errors + (mixing - 1)[:, None] * towards)
        return float(value), slopes

    def _curvature(self, towards: Array) -> Array:
        return _dots(towards, towards) + self.restraint + 1e-100


def _dots(rows: Array, others: Array) -> Array:
    return np.einsum("ij,ij->i", rows, others)
