"""Drawing a model toward the constant predictor, as far as its gain could be luck."""

from dataclasses import replace

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.estimators.tuning.sharpening import RowLoss, Sharpening

_ROWS_OF_DOUBT = 300
"""With so many, a power two standard errors above zero keeps four fifths of itself."""
ENSEMBLE_GAIN = 1.03
"""A new row meets all networks and trees, whose mean is less noisy than what held-out rows met."""


def shrunk_sharpening(P: Array, held_out: HeldOut, mean: Array, loss: RowLoss) -> Sharpening:
    """The best power, times z^4 / (z^4 + k^2) for a power that is z standard errors above zero.

    The fewer the rows, the more a lucky model would cost, so the larger k is.
    """
    best = Sharpening.fit(P, held_out, mean, loss)
    on_rows = best.for_rows(held_out)
    shares = held_out.weights / held_out.weights.sum()
    constant, below, above = (
        shares * loss(held_out.D, replace(on_rows, power=best.power * part).apply(P))
        for part in (0, 0.9, 1.1)
    )
    gain = constant.sum() - shares @ loss(held_out.D, on_rows.apply(P))
    if gain <= 0:
        return replace(best, power=0.0)
    # The sandwich estimate: the spread of the units' slopes, over the curvature.
    slopes = np.bincount(held_out.independent, (above - below) / 0.2)
    doubt = np.square(slopes).sum() / (2 * gain) ** 2 * (1 + _ROWS_OF_DOUBT / len(slopes))
    return replace(best, power=round(float(ENSEMBLE_GAIN * best.power / (1 + doubt**2)), 2))
