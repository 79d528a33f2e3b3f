"""Losses between true and predicted distributions. Each is a weighted sum over rows."""

from collections.abc import Sequence

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.losses.base import Loss


def entropy(D: Array) -> Array:
    """Each row's entropy, in nats."""
    return -np.einsum("ij,ij->i", D, np.log(D + (D == 0)))


def kl_of_scores(D: Array, weights: Array, terms: Sequence[Loss] = ()) -> Loss:
    """KL from D to the softmax of the scores, plus any further `terms` of that softmax.

    It goes through the log-softmax, so it needs no floor. Scores in column order are fastest.
    """
    targets = np.multiply(D, weights[:, None], order="F")
    least = weights @ entropy(D)

    def of_scores(scores: Array) -> tuple[float, Array]:
        shares = np.subtract(scores, scores.max(axis=1, keepdims=True), order="F")
        value = -np.vdot(targets.T, shares.T) - least
        totals = np.exp(shares, out=shares).sum(axis=1)
        value += weights @ np.log(totals)
        if terms:
            shares /= totals[:, None]
            extra, slopes = total(terms)(shares)
            slopes += (weights - np.einsum("ij,ij->i", slopes, shares))[:, None]
            shares *= slopes
            value += extra
        else:
            shares *= (weights / totals)[:, None]
        shares -= targets
        return value, shares

    return of_scores


def squared_error(targets: Array, weights: Array) -> Loss:
    """Half the squared distance from the outputs to the targets."""

    def of_outputs(outputs: Array) -> tuple[float, Array]:
        errors = outputs - targets
        slopes = errors * weights[:, None]
        return np.vdot(errors.T, slopes.T) / 2, slopes

    return of_outputs


def scaled(weight: float, term: Loss) -> Loss:
    def of_outputs(outputs: Array) -> tuple[float, Array]:
        value, slopes = term(outputs)
        return weight * value, weight * slopes

    return of_outputs


def total(terms: Sequence[Loss]) -> Loss:
    """The sum of one or more losses of the same outputs."""

    def of_outputs(outputs: Array) -> tuple[float, Array]:
        value, slopes = terms[0](outputs)
        for term in terms[1:]:
            more, more_slopes = term(outputs)
            value += more
            slopes += more_slopes
        return value, slopes

    return of_outputs


def forest_kl(D: Array, weights: Array, n_trees: int) -> Loss:
    """The mean KL from D to several predictions, which stand side by side: n x (trees * m)."""
    targets = np.tile((D * weights[:, None]).T / n_trees, (n_trees, 1))
    least = weights @ entropy(D)

    def of_shares(shares: Array) -> tuple[float, Array]:
        return -np.vdot(targets, np.log(shares.T)) - least, (-targets / shares.T).T

    return of_shares
