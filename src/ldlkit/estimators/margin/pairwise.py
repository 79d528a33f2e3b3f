"""From one score for each pair of labels, j < k, to votes or to a distribution."""

from dataclasses import dataclass
from math import isqrt
from typing import Self

import numpy as np

from ldlkit._support.arrays import row_blocks
from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.simplex import clip

_NEWTON_STEPS = 25
_LEAST_ODDS = 1e-7


def _pairs(n_pairs: int) -> tuple[Array, Array, int]:
    n_labels = (1 + isqrt(1 + 8 * n_pairs)) // 2
    first, second = np.triu_indices(n_labels, 1)
    return first, second, n_labels


def votes(scores: Array) -> Array:
    """Each label's wins less its losses, halved; the sum of its scores breaks ties."""
    first, second, n_labels = _pairs(scores.shape[1])
    sides = np.eye(n_labels)[first] - np.eye(n_labels)[second]
    confidence = scores @ sides
    return np.sign(scores) @ sides / 2 + confidence / (5 * (1 + np.abs(confidence)))


def couple(chances: Array) -> Array:
    """The distributions that best agree with the chances p_j / (p_j + p_k) of all pairs.

    This is the second method of Wu, Lin & Weng (2004), which LIBSVM uses.
    """
    first, second, n_labels = _pairs(chances.shape[1])
    shares, diagonal = np.empty((len(chances), n_labels)), np.arange(n_labels)
    for rows in row_blocks(len(chances), n_labels**2):
        wins = np.zeros((len(chances[rows]), n_labels, n_labels))
        wins[:, first, second] = np.clip(chances[rows], _LEAST_ODDS, 1 - _LEAST_ODDS)
        wins[:, second, first] = 1 - wins[:, first, second]
        # Adding one everywhere changes nothing on the simplex, and makes the matrix regular.
        disagreement = 1 - wins * wins.mT
        disagreement[:, diagonal, diagonal] += np.einsum("ijk,ijk->ik", wins, wins)
        shares[rows] = np.linalg.solve(disagreement, np.ones(n_labels))
    return clip(shares, 1e-12)


@storable("pair-sigmoids", slopes="slopes", offsets="offsets")
@dataclass(frozen=True)
class PlattSigmoids:
    """For each pair of labels, the first one's chance is sigmoid(slope * score + offset)."""

    slopes: Array
    offsets: Array

    @classmethod
    def fit(cls, scores: Array, masses: Array, slopes: Array | None = None) -> Self:
        """Newton's method on all pairs at once; `masses` is D times the rows' weights.

        Given `slopes`, only the offsets are fitted.
        """
        first, second, _ = _pairs(scores.shape[1])
        masses = masses.T * (len(masses) / masses.sum())
        wins, totals = masses[first], masses[first] + masses[second]
        center = scores.mean(axis=0)
        f = (scores - center).T
        # A weak prior keeps separable pairs finite, and leaves scores of no size unmagnified.
        prior = 1e-2
        won, won_scores = wins.sum(axis=1) + 1e-9, np.einsum("ij,ij->i", wins, f)
        free, slopes = slopes is None, np.zeros(len(f)) if slopes is None else slopes
        offsets = np.log(won / (masses[second].sum(axis=1) + 1e-9))
        for _ in range(_NEWTON_STEPS):
            chances = _sigmoid(slopes[:, None] * f + offsets[:, None])
            expected = totals * chances
            bends = expected * (1 - chances)
            to_slope = np.einsum("ij,ij->i", expected, f) - won_scores + prior * slopes
            to_offset = expected.sum(axis=1) - won
            flat, cross = bends.sum(axis=1) + prior, np.einsum("ij,ij->i", bends, f)
            steep = np.einsum("ij,ij,ij->i", bends, f, f) + prior - cross**2 / flat
            change = free * np.maximum((cross * to_offset / flat - to_slope) / steep, -slopes)
            shift = -(to_offset + cross * change) / flat
            damping = 1 / np.maximum(np.abs(shift) / 2, 1)
            slopes, offsets = slopes + damping * change, offsets + damping * shift
            if np.max(steep * change**2 + flat * shift**2, initial=0) < 1e-2:
                break
        return cls(slopes, offsets - slopes * center)

    def apply(self, scores: Array) -> Array:
        return couple(_sigmoid(scores * self.slopes + self.offsets))


def _sigmoid(values: Array) -> Array:
    return (1 + np.tanh(values / 2)) / 2
