"""Least squares on a few chosen features, and what adding, dropping or swapping one would do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import fdtrc

from ldlkit._support.types import Array
from ldlkit.optim.features.moments import Moments

_ROUNDING = 1e-8
_ROWS_FOR_A_DIRECTION = 4


class Caution(NamedTuple):
    """For each chosen feature, what makes its effect less sure than among alike, unrelated rows."""

    inflation: Array
    """The factor by which its variance is larger."""
    freedom: Array
    """The degrees of freedom with which that variance is known."""


@dataclass(frozen=True)
class Regression:
    """Its responses are the labels' principal directions, each with a sum of squares of 1.

    The tests are Hotelling's, for all labels at once. They read only moments, and so take the
    errors of all rows to be alike.
    """

    column: Callable[[int], Array]
    """Of X'X."""
    squares: Array
    """The diagonal of X'X. A feature with a 0 here is never chosen."""
    cross: Array
    directions: Array
    """From the labels to the responses."""
    n_rows: float
    """How many independent rows the data are worth."""
    inflation: Array
    """For each feature, the factor by which groups of rows raise the variance of its effect."""
    chosen: tuple[int, ...] = ()

    @classmethod
    def of(cls, moments: Moments, n_rows: float, inflation: Array) -> Self:
        directions = _principal(moments.label_covariance, int(n_rows / _ROWS_FOR_A_DIRECTION))
        directions /= np.sqrt(moments.total_weight)
        gram, cross = moments.gram, moments.cross @ directions
        return cls(cache(gram.column), gram.diagonal(), cross, directions, n_rows, inflation)

    def on(self, *features: int) -> Self:
        return replace(self, chosen=features)

    def without(self, places: Array | list[Any]) -> Self:
        """Without the chosen features at these places among them."""
        return self.on(*np.delete(self.features, places).tolist())

    @cached_property
    def features(self) -> Array:
        return np.array(self.chosen, int)

    @cached_property
    def inverse(self) -> Array:
        """Of the chosen features' X'X."""
        return np.linalg.inv(self._columns[self.features])

    @cached_property
    def slopes(self) -> Array:
        """Of the chosen features, on the responses."""
        return self.inverse @ self.cross[self.features]

    @cached_property
    def precision(self) -> Array:
        """The inverse of the residuals' sums of products."""
        explained = self.cross[self.features].T @ self.slopes
        return np.linalg.inv((1 + _ROUNDING) * np.eye(len(explained)) - explained)

    @property
    def freedom(self) -> float:
        """The degrees of freedom of the tests' denominator."""
        return self.n_rows - len(self.chosen) - self.cross.shape[1]

    @cached_property
    def strengths(self) -> Array:
        """For each chosen feature, what it alone explains over what none does."""
        return np.vecdot(self.slopes @ self.precision, self.slopes) / self.inverse.diagonal()

    @property
    def caution(self) -> Caution:
        """As far as moments tell."""
        return Caution(self.inflation[self.features], np.full(len(self.chosen), self.freedom))

    def doubts(self, caution: Caution) -> Array:
        """For each chosen feature, a bound on the chance that any noise looks as strong.

        It is the p-value times the number of features, and may pass 1.
        """
        (inflation, freedom), n_responses = caution, self.cross.shape[1]
        ratios = self.strengths / inflation * self.freedom / n_responses
        return len(self.squares) * fdtrc(n_responses, freedom, ratios)

    def grown(self) -> Self | None:
        """With the feature that adds most, as its last. None if no feature adds anything."""
        gains = self._over_squares(self._pulls[1], self._unexplained) / self.inflation
        return self.on(*self.chosen, int(gains.argmax())) if gains.any() else None

    @cached_property
    def swaps(self) -> Array:
        """d x k: twice the log likelihood gained if a feature takes the place of a chosen one."""
        (pulls, squares), freed, lost = self._pulls, self._freed, self.strengths
        along = pulls @ self.slopes.T / np.sqrt(self.inverse.diagonal())
        gains = squares[:, None] + freed * (2 * along + freed * lost)
        gains -= (along + freed * lost) ** 2 / (1 + lost)
        gains = self._over_squares(gains.T, self._unexplained + freed.T**2).T
        swaps = -self.n_rows * np.log(np.maximum(1 - gains, _ROUNDING**2) * (1 + lost))
        swaps[self.features] = -np.inf
        return swaps / self.inflation[self.features]

    @property
    def are_alike(self) -> Array:
        """d x k: whether a chosen feature explains most of what the others leave of a feature."""
        return self._freed**2 > self._unexplained[:, None]

    @cached_property
    def _freed(self) -> Array:
        """d x k: the part of each feature that only one of the chosen ones explains."""
        return self._projections / np.sqrt(self.inverse.diagonal())

    @cached_property
    def _columns(self) -> Array:
        return np.reshape([*map(self.column, self.chosen)], (-1, len(self.squares))).T

    @cached_property
    def _projections(self) -> Array:
        """The slopes of every feature on the chosen ones."""
        return self._columns @ self.inverse

    @cached_property
    def _unexplained(self) -> Array:
        """Of each feature's sum of squares, what the chosen ones leave."""
        return self.squares - np.vecdot(self._projections, self._columns)

    @cached_property
    def _pulls(self) -> tuple[Array, Array]:
        """X' residuals times their precision, and the squared lengths under that precision."""
        pulls = self.cross - self._columns @ self.slopes
        weighted = pulls @ self.precision
        return weighted, np.vecdot(weighted, pulls)

    def _over_squares(self, gains: Array, unexplained: Array) -> Array:
        """0 for a feature that the others determine."""
        is_new = (unexplained > 100 * _ROUNDING * self.squares) & (self.squares > 0)
        return np.divide(gains, unexplained, out=np.zeros(gains.shape), where=is_new)


def _principal(covariance: Array, most: int) -> Array:
    """Columns that turn the labels into uncorrelated responses of variance 1."""
    spread = np.sqrt(covariance.diagonal())
    factor = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12)
    variances, axes = np.linalg.eigh(covariance * np.outer(factor, factor))
    kept = np.flatnonzero(variances > 1e-6)[::-1][:most]
    return factor[:, None] * axes[:, kept] / np.sqrt(variances[kept])
