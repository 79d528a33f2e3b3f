from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.optim.features.views import Inputs

_LARGEST_SHARE = 0.15
_MOST_AXES = 6
_MOST_GAIN = 10
_SAMPLE_ROWS = 3000


@storable("damping", axes="axes", excess="excess", gain="gain")
@dataclass(frozen=True)
class Damping:
    """Shortens the main axes of correlated features, until none drowns the others.

    Gradient steps learn along an axis in proportion to its variance. Whitening all axes would
    raise noise as much as signal, so the small ones keep their proportions.
    """

    axes: Array
    excess: Array
    """The share of its length that each axis loses."""
    gain: float
    """Restores the total variance."""

    @classmethod
    def of(cls, common: Array, weights: Array, n_features: int) -> Self:
        step = len(common) // _SAMPLE_ROWS + 1
        rows, shares = common[::step].astype(float), weights[::step] / weights[::step].sum()
        rows = (rows - shares @ rows) * np.sqrt(shares)[:, None]
        # Among few features, even an independent one has a large share.
        largest, total = max(_LARGEST_SHARE, 3 / max(n_features, 1)), np.square(rows).sum()
        if largest >= 1 or not total:
            return cls(np.zeros((0, common.shape[1]), np.float32), np.zeros(0), 1.0)
        _, lengths, axes = randomized_svd(rows, _MOST_AXES, n_iter=3, random_state=0)
        variances, level = lengths**2, total
        for _ in range(200):
            left = total - np.maximum(variances - level, 0).sum()
            level = largest * max(left, total / _MOST_GAIN**2)
        long = variances > level
        excess = 1 - np.sqrt(level / variances[long])
        gain = np.sqrt(largest * total / level)
        return cls(axes[long].astype(np.float32), excess.astype(np.float32), round(float(gain), 3))

    def apply(self, inputs: Inputs) -> Inputs:
        if not len(self.axes):
            return inputs
        common = inputs.common - (inputs.common @ self.axes.T * self.excess) @ self.axes
        common *= self.gain
        return Inputs(common, inputs.rare)
