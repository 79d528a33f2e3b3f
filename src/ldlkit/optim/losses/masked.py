"""Least squares on the shares that were observed."""

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.losses.base import Loss


def summing_to_one(scores: Array) -> Array:
    """The nearest rows that sum to one."""
    return scores + ((1 - scores.sum(axis=1)) / scores.shape[1])[:, None]


def through_unit_sum(loss: Loss) -> Loss:
    """A loss of rows that sum to one as a loss of free scores."""

    def of_scores(scores: Array) -> tuple[float, Array]:
        value, slopes = loss(summing_to_one(scores))
        slopes -= (slopes.sum(axis=1) / scores.shape[1])[:, None]
        return value, slopes

    return of_scores


def masked_squared_error(D: Array, weights: Array, emphasis: Array | float = 1.0) -> Loss:
    """Half the squared errors where D is not NaN, each times its `emphasis`."""
    gaps = np.isnan(D)
    targets, stakes = np.where(gaps, 0, D), np.where(gaps, 0, emphasis) * weights[:, None]

    def of_outputs(outputs: Array) -> tuple[float, Array]:
        errors = outputs - targets
        slopes = errors * stakes
        return np.vdot(errors.T, slopes.T) / 2, slopes

    return of_outputs
