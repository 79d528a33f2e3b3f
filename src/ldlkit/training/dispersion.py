"""How far a row's votes can be trusted, given that rows differ by more than chance."""

import numpy as np
from scipy.optimize import brentq

from ldlkit._support.types import Array

COUNTLESS = 1e15
"""So many votes that chance plays no part. Shares whose votes are unknown count as such."""
_LEAST = 1e-9


def trust(votes: Array, rho: float) -> Array:
    """The number of independent votes that a row is worth."""
    return votes / (1 + rho * (votes - 1))


def excess_errors(D: Array, P: Array, votes: Array) -> Array:
    """Each share's squared error, less what chance adds to it: rho p (1 - p) on average."""
    return np.square(D - P) - D * (1 - D) / np.maximum(votes - 1, _LEAST)[:, None]


def overdispersion(D: Array, P: Array, votes: Array, weights: Array) -> float:
    """The rho, from 0 to 1, for which a share in D has the variance p (1 - p) / `trust`.

    It is the correlation between two votes of a row, once its predicted shares P are known.
    Single votes say nothing of it; if there are no others, it is 1.
    """
    spread, excess = 1 - np.square(P).sum(axis=1), excess_errors(D, P, votes).sum(axis=1)
    weights = np.where(votes > 1, weights * (1 - 1 / np.maximum(votes, 1)), 0)

    def balance(rho: float) -> float:
        precision = weights * trust(votes, rho) ** 2
        return float(precision @ (excess - rho * spread))

    if balance(1) >= 0:
        return 1.0
    if balance(_LEAST) <= 0:
        return 0.0
    return float(np.exp(brentq(lambda log: balance(np.exp(log)), np.log(_LEAST), 0, xtol=1e-4)))
