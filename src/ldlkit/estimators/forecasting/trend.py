"""Where each series stands now, and where it is heading."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.simplex import softmax

_NEXT_TO_NOTHING = 1e-9


class History(NamedTuple):
    """Rows in time, with the shares that their features alone would lead one to expect."""

    series: Array
    times: Array
    weights: Array
    D: Array
    expected: Array

    def take(self, rows: Array) -> "History":
        return History(*(part[rows] for part in self))

    def ends(self, n_series: int, since: float) -> Array:
        """Each series' first time `since`, negated so that all combine by maxima, and its last."""
        ends = np.full((2, n_series), -np.inf)
        np.maximum.at(ends[0], self.series, np.where(self.times < since, -np.inf, -self.times))
        np.maximum.at(ends[1], self.series, self.times)
        return ends

    def sums(self, ends: Array, memory: float) -> Array:
        """Weight, time, shares and expected shares of each series, faded away from each end."""
        values = np.column_stack([np.ones(len(self.D)), self.times, self.D, self.expected])
        places, shape = (self.series, np.arange(len(values))), (ends.shape[1], len(values))
        ages = ends[0, self.series] + self.times, ends[1, self.series] - self.times
        faded = (np.exp(-age.clip(0) / memory) * (age >= 0) if memory else age == 0 for age in ages)
        return np.array(
            [sparse.coo_array((self.weights * each, places), shape) @ values for each in faded]
        )


class Smoothing(NamedTuple):
    """As it stands, it repeats each series' last result."""

    memory: float = 0.0
    """The time in which a row's weight falls by a factor of e."""
    pooling: float = 0.0
    """The weight with which all series together count in each one."""
    drift: float = 0.0
    """How much of its mean change a series keeps up."""
    reach: float = 1.0
    """The latest share of the time so far, over which that change is taken."""

    def since(self, times: Array) -> float:
        return times.max() - self.reach * np.ptp(times) if self.reach < 1 else -np.inf


@storable("trend", times="times", levels="levels", slopes="slopes")
@dataclass(frozen=True)
class Trend:
    """For each series, the logarithm of its shares over the expected ones, as a line in time."""

    times: Array
    levels: Array
    slopes: Array

    @classmethod
    def of(cls, sums: Array, smoothing: Smoothing, floor: Array) -> Self:
        """From `History.sums`. No share is taken to be below the `floor`."""
        (start, first), (now, levels) = (_levels(each, smoothing.pooling, floor) for each in sums)
        elapsed = np.where(now - start > 1e-9 * np.abs(now), now - start, np.inf)
        return cls(now, levels, smoothing.drift * (levels - first) / elapsed[:, None])

    def shares(self, series: Array, times: Array, expected: Array) -> Array:
        ahead = (times - self.times[series])[:, None]
        return softmax(np.log(expected) + self.levels[series] + self.slopes[series] * ahead)


def _levels(sums: Array, pooling: float, floor: Array) -> tuple[Array, Array]:
    """Each series' mean time and level. One with no row gets those of all together."""
    weights, times, (shares, expected) = sums[:, :1], sums[:, 1:2], np.hsplit(sums[:, 2:], 2)
    total = weights.sum()
    pooling += _NEXT_TO_NOTHING * total / len(sums)
    expected = expected + _NEXT_TO_NOTHING * pooling * expected.sum(axis=0) / total
    expected /= expected.sum(axis=1, keepdims=True)
    together = np.maximum(shares.sum(axis=0) / total, floor) / (weights.T @ expected / total)
    shares = (shares + pooling * softmax(np.log(expected * together))) / (weights + pooling)
    levels = np.log(np.maximum(shares, floor) / expected)
    times = (times + pooling * times.sum() / total) / (weights + pooling)
    return times[:, 0], levels - levels.mean(axis=1, keepdims=True)
