"""What the rows themselves say of a regression: which of them count, and how their errors vary."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from ldlkit._support.arrays import column_squares, dense
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.selection import series
from ldlkit.estimators.linear.selection.regression import Caution, Regression
from ldlkit.estimators.tuning.held_out import independent_units
from ldlkit.optim.features.moments import Moments
from ldlkit.training.scaling import Scaling
from ldlkit.training.units import copy_numbers

_KURTOSIS = 3
"""Of a normal feature, which so keeps all its degrees of freedom, while a rare one gets few."""


@dataclass(frozen=True)
class Evidence:
    """Rows with a `response` that is linear in the features, a column for each label.

    Only the weights' proportions matter, and the copies of a row count once.
    """

    X: Matrix
    response: Array
    weights: Array
    scaling: Scaling
    copies: Array
    units: Array
    """Rows of one number may share their error."""
    is_series: bool = False
    """Whether the units are mere spells of time, across whose ends errors are shared too."""

    @classmethod
    def of(cls, data: TrainingSet, response: Array) -> Self:
        copies = copy_numbers(data.X, data.D, data.spread)
        alike = data.weights, data.spread.scaling(), copies
        if data.groups is not None:
            return cls(data.X, response, *alike, independent_units(data))
        if (times := data.target.times) is None or (spells := series.spells(times)) is None:
            return cls(data.X, response, *alike, copies)
        X, response = series.changes(data.X, response, times)
        return cls(X, response, *alike, spells, is_series=True)

    def take(self, rows: Array) -> "Evidence":
        by_row = "X", "response", "weights", "copies", "units"
        return replace(self, **{name: getattr(self, name)[rows] for name in by_row})

    @cached_property
    def moments(self) -> Moments:
        return Moments.of(self.X, self.response, self.weights, self.scaling)

    def regression(self) -> Regression:
        """On no feature yet."""
        errors = self.response - self.moments.label_mean
        return Regression.of(
            self.moments, self._worth(errors, self.copies), self._inflation(errors)
        )

    def caution(self, fit: Regression) -> Caution:
        """By the sandwich estimate along each effect's own direction, corrected for leverage."""
        weights, summed = self.weights, self._by_unit
        rows = dense(self.X[:, fit.features]) - self.scaling.offset[fit.features]
        rows = rows * self.scaling.factor[fit.features] - self.moments.feature_center[fit.features]
        influences = rows @ fit.inverse
        errors = (self.response - self.moments.label_mean) @ fit.directions - rows @ fit.slopes
        along = fit.precision @ fit.slopes.T
        sizes = summed @ np.ones(len(weights))
        leverages = np.vecdot(summed @ rows, summed @ influences) / sizes + sizes / weights.sum()
        moves = summed @ (influences * (errors @ along))
        seen = 1 / np.maximum(1 - leverages, 1e-6) @ moves**2
        variances = fit.inverse.diagonal()
        expected = fit.strengths * variances**2 / (fit.n_rows - len(fit.chosen) - 1)
        information = summed @ influences**2
        n_units = information.sum(axis=0) ** 2 / column_squares(information)
        least = self._inflation(errors)[fit.features]
        freedom = np.clip(_KURTOSIS * (n_units - 1), 1e-3, fit.freedom)
        return Caution(np.maximum(seen / expected, least), freedom)

    @cached_property
    def _by_unit(self) -> Matrix:
        return self._summing(self.units)

    def _summing(self, numbers: Array) -> Matrix:
        """The matrix that sums weighted rows by their numbers."""
        numbers = (np.bincount(numbers) > 0).cumsum()[numbers] - 1
        return sparse.csc_array((self.weights, numbers, np.arange(len(numbers) + 1)))

    def _worth(self, errors: Array, numbers: Array) -> float:
        """The number of independent rows whose mean error would vary as much."""
        spread = column_squares(self._summing(numbers) @ errors).sum()
        return self.weights.sum() * (self.weights @ np.vecdot(errors, errors)) / (spread + 1e-300)

    def _inflation(self, errors: Array) -> Array:
        """Moulton's factor: errors that a group shares count as far as a feature is shared too."""
        if np.array_equal(self.units, self.copies):
            return np.ones(self.X.shape[1])
        rows, units = (self._worth(errors, numbers) for numbers in (self.copies, self.units))
        excess = max(rows - units, 0) / (units + 1e-300)
        if not self.is_series:
            return 1 + excess * self._between_units
        # The product of two series keeps its memory about as long as the shorter of theirs.
        length = len(self.units) / self._by_unit.shape[0]
        return 1 + np.minimum(excess, (length - 1) * self._between_units)

    @cached_property
    def _between_units(self) -> Array:
        """The share of each feature's variance that lies between the units, beyond chance."""
        X, _ = self.scaling.near_zero(self.X)
        sizes, total = self._by_unit @ np.ones(X.shape[0]), self.weights.sum()
        squares = column_squares(sparse.diags_array(sizes**-0.5) @ self._by_unit @ X)
        between = (squares - (self.weights @ X) ** 2 / total) * self.scaling.factor**2
        chance = min((len(sizes) - 1) / max(len(np.unique(self.copies)) - 1, 1), 0.5)
        shares = between / np.maximum(self.moments.gram.diagonal(), 1e-300)
        return np.clip((shares - chance) / (1 - chance), 0, 1)
