"""Which rows belong together, and so must be held out together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ldlkit._support.types import Array, Matrix
from ldlkit.training.scaling import RunningSpread

MIN_UNITS = 5
"""With fewer, nothing can be told from luck."""
_MOST_BY_CHANCE = 0.25
"""Of different texts, the share that may recur as "yes" does, without being copies."""


class Leaving(NamedTuple):
    """For a model that leaves out rows by itself: those of one number go together."""

    numbers: Array
    is_forward: bool = False
    """Whether all of higher numbers go with them, as being later. Those of 0 then always stay."""

    def take(self, rows: Array | slice) -> "Leaving":
        return Leaving(self.numbers[rows], self.is_forward)


def copy_numbers(X: Matrix, D: Array, spread: RunningSpread | None = None) -> Array:
    """Number the rows from 0, so that the copies of one row share a number.

    The numbers follow from the rows' contents. They do not depend on the order of rows or labels,
    nor on the features' units.
    """
    factor = (spread or RunningSpread.of(X, np.ones(len(D)))).scaling().factor
    direction = np.random.default_rng(0).normal(size=X.shape[1])
    known = np.where(np.isnan(D), 0, D)
    keys = X @ (direction * factor) + np.einsum("ij,ij->i", known, known)
    order = np.argsort(keys, kind="stable")
    numbers = np.empty(len(keys), dtype=np.intp)
    numbers[order] = np.cumsum(np.diff(keys[order], prepend=keys[order[0]]) > 1e-9)
    n_distinct = numbers.max() + 1
    if n_distinct < len(numbers) and (
        n_distinct < MIN_UNITS or not _has_a_measured_feature(X, numbers)
    ):
        numbers[np.argsort(numbers, kind="stable")] = np.arange(len(numbers))
    return numbers


def _has_a_measured_feature(X: Matrix, numbers: Array) -> bool:
    """Rows that agree in a finely measured feature are copies; in categories, they just recur."""
    if sparse.issparse(X):
        if np.mean(np.bincount(numbers) > 1) < _MOST_BY_CHANCE:
            return False
        X = X.sum(axis=1)[:, None]  # levels alone add up to few values; texts and amounts do not
    sample = np.sort(X[np.unique(numbers, return_index=True)[1][:500]], axis=0)
    return bool((np.diff(sample, axis=0) > 0).mean(axis=0).max() > 0.5)
