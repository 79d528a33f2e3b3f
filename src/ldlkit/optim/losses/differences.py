"""Distributions as the differences between each two labels, in the order of `triu_indices`."""

from functools import lru_cache

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.losses.base import Loss


@lru_cache(maxsize=4)
def _sides(n_labels: int) -> Array:
    """One row for each pair j < k, with 1 at j and -1 at k."""
    first, second = np.triu_indices(n_labels, 1)
    return np.eye(n_labels)[first] - np.eye(n_labels)[second]


def differences(D: Array) -> Array:
    return (_sides(D.shape[1]) @ D.T).T


def from_differences(gaps: Array, n_labels: int) -> Array:
    """The rows that sum to one and whose differences are nearest to `gaps`."""
    return (1 + gaps @ _sides(n_labels)) / n_labels


def difference_error(D: Array, weights: Array, gain: float) -> Loss:
    """The squared distance from tanh(gain * outputs) to the true differences, over 2m.

    That is half the squared error in the shares, if the outputs agree with one another.
    """
    targets, scaled = differences(D), weights[:, None] / D.shape[1]

    def of_outputs(outputs: Array) -> tuple[float, Array]:
        gaps = np.tanh(gain * outputs)
        errors = gaps - targets
        slopes = errors * scaled
        value = np.vdot(errors.T, slopes.T) / 2
        slopes *= gain * (1 - gaps**2)
        return value, slopes

    return of_outputs
