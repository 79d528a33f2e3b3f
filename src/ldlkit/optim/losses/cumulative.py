"""The cumulative logit model of ordered labels.

A row has m - 1 scores: its position on the scale, measured from the first cut point, and the
logarithms of the gaps between the cut points. So no scores can put the cut points out of order.
"""

import numpy as np
from scipy.special import logit

from ldlkit._support.types import Array
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import entropy
from ldlkit.optim.losses.likelihoods import Curved, Observed, diagonal


def cumulative_shares(scores: Array) -> Array:
    """As products: differences of the cumulative shares would round the small ones to zero."""
    gaps, cuts = _gaps_and_cuts(scores)
    log_below = _log_sigmoid(cuts)
    shares = np.ones((len(scores), scores.shape[1] + 1), order="F")
    shares[:, :-1] = np.exp(log_below)
    shares[:, 1:] *= np.exp(log_below - cuts)
    shares[:, 1:-1] *= -np.expm1(-gaps)
    return shares


def scores_of(shares: Array) -> Array:
    """The scores that give one row of positive shares."""
    cuts = logit(shares.cumsum()[:-1])
    return np.append(-cuts[:1], np.log(np.diff(cuts)))


def cut_points(intercepts: Array) -> Array:
    return _gaps_and_cuts(intercepts[None])[1][0]


def cumulative_kl(D: Array, weights: Array) -> Loss:
    """KL from D to `cumulative_shares`."""
    masses, least = np.multiply(D, weights[:, None], order="F"), weights @ entropy(D)

    def of_scores(scores: Array) -> tuple[float, Array]:
        value, slopes, _ = _cross_entropy(masses, scores)
        return value - least, slopes

    return of_scores


def cumulative(scores: Array, seen: Observed) -> Curved:
    """As a `Likelihood`, whose rows run along the last axis."""
    masses = seen.shares * seen.weights
    value, slopes, (below, gaps, widths) = _cross_entropy(masses.T, scores.T)
    bends = _from_the_top(below * (1 - below) * (masses[:-1] + masses[1:]).T).T
    steps, places = np.vstack([-np.ones(len(gaps)), gaps.T]), np.arange(len(scores))
    curvature = bends[np.maximum(places, places[:, None])]
    curvature *= steps
    curvature *= steps[:, None]
    of_widths = (gaps / widths) ** 2 * (1 - widths) * masses[1:-1].T
    diagonal(curvature)[1:] += (slopes[:, 1:] + of_widths).T
    return Curved(value, slopes.T, curvature)


def _cross_entropy(masses: Array, scores: Array) -> tuple[float, Array, list[Array]]:
    """Its value and slopes, and what the second derivatives need."""
    gaps, cuts = _gaps_and_cuts(scores)
    above, inner = masses[:, 1:], masses[:, 1:-1]
    beside, log_below, widths = masses[:, :-1] + above, _log_sigmoid(cuts), -np.expm1(-gaps)
    value = np.vdot(above.T, cuts.T) - np.vdot(beside.T, log_below.T)
    value -= np.vdot(inner.T, np.log(widths).T)
    below = np.exp(log_below)
    slopes = _from_the_top(beside * below - masses[:, :-1])
    slopes[:, :1] *= -1
    slopes[:, 1:] = gaps * (slopes[:, 1:] - inner * (1 / widths - 1))
    return float(value), slopes, [below, gaps, widths]


def _gaps_and_cuts(scores: Array) -> tuple[Array, Array]:
    """The cut points are measured from the row's position."""
    gaps = np.exp(np.clip(scores[:, 1:], -40, 40), dtype=float)
    cuts = np.empty(scores.shape, order="F")
    cuts[:, :1] = -scores[:, :1]
    for cut in range(1, scores.shape[1]):  # several times as fast as cumsum along rows
        cuts[:, cut] = cuts[:, cut - 1] + gaps[:, cut - 1]
    return gaps, cuts


def _from_the_top(values: Array) -> Array:
    """In place, each column plus all later ones."""
    for column in range(values.shape[1] - 1, 0, -1):
        values[:, column - 1] += values[:, column]
    return values


def _log_sigmoid(values: Array) -> Array:
    return np.minimum(values, 0) - np.log1p(np.exp(-np.abs(values)))
