"""A loss that gives up on the rows that are far off."""

import numpy as np
from scipy.special import expit

from ldlkit._support.types import Array
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import entropy


def tolerant_kl(D: Array, weights: Array, tolerance: float) -> Loss:
    """Of the scores: the integral of sigmoid(KL_i - t) over t from 0 to `tolerance`.

    It is softplus(KL_i) - softplus(KL_i - tolerance), here shifted and scaled to agree with KL_i
    where that is small.
    """
    true, entropies, stretch = np.asfortranarray(D), entropy(D), np.expm1(tolerance)
    at_zero, first_slope = np.log1p(stretch * expit(-tolerance)), 0.5 - expit(-tolerance)
    scaled = weights / first_slope

    def of_scores(scores: Array) -> tuple[float, Array]:
        shares = np.subtract(scores, scores.max(axis=1, keepdims=True), order="F")
        kl = -np.einsum("ij,ij->i", true, shares) - entropies
        totals = np.exp(shares, out=shares).sum(axis=1)
        kl += np.log(totals)
        beyond = expit(kl - tolerance)
        shares /= totals[:, None]
        shares -= true
        shares *= (scaled * (expit(kl) - beyond))[:, None]
        return scaled @ (np.log1p(stretch * beyond) - at_zero), shares

    return of_scores
