"""Losses that ignore what is near enough, or far enough on the right side."""

import numpy as np

from ldlkit._support.compiled import compiled
from ldlkit._support.types import Array
from ldlkit.optim.losses.base import KinkedLoss, Loss
from ldlkit.optim.losses.distribution import entropy


def tube(targets: Array, weights: Array, radius: float) -> Loss:
    """The square of how far each row of outputs lies outside a ball around its targets."""

    def of_outputs(outputs: Array) -> tuple[float, Array]:
        errors = outputs - targets
        lengths = np.sqrt(np.einsum("ij,ij->i", errors, errors))
        excess = np.maximum(lengths - radius, 0)
        errors *= (2 * weights * excess / (lengths + 1e-300))[:, None]
        return weights @ excess**2, errors

    return of_outputs


def entropy_weighted_margin(D: Array, weights: Array, strength: float, rho: float) -> KinkedLoss:
    """H(D_i) ||P_i - D_i||_1 + strength * max(0, 1 - lead_i / rho).

    The lead is the predicted share of the true top label, less the largest other share.
    """
    by_label, top = np.ascontiguousarray(D.T), D.argmax(axis=1)
    strengths = weights * entropy(D), weights * strength / rho

    def at(width: float) -> Loss:
        def of_shares(shares: Array) -> tuple[float, Array]:
            predicted, slopes = np.ascontiguousarray(shares.T), np.empty(by_label.shape)
            settings = float(rho), max(width, 1e-200)
            value = _error_and_margin(predicted, by_label, top, *strengths, *settings, slopes)
            return value, slopes.T

        return of_shares

    return at


@compiled
def _error_and_margin(
    shares: Array,
    true: Array,
    top: Array,
    on_error: Array,
    on_margin: Array,
    rho: float,
    width: float,
    slopes: Array,
) -> float:
    """Arrays are labels x rows. Kinks are Huber-rounded, and so is the maximum over the rivals:
    it is the largest of q'p + width/2 (1 - q'q) over distributions q, which treats ties alike.
    """
    (n_labels, n_rows), steepness, total = shares.shape, 1 / width, 0.0
    for j in range(n_labels):
        p, d, slope = shares[j], true[j], slopes[j]
        for i in range(n_rows):
            sign = min(max((p[i] - d[i]) * steepness, -1.0), 1.0)
            total += on_error[i] * sign * (p[i] - d[i] - 0.5 * width * sign)
            slope[i] = on_error[i] * sign

    rivals, gaps = np.empty(n_labels, np.intp), np.empty(n_labels)
    for i in range(n_rows):
        y, largest, n_close = top[i], -1.0, 0
        for j in range(n_labels):
            largest = max(largest, shares[j, i] if j != y else -1.0)
        for j in range(n_labels):
            rivals[n_close], gaps[n_close] = j, (shares[j, i] - largest) * steepness
            n_close += (j != y) & (gaps[n_close] > -1)
        level, n_above = -1.0, n_close + 1
        while n_close:  # q is the projection of the gaps on the simplex (Michelot 1986)
            count, summed = 0, 0.0
            for k in range(n_close):
                count += gaps[k] > level
                summed += gaps[k] if gaps[k] > level else 0.0
            if count >= n_above:
                break
            level, n_above = (summed - 1) / count, count
        squares = 0.0
        for k in range(n_close):
            gaps[k] = max(gaps[k] - level, 0.0)
            squares += gaps[k] ** 2
        shortfall = rho - shares[y, i] + largest + width * (level + (1 + squares) / 2)
        push = min(max(shortfall * steepness, 0.0), 1.0)
        total += on_margin[i] * push * (shortfall - 0.5 * width * push)
        slopes[y, i] -= on_margin[i] * push
        for k in range(n_close):
            slopes[rivals[k], i] += on_margin[i] * push * gaps[k]
    return total


def pairwise_hinge(masses: Array) -> KinkedLoss:
    """For each pair of labels j < k, with score f: mass_j (1 - f)+ + mass_k (1 + f)+.

    The least that this can be, twice the smaller mass, is taken off. `masses` is n x m, and
    the scores have a column for each pair, in the order of `numpy.triu_indices`.
    """
    by_label = np.ascontiguousarray(masses.T)

    def at(width: float) -> Loss:
        def of_scores(scores: Array) -> tuple[float, Array]:
            by_pair = np.ascontiguousarray(scores.T)
            slopes = np.empty_like(by_pair)
            return _pairwise_hinge(by_pair, by_label, max(width, 1e-200), slopes), slopes.T

        return of_scores

    return at


@compiled
def _pairwise_hinge(scores: Array, masses: Array, width: float, slopes: Array) -> float:
    """Written as gap * (1 - f)+ + smaller * (|f| - 1)+, with f signed for the larger mass."""
    total, pair, steepness = 0.0, 0, 1 / width
    for j in range(len(masses)):
        for k in range(j + 1, len(masses)):
            first, second, f, slope = masses[j], masses[k], scores[pair], slopes[pair]
            for i in range(len(f)):
                gap, smaller = first[i] - second[i], min(first[i], second[i])
                short, beyond = 1 - f[i] if gap > 0 else 1 + f[i], abs(f[i]) - 1
                push = min(max(short * steepness, 0.0), 1.0)
                pull = min(max(beyond * steepness, 0.0), 1.0)
                total += abs(gap) * push * (short - 0.5 * width * push)
                total += smaller * pull * (beyond - 0.5 * width * pull)
                slope[i] = smaller * (pull if f[i] > 0 else -pull) - gap * push
            pair += 1
    return total
