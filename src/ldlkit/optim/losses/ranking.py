"""Terms that reward putting the labels in their true order. Each is a weighted sum over rows."""

import numpy as np
from scipy.stats import rankdata

from ldlkit._support.compiled import compiled
from ldlkit._support.types import Array
from ldlkit.optim.losses.base import KinkedLoss, Loss


def pairwise_ranking(D: Array, weights: Array, steepness: float) -> Loss:
    """Over the pairs with D_j > D_k, the sum of (D_j - D_k)^2 softplus(-steepness (P_j - P_k)).

    With e = exp(steepness P) that softplus is ln(e_j + e_k) - ln(e_j), so a pair costs one
    logarithm and no array is larger than D.
    """
    true = np.ascontiguousarray(D.T)
    leads = np.array([(np.maximum(label - true, 0) ** 2).sum(axis=0) for label in true])
    leads *= weights

    def of_shares(shares: Array) -> tuple[float, Array]:
        exponents = np.multiply(shares.T - 0.5, steepness, order="C")
        powers, pulls = np.exp(exponents), np.zeros_like(exponents)
        value = -np.vdot(leads, exponents)
        for label in range(1, len(true)):
            stakes = np.square(true[:label] - true[label])
            stakes *= weights
            sums = powers[:label] + powers[label]
            value += np.vdot(stakes, np.log(sums))
            stakes /= sums
            pulls[:label] += stakes
            pulls[label] += stakes.sum(axis=0)
        return value, steepness * (powers * pulls - leads).T

    return of_shares


def rank_reward(D: Array, weights: Array) -> Loss:
    """How far the predicted shares' mean true rank falls short of the top rank, over m."""
    shortfalls = np.asfortranarray((1 - rankdata(D, axis=1) / D.shape[1]) * weights[:, None])

    def of_shares(shares: Array) -> tuple[float, Array]:
        return np.vdot(shortfalls.T, shares.T), shortfalls.copy(order="F")

    return of_shares


def variance_gap(D: Array, weights: Array) -> Loss:
    """The squared difference between the variances of the true and of the predicted row."""
    n_labels, true_squares = D.shape[1], np.einsum("ij,ij->i", D, D)

    def of_shares(shares: Array) -> tuple[float, Array]:
        gaps = (np.einsum("ij,ij->i", shares, shares) - true_squares) / n_labels
        return weights @ gaps**2, shares * (4 / n_labels * weights * gaps)[:, None]

    return of_shares


def highest_and_rest(
    D: Array, weights: Array, on_margin: float, on_rest: float, rho: float
) -> KinkedLoss:
    """With y the true top label, 2 (1 - P_y) plus, for every other label j,
    on_margin * max(0, 1 - (P_y - P_j) / rho) + on_rest * |P_j - D_j|.
    """
    true, top = np.ascontiguousarray(D.T), D.argmax(axis=1)

    def at(width: float) -> Loss:
        def of_shares(shares: Array) -> tuple[float, Array]:
            predicted, slopes = np.ascontiguousarray(shares.T), np.empty(true.shape)
            settings = on_margin / rho, float(on_rest), float(rho), max(width, 1e-200)
            return _highest_and_rest(predicted, true, top, weights, *settings, slopes), slopes.T

        return of_shares

    return at


@compiled
def _highest_and_rest(
    shares: Array,
    true: Array,
    top: Array,
    weights: Array,
    on_margin: float,
    on_rest: float,
    rho: float,
    width: float,
    slopes: Array,
) -> float:
    """Arrays are labels x rows, and kinks are Huber-rounded."""
    (n_labels, n_rows), steepness, total = shares.shape, 1 / width, 0.0
    highest, to_highest = np.empty(n_rows), np.empty(n_rows)
    for i in range(n_rows):
        highest[i], to_highest[i] = shares[top[i], i], -2 * weights[i]
        total += 2 * weights[i] * (1 - highest[i])
    for j in range(n_labels):
        p, d, slope = shares[j], true[j], slopes[j]
        for i in range(n_rows):
            weight = weights[i] * (top[i] != j)
            error, shortfall = p[i] - d[i], rho - highest[i] + p[i]
            sign = min(max(error * steepness, -1.0), 1.0)
            push = min(max(shortfall * steepness, 0.0), 1.0)
            total += weight * on_rest * sign * (error - 0.5 * width * sign)
            total += weight * on_margin * push * (shortfall - 0.5 * width * push)
            slope[i] = weight * (on_rest * sign + on_margin * push)
            to_highest[i] -= weight * on_margin * push
    for i in range(n_rows):
        slopes[top[i], i] = to_highest[i]
    return total
