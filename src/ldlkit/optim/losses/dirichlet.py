"""Dirichlet `Likelihood`s, with alpha = precision * softmax. The last score is log(precision).

A label with votes adds log Gamma(alpha), which is taken as log Gamma(alpha + 1) - log alpha. So
nothing overflows, however small alpha is.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln, log_softmax, zeta

from ldlkit._support.types import Array
from ldlkit.optim.features.choices import BARRED
from ldlkit.optim.losses.likelihoods import Curved, Observed, diagonal

MOST_LOG_PRECISION = np.log(1e8)
"""A wall stands there, as beyond it rounding swamps the differences of log-gamma functions."""


class _Point(NamedTuple):
    P: Array
    alpha: Array
    log_alpha: Array
    precision: Array
    excess: Array
    """How far beyond the wall it is."""


def dirichlet_multinomial(scores: Array, seen: Observed) -> Curved:
    """Of the counts of votes."""
    at, counts = _point(scores, seen), seen.shares * seen.votes
    of_labels = _log_gamma(at.alpha + 1) - _log_gamma(at.alpha + np.where(counts, counts, 1))
    of_total = _log_gamma(at.precision + seen.votes) - _log_gamma(at.precision)
    of_total[0] += gammaln(counts + 1).sum(axis=0) - gammaln(seen.votes + 1)
    return _in_scores(of_labels, of_total, at, seen)


def dirichlet(scores: Array, seen: Observed, least: float) -> Curved:
    """Of the shares. A zero is read as a share below `least`, which has a chance and no density.

    That chance is the density at `least` times least / alpha, as long as `least` is small.
    """
    at, is_voted = _point(scores, seen), seen.shares > 0
    n_zeros = np.sum(seen.offered & ~is_voted, axis=0)
    logs = np.log(np.where(is_voted, seen.shares * (1 - least * n_zeros), least))
    of_labels = _log_gamma(at.alpha + 1)
    of_labels[0] -= (at.alpha - is_voted) * logs
    of_labels[1] -= logs
    return _in_scores(of_labels, -_log_gamma(at.precision), at, seen)


def _point(scores: Array, seen: Observed) -> _Point:
    logs = log_softmax(np.where(seen.offered, np.insert(scores[:-1], 0, 0, axis=0), BARRED), axis=0)
    log_precision = np.clip(scores[-1], -50, MOST_LOG_PRECISION + 2)
    P, precision = np.exp(logs), np.exp(log_precision)
    excess = np.maximum(scores[-1] - MOST_LOG_PRECISION, 0)
    return _Point(P, P * precision, logs + log_precision, precision, excess)


def _log_gamma(values: Array) -> Array:
    """With its first and second derivatives."""
    return np.array([gammaln(values), digamma(values), zeta(2, values)])


def _in_scores(of_labels: Array, of_total: Array, at: _Point, seen: Observed) -> Curved:
    """From the terms in each alpha and in their total, each with two derivatives."""
    is_voted, wall = seen.shares > 0, len(at.P)
    values = (of_labels[0] - is_voted * at.log_alpha).sum(axis=0) + of_total[0]
    first = at.alpha * of_labels[1] - is_voted  # in log alpha
    second = at.alpha * (at.alpha * of_labels[2] + of_labels[1])
    firsts, seconds, in_total = first.sum(axis=0), second.sum(axis=0), at.precision * of_total[1]
    P, first, second = at.P[1:], first[1:], second[1:]

    slopes = np.vstack([first - P * firsts, firsts + in_total + wall * at.excess])
    curvature = np.empty((len(slopes), *slopes.shape))
    curvature[:-1, :-1] = P[:, None] * ((firsts + seconds) * P - second) - second[:, None] * P
    diagonal(curvature)[:-1] += second - P * firsts
    curvature[-1, :-1] = curvature[:-1, -1] = second - P * seconds
    curvature[-1, -1] = seconds + in_total + at.precision**2 * of_total[2] + wall * (at.excess > 0)
    value = seen.weights @ (values + wall * at.excess**2 / 2)
    return Curved(value, slopes * seen.weights, curvature * seen.weights)
