from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ldlkit._support.arrays import dense
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.training.scaling import RunningSpread

_MOST_AXES = 64


@storable("sketch", projection="projection", centre="centre")
@dataclass(frozen=True)
class Sketch:
    """Standardised features in at most 64 axes, after a first one that is always 1.

    Further features are added to those axes with random signs, which keeps distances on average.
    """

    projection: Matrix
    centre: Array

    @classmethod
    def of(cls, spread: RunningSpread) -> Self:
        factor = spread.scaling().factor
        used = np.flatnonzero(factor)
        signs = np.random.default_rng(0).choice([-1, 1], len(used))
        projection = sparse.csr_array(
            (signs * factor[used], (used, 1 + np.arange(len(used)) % _MOST_AXES)),
            shape=(len(factor), 1 + min(len(used), _MOST_AXES)),
        )
        return cls(projection, np.r_[-1, (spread.mean @ projection)[1:]])

    def position(self, features: Matrix) -> Array:
        return dense(features @ self.projection) - self.centre
