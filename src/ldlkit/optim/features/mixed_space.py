from dataclasses import dataclass
from typing import Self

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.optim.features.views import GRID, Views
from ldlkit.training.scaling import RunningSpread

_MOST_RARE = 64
_MOST_MIXTURES = 8
_SAMPLE_ROWS = 10_000


@storable("mixed-space", views="views", mixtures="mixtures")
@dataclass(frozen=True)
class MixedSpace:
    """What compact trees split on: the features' views, and random mixtures that follow their
    covariance, so that a cut can run across the axes. All are whole numbers that fit 16 bits.
    """

    views: Views
    mixtures: Array

    @classmethod
    def of(
        cls, X: Matrix, weights: Array, spread: RunningSpread, random: np.random.RandomState
    ) -> Self:
        views, step = Views.of(X, weights, spread, _MOST_RARE), len(weights) // _SAMPLE_ROWS + 1
        common = views.place(X[::step]).common.astype(float)
        common -= common.mean(axis=0)
        count = min(max(len(views.ranked) - 1, 0), _MOST_MIXTURES)
        mixtures = common.T @ random.normal(size=(len(common), count))
        return cls(views, (mixtures / (common @ mixtures).std(axis=0)).astype(np.float16))

    def place(self, X: Matrix) -> Array:
        common, rare = self.views.place(X)
        # In double precision these sums are exact, so no row depends on those beside it.
        mixed = np.clip(common @ self.mixtures.astype(float), -16, 16)
        columns = [common, rare.toarray(), mixed, np.zeros((len(common), 1))]  # never none
        rows = np.hstack(columns, dtype=np.float32)
        return np.rint(np.multiply(rows, GRID, out=rows), out=rows)
