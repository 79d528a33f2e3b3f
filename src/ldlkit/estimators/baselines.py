"""What one would guess without a model, where a table tells of earlier results."""

import numpy as np

from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.constant import MeanDistribution
from ldlkit.estimators.forecasting.extrapolation import Extrapolation
from ldlkit.estimators.forecasting.trend import Smoothing
from ldlkit.simplex import clip, floor_for


class PreviousResult(MeanDistribution):
    """Each row's previous shares, raised to the floor; the constant for a row that has none."""

    def _distribution(self, X: Matrix) -> Array:
        previous = self.roles_.previous_shares(X)
        assert previous is not None
        shares = np.where(previous.any(axis=1, keepdims=True), previous, self.mean_)
        return clip(shares, floor_for(self.mean_))


class LastResult(MeanDistribution):
    """The shares of each series at its last training time."""

    takes_offers = False  # a label that was absent then is filled in, and does not stay at zero

    def _fit(self, data: TrainingSet) -> None:
        self.last_ = Extrapolation.of(data, None, Smoothing())

    def _distribution(self, X: Matrix) -> Array:
        return self.last_.shares(X)
