"""Losses that ignore what is near enough, or far enough on the right side."""

import numpy as np

from ldlkit._support.compiled import compiled
from ldlkit._support.types import Array
from ldlkit.objectives.base import KinkedLoss, Loss
from ldlkit.objectives.distribution import entropy


def rounded(t: Array, width: float, least_slope: float) -> tuple[Array, Array]:
    """Values and slopes of |t| (least slope -1) or of max(t, 0) (least slope 0), as Huber's."""
    slopes = np.clip(t / max(width, 1e-200), least_slope, 1)
    return slopes * (t - width / 2 * slopes), slopes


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
    error_weights, hinge_weights = weights * entropy(D), weights * strength / rho
    top = np.arange(len(D)), D.argmax(axis=1)

    def at(width: float) -> Loss:
        def of_shares(shares: Array) -> tuple[float, Array]:
            errors, slopes = rounded(shares - D, width, -1)
            slopes *= error_weights[:, None]
            # The largest rival is a soft maximum, so that tied rivals are treated alike.
            rivals = shares.copy(order="F")
            rivals[top] = -1
            largest = rivals.max(axis=1)
            rivals -= largest[:, None]
            rivals /= max(width, 1e-200)
            totals = np.exp(np.maximum(rivals, -50, out=rivals), out=rivals).sum(axis=1)
            lead = shares[top] - largest - width * np.log(totals)
            shortfalls, pushes = rounded(rho - lead, width, 0)
            pushes *= hinge_weights
            rivals *= (pushes / totals)[:, None]
            slopes += rivals
            slopes[top] -= pushes
            return error_weights @ errors.sum(axis=1) + hinge_weights @ shortfalls, slopes

        return of_shares

    return at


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
