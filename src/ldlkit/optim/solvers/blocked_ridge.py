"""`RidgePenalised` with its loss summed over blocks of rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.features.design import Design
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised, data_term
from ldlkit.optim.solvers.solution import Solution
from ldlkit.training.blocks import Blocks


@dataclass
class BlockedRidge(RidgePenalised):
    """`design` gives the coordinates. Each block is an unrotated `Design` with its own loss, and
    returns only its value and gradient.
    """

    blocks: Blocks

    def solve_blocks(
        self, start: Array, *, tol: float, max_iter: int, width: float | None
    ) -> Solution:
        """`width` is where rounding starts if the losses have kinks, and None if they do not."""
        if width is None:
            return self.solve(_itself, start, tol=tol, max_iter=max_iter)
        return self.solve_kinked(
            lambda width: partial(_rounded, width), start, width=width, tol=tol, max_iter=max_iter
        )

    def _data_term(self, loss: Any, parameters: Array) -> tuple[float, Array]:
        axes = self.design.axes
        plain = parameters if axes is None else np.vstack([axes @ parameters[:-1], parameters[-1]])
        sums = self.blocks.sum(partial(_block_sums, loss, plain))
        gradient = sums[1:].reshape(plain.shape)
        return sums[0], gradient if axes is None else np.vstack(
            [axes.T @ gradient[:-1], gradient[-1]]
        )


def _itself(loss: Any) -> Any:
    return loss


def _rounded(width: float, loss: Any) -> Any:
    return loss(width)


def _block_sums(
    choose: Callable[[Any], Any], parameters: Array, block: tuple[Design, Any]
) -> Array:
    design, loss = block
    return np.append(*data_term(design, choose(loss), parameters))
