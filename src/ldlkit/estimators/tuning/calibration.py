"""Honest distributions from scores that were trained only to rank the top label first."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.simplex import floored, softmax

_ENOUGH_ROWS = 10_000


@storable("calibration", sharpness="sharpness", offsets="offsets")
@dataclass(frozen=True)
class Calibration:
    """Shares are softmax(sharpness * scores + offsets), with the top score's label kept on top.

    The offsets are zero, which keeps the order of all labels, unless that would do worse than
    the training mean. Then they centre the predictions on the mean.
    """

    sharpness: float
    offsets: Array

    @classmethod
    def fit(cls, scores: Array, D: Array, weights: Array, mean: Array) -> Self:
        """`mean` is the training mean. The scores should be held-out ones where there are any."""
        rows = slice(None, None, max(len(D) // _ENOUGH_ROWS, 1))
        scores, shares = np.asfortranarray(scores[rows]), weights[rows] / weights[rows].sum()
        # One imagined row at the mean keeps the sharpness finite on separable classes.
        targets = (D[rows] + (mean - D[rows]) / (len(D) + 1)) * shares[:, None]
        log_mean = np.log(floored(mean))
        sharpness, cross_entropy = _best_sharpness(scores, np.zeros_like(mean), targets, shares)
        if cross_entropy < -targets.sum(axis=0) @ log_mean:
            return cls(sharpness, np.zeros_like(mean))
        center = shares @ scores
        sharpness, _ = _best_sharpness(scores - center, log_mean, targets, shares)
        return cls(sharpness, log_mean - sharpness * center)

    @classmethod
    def constant(cls, mean: Array) -> Self:
        return cls(0.0, np.log(floored(mean)))

    def apply(self, scores: Array) -> Array:
        shares = softmax(self.sharpness * np.asfortranarray(scores) + self.offsets)
        return keep_on_top(shares, scores.argmax(axis=1))


def keep_on_top(shares: Array, top: Array) -> Array:
    """Where another label outranks `top`, level the two and leave `top` a hair ahead."""
    rows = np.flatnonzero(shares.argmax(axis=1) != top)
    if rows.size:
        others, at_top = shares[rows], (np.arange(rows.size), top[rows])
        own, others[at_top] = others[at_top], 0
        pooled = own[:, None] - np.sort(-others, axis=1).cumsum(axis=1)
        level = (pooled / np.arange(2, shares.shape[1] + 2)).max(axis=1)
        others = np.minimum(others, level[:, None])
        others[at_top] = level * (1 + 1e-5)
        shares[rows] = others / others.sum(axis=1, keepdims=True)
    return shares


def _best_sharpness(
    scores: Array, offsets: Array, targets: Array, shares: Array
) -> tuple[float, float]:
    gaps = scores - scores.max(axis=1, keepdims=True)
    unit = 1 / (-shares @ gaps.mean(axis=1) + 1e-12)
    expected_gap, expected_offset = np.vdot(targets, gaps), targets.sum(axis=0) @ offsets

    def cross_entropy(log_sharpness: float) -> float:
        sharpness = unit * np.exp(log_sharpness)
        normalisers = np.log(np.exp(sharpness * gaps) @ np.exp(offsets))
        return shares @ normalisers - sharpness * expected_gap - expected_offset

    found = minimize_scalar(cross_entropy, bounds=(-9, 4), options={"xatol": 0.02})
    return float(unit * np.exp(found.x)), found.fun
