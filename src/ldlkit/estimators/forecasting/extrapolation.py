"""A `Trend` on top of what the features explain."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import Learner, TrainingSet
from ldlkit.estimators.forecasting.trend import History, Smoothing, Trend
from ldlkit.simplex import floor_for
from ldlkit.training.roles import Roles


@storable("extrapolation", roles="roles", base="base", trend="trend")
@dataclass(frozen=True)
class Extrapolation:
    roles: Roles
    base: Learner | None
    """A fitted model of all features but the time."""
    trend: Trend

    @classmethod
    def of(cls, data: TrainingSet, base: Learner | None, smoothing: Smoothing) -> Self:
        blocks, n_series = data.blocks.map(partial(history_of, base)), data.roles.n_series
        since = smoothing.since(data.roles.time_of(data.X))
        ends = np.max(list(blocks.map(lambda rows: rows.ends(n_series, since)).results()), axis=0)
        sums = blocks.sum(partial(History.sums, ends=ends, memory=smoothing.memory))
        return cls(data.roles, base, Trend.of(sums, smoothing, floor_for(data.mean)))

    def shares(self, X: Matrix) -> Array:
        expected = _expected(self.base, self.roles, X, self.trend.levels.shape[1])
        P = self.trend.shares(self.roles.series_numbers(X), self.roles.time_of(X), expected)
        return self.roles.offered(P, X)


def history_of(base: Learner | None, rows: TrainingSet) -> History:
    roles, X = rows.roles, rows.X
    expected = _expected(base, roles, X, rows.n_labels)
    return History(roles.series_numbers(X), roles.time_of(X), rows.weights, rows.D, expected)


def _expected(base: Learner | None, roles: Roles, X: Matrix, n_labels: int) -> Array:
    if base is None:
        return np.full((X.shape[0], n_labels), 1 / n_labels)
    return np.maximum(base._distribution(without_time(X, roles)), 1e-12)


def without_time(X: Matrix, roles: Roles) -> Matrix:
    return X @ sparse.diags_array(1.0 * (np.arange(X.shape[1]) != roles.time))
