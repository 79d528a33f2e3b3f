from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ldlkit._support.types import Array
from ldlkit.simplex import softmax

Loss: TypeAlias = Callable[[Array], tuple[float, Array]]
"""From an n x m array of outputs to their weighted sum of losses, and its gradient."""

KinkedLoss: TypeAlias = Callable[[float], Loss]
"""From a width to the loss whose kinks are rounded over that width; 0 gives the exact loss."""


def through_softmax(loss: Loss) -> Loss:
    """A loss of distributions as a loss of the scores whose softmax they are."""

    def of_scores(scores: Array) -> tuple[float, Array]:
        shares = softmax(scores)
        value, slopes = loss(shares)
        slopes -= np.einsum("ij,ij->i", slopes, shares)[:, None]
        slopes *= shares
        return value, slopes

    return of_scores
