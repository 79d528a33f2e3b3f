"""Negative log-likelihoods with two derivatives, for Newton's method. Rows run along the last axis.

The first label is the reference: its score is zero, and is left out of the scores.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ldlkit._support.compiled import compiled
from ldlkit._support.types import Array
from ldlkit.optim.features.choices import BARRED


class Observed(NamedTuple):
    shares: Array
    """m x n"""
    weights: Array
    votes: Array
    offered: Array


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
    return Curved(*_multinomial(scores, seen.shares, seen.weights, seen.offered))


@compiled
def _multinomial(scores: Array, D: Array, weights: Array, offered: Array) -> tuple[Any, ...]:
    n_scores, n_rows = scores.shape
    slopes, curvature = np.empty((n_scores, n_rows)), np.empty((n_scores, n_scores, n_rows))
    value, logs, P = 0.0, np.empty(n_scores + 1), np.empty(n_scores + 1)
    for i in range(n_rows):
        top, total = -np.inf, 0.0
        for j in range(n_scores + 1):
            logs[j] = (scores[j - 1, i] if j else 0.0) if offered[j, i] else BARRED
            top = max(top, logs[j])
        for j in range(n_scores + 1):
            P[j] = np.exp(logs[j] - top)
            total += P[j]
            value -= weights[i] * D[j, i] * (logs[j] - top)
        value += weights[i] * np.log(total)
        for j in range(n_scores):
            weighted = weights[i] * P[j + 1] / total
            slopes[j, i] = weighted - weights[i] * D[j + 1, i]
            for k in range(n_scores):
                curvature[j, k, i] = weighted * ((j == k) - P[k + 1] / total)
    return value, slopes, curvature
