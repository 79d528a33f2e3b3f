"""Negative log-likelihoods with two derivatives, for Newton's method. Rows run along the last axis.

The first label is the reference: its score is zero, and is left out of the scores.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import digamma, gammaln, zeta

from ldlkit._support.types import Array

MOST_LOG_PRECISION = np.log(1e8)
"""Beyond it, rounding swamps the differences of log-gamma functions."""


class Observed(NamedTuple):
    shares: Array
    """m x n"""
    weights: Array
    votes: Array
    available: Array | None

    @property
    def offered(self) -> Array | bool:
        return True if self.available is None else self.available


class Curved(NamedTuple):
    """A weighted sum over rows, with each row's derivatives in its s scores."""

    value: float
    slopes: Array
    """s x n"""
    curvature: Array
    """s x s x n"""


Likelihood: TypeAlias = Callable[[Array, Observed], Curved]


def diagonal(curvature: Array) -> Array:
    """An s x n view."""
    return np.einsum("jjn->jn", curvature)


def multinomial(scores: Array, seen: Observed) -> Curved:
    """Of one vote in each row, split as the shares are."""
    P, logs = _softmax(scores, seen.available)
    masses, weighted = seen.shares * seen.weights, P[1:] * seen.weights
    curvature = -weighted[:, None] * P[1:]
    diagonal(curvature)[...] += weighted
    return Curved(-np.vdot(masses, logs), weighted - masses[1:], curvature)


def dirichlet_multinomial(scores: Array, seen: Observed) -> Curved:
    """Of the counts of votes. The last score is the logarithm of the precision."""
    P, precision, alpha = _concentrations(scores, seen)
    counts = seen.shares * seen.votes
    of_labels = _log_gamma(alpha) - _log_gamma(alpha + counts)
    of_total = _log_gamma(precision + seen.votes) - _log_gamma(precision)
    of_total[0] += gammaln(counts + 1).sum(axis=0) - gammaln(seen.votes + 1)
    return _through_concentrations(of_labels, of_total, P, precision, seen.weights)


def dirichlet(scores: Array, seen: Observed, least: float) -> Curved:
    """Of the shares. A zero is read as a share below `least`, which has a chance and no density.

    That chance is the density at `least` times least / alpha, as long as `least` is small.
    """
    P, precision, alpha = _concentrations(scores, seen)
    zeros = (seen.shares == 0) & seen.offered
    shares = np.where(seen.shares > 0, seen.shares * (1 - least * zeros.sum(axis=0)), least)
    logs, of_labels = np.log(shares), _log_gamma(alpha + zeros)
    of_labels[0] -= (alpha + zeros - 1) * logs
    of_labels[1] -= logs
    of_labels *= seen.offered
    return _through_concentrations(of_labels, -_log_gamma(precision), P, precision, seen.weights)


def _softmax(scores: Array, available: Array | None) -> tuple[Array, Array]:
    """The shares, and their logarithms, which are finite even for labels not on offer."""
    logs = np.zeros((len(scores) + 1, scores.shape[1]))
    logs[1:] = scores
    if available is not None:
        logs[~available] = -1e30
    logs -= logs.max(axis=0)
    shares = np.exp(logs)
    totals = shares.sum(axis=0)
    shares /= totals
    logs -= np.log(totals)
    return shares, logs


def _concentrations(scores: Array, seen: Observed) -> tuple[Array, Array, Array]:
    P, precision = _softmax(scores[:-1], seen.available)[0], np.exp(np.clip(scores[-1], -50, 50))
    return P, precision, np.maximum(P * precision, 1e-100)


def _log_gamma(values: Array) -> Array:
    """With its first and second derivatives."""
    return np.array([gammaln(values), digamma(values), zeta(2, values)])


def _through_concentrations(
    of_labels: Array, of_total: Array, P: Array, precision: Array, weights: Array
) -> Curved:
    """From terms in each alpha = P * precision and in their total, each with two derivatives."""
    alpha = P * precision
    first = alpha * of_labels[1]
    second = alpha**2 * of_labels[2] + first
    firsts, seconds = first.sum(axis=0), second.sum(axis=0)
    P, first, second = P[1:], first[1:], second[1:]
    excess, wall = np.maximum(np.log(precision) - MOST_LOG_PRECISION, 0), len(alpha)

    in_total = precision * of_total[1]
    slopes = np.vstack([first - P * firsts, firsts + in_total + wall * excess])
    curvature = np.empty((len(slopes), *slopes.shape))
    curvature[:-1, :-1] = P[:, None] * ((firsts + seconds) * P - second) - second[:, None] * P
    diagonal(curvature)[:-1] += second - P * firsts
    curvature[-1, :-1] = curvature[:-1, -1] = second - P * seconds
    curvature[-1, -1] = seconds + in_total + precision**2 * of_total[2] + wall * (excess > 0)
    values = of_labels[0].sum(axis=0) + of_total[0] + wall * excess**2 / 2
    return Curved(weights @ values, slopes * weights, curvature * weights)
