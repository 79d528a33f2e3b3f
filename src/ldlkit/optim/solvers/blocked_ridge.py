"""`RidgePenalised` with its loss summed over blocks of rows."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.features.design import Design
from ldlkit.optim.losses.base import KinkedLoss
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised, data_term
from ldlkit.training.blocks import Blocks


@dataclass
class BlockedRidge(RidgePenalised):
    """`design` gives the coordinates. Each block is an unrotated `Design` with its own loss, and
    returns only its value and gradient.
    """

    blocks: Blocks

    @staticmethod
    def loss(width: float) -> Any:
        """Stands in for the loss: each block holds its own, and needs only the width."""
        return width

    def _data_term(self, loss: Any, parameters: Array) -> tuple[float, Array]:
        axes = self.design.axes
        plain = parameters if axes is None else _turned(axes, parameters)
        sums = self.blocks.sum(partial(_block_sums, loss, plain))
        gradient = sums[1:].reshape(plain.shape)
        return sums[0], gradient if axes is None else _turned(axes.T, gradient)


def _turned(axes: Array, parameters: Array) -> Array:
    """The features' weights come last but for the intercept."""
    others, weights, intercept = np.split(parameters, [-1 - axes.shape[1], -1])
    return np.vstack([others, axes @ weights, intercept])


def _block_sums(width: float, parameters: Array, block: tuple[Design, KinkedLoss]) -> Array:
    design, loss = block
    return np.append(*data_term(design, loss(width), parameters))
