"""Groups of similar rows, for the methods that treat label correlations as local."""

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.features.kernels import squared_distances
from ldlkit.training.units import MIN_UNITS

_MAX_ROUNDS = 30


def nearest(rows: Array, centres: Array) -> Array:
    """The number of each row's nearest centre."""
    return (rows @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)


def k_means(rows: Array, weights: Array, n_clusters: int) -> Array:
    """Up to `n_clusters` centres.

    Each starts at the row farthest from those before it. So there is no seed, and neither the
    order of the rows nor that of the columns matters.
    """
    gaps = squared_distances(rows, (weights @ rows / weights.sum())[None])[:, 0]
    seeds: list[int] = []
    while len(seeds) < n_clusters and (not seeds or gaps.max() > 1e-14):
        seeds.append(int(gaps.argmax()))
        to_seed = squared_distances(rows, rows[seeds[-1:]])[:, 0]
        gaps = np.minimum(gaps, to_seed) if len(seeds) > 1 else to_seed

    centres = rows[seeds]
    for _ in range(_MAX_ROUNDS):
        members = (nearest(rows, centres) == np.arange(len(centres))[:, None]) * weights
        members = members[members.any(axis=1)]
        centres, before = members @ rows / members.sum(axis=1, keepdims=True), centres
        if np.array_equal(centres, before):
            break
    return centres


def are_crowded(points: Array, centres: Array) -> Array:
    """A mask of the centres that a model may keep. That of a lone row would give the row away."""
    return np.bincount(nearest(points, centres), minlength=len(centres)) >= MIN_UNITS
