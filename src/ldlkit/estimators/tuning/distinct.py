from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.training.rows import TrainingSet
from ldlkit.training.units import copy_numbers


@dataclass(frozen=True)
class Distinct:
    """A training set in which the copies of a row are one row of their whole weight.

    A method that draws or counts rows then takes a weight of 2 for two rows, and never takes five
    copies for five rows. Its groups fix the folds, whatever is then made of the shares.
    """

    data: TrainingSet
    places: Array
    """Of each of the original held-out rows, among those of ``HeldOut(self.data)``."""

    @classmethod
    def of(cls, data: TrainingSet) -> Self:
        held_out = HeldOut(data)
        if data.splits or held_out.is_forward or not held_out.possible:
            return cls(data, np.arange(len(held_out.rows)))
        groups, copies = data.target.groups, copy_numbers(data.X, data.D, data.spread)
        if groups is None or len(np.unique(groups)) != held_out.units.max() + 1:
            data = data.with_target(groups=held_out.units)
        shares = (data.D @ np.random.default_rng(0).random(data.n_labels)).round(12)
        firsts, numbers = _first_of_each(np.column_stack([held_out.units, copies, shares]))
        if len(firsts) < len(data):
            merged = data.take(firsts).with_target(weights=np.bincount(numbers, data.weights))
            data = replace(merged, whole=data.whole)
        places, rows = np.zeros(len(data), int), HeldOut(data).rows
        places[rows] = np.arange(len(rows))
        return cls(data, places[numbers[held_out.rows]])


def _first_of_each(keys: Array) -> tuple[Array, Array]:
    """The first row with each key, in their order, and each row's place among those."""
    _, firsts, inverse = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return np.unique(firsts[inverse.ravel()], return_inverse=True)
