"""How many standard deviations an interval must reach, for each kind of share."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.special import erf, logit

from ldlkit._support.state import storable
from ldlkit._support.types import Array

_LEVELS = np.r_[0:80:5, 80:100, 99.3, 99.6, 99.8, 99.9, 100] / 100
_KNOTS = np.array([15, 3])
"""Along the predicted share's logit, and the part of the variance that is the votes' chance."""
_LARGEST_LOGIT = 7
_STEPS = np.geomspace(1e-3, 1e2, 4000)
"""Errors are rounded up to these. Exact errors of a constant would give the rows' shares away."""
_BORROWED_ROWS = 20
_NORMAL_ROWS = 5


@storable("reaches", levels="levels", quantiles="quantiles")
@dataclass(frozen=True)
class Reaches:
    """Quantiles of the standardised errors of each label, near each knot.

    Where a label has few rows near a knot, it borrows the errors of all labels there. Where
    those are few as well, errors are taken to be normal.
    """

    levels: Array
    quantiles: Array
    """levels x labels x the knots of the share x the knots of chance."""

    @classmethod
    def of(cls, sizes: Array, P: Array, by_chance: Array, counts: Array) -> Self:
        """From n x m errors in standard deviations, and how many rows each one counts for."""
        steps = np.minimum(_STEPS.searchsorted(sizes), len(_STEPS) - 1)
        places = _places(P, by_chance, _KNOTS)

        def counted_below(labels: int | slice) -> Array:
            return _counted_below(steps[:, labels], places[..., labels], counts[:, labels])

        pooled = counted_below(slice(None)) + _NORMAL_ROWS * erf(_STEPS / np.sqrt(2))
        pooled *= _BORROWED_ROWS / pooled[:, -1:]
        quantiles = np.empty((len(_LEVELS), P.shape[1], _KNOTS.prod()), np.float32)
        # As in conformal prediction, a label that matters in fewer rows needs a higher rank.
        matters = counts * (0.01 * P.max(axis=0) < P)
        extra = 1 / (matters.sum(axis=0) + 1) - 1 / (counts.max(axis=1).sum() + 1)
        for label in range(P.shape[1]):
            levels = np.minimum(_LEVELS * (1 + extra[label]), (1 + _LEVELS) / 2)
            for knot, below in enumerate(counted_below(label) + pooled):
                quantiles[:, label, knot] = _STEPS[below.searchsorted(levels * below[-1])]
        return cls(_LEVELS, quantiles.reshape(*quantiles.shape[:2], *_KNOTS))

    def at(self, level: float, P: Array, by_chance: Array) -> Array:
        place = np.interp(level, self.levels, np.arange(len(self.levels)))
        lower, upper = self.quantiles[[int(place), int(np.ceil(place))]].astype(float)
        table = lower + place % 1 * (upper - lower)
        labels = np.broadcast_to(np.arange(P.shape[1]), P.shape)
        places = _places(P, by_chance, np.array(table.shape[1:]))
        return map_coordinates(table, [labels, *places], order=1, mode="nearest")


def _places(P: Array, by_chance: Array, knots: Array) -> Array:
    """2 x n x m positions between the knots."""
    share = np.clip(logit(np.clip(P, 0, 1)) / _LARGEST_LOGIT, -1, 1) / 2 + 0.5
    return np.array([share, by_chance]) * (knots - 1)[:, None, None]


def _counted_below(steps: Array, places: Array, counts: Array) -> Array:
    """Knots x steps. An error counts for the four knots around it, and more for the nearer."""
    places, found = places.reshape(2, -1), np.zeros((*_KNOTS, len(_STEPS)))
    first = np.minimum(places.astype(int), _KNOTS[:, None] - 2)
    for corner in np.ndindex(2, 2):
        knots = first + np.array(corner)[:, None]
        nearness = (1 - np.abs(places - knots)).prod(axis=0)
        np.add.at(found, (*knots, steps.ravel()), counts.ravel() * nearness)
    return found.reshape(-1, len(_STEPS)).cumsum(axis=1)
