from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ldlkit._support.types import Array
from ldlkit.training.blocks import Blocks

_GOLDEN_RATIO = 0.6180339887498949


def even_sample(
    blocks: Blocks, counts: Sequence[int] | Array, size: int, skip: int = 0
) -> list[Any]:
    """About `size` rows, in pieces, from blocks that have `counts` rows and a `take` method.

    None of them is in the sample of size `skip`.
    """
    starts = (np.cumsum(counts) - counts).tolist()
    pieces = blocks.map(
        partial(_pick, skip / np.sum(counts), (skip + size) / np.sum(counts)), starts
    ).results()
    return [piece for piece in pieces if piece]


def _pick(low: float, high: float, block: Any, start: int) -> Any:
    """Rows are chosen by their place in the whole, so that the cut into blocks does not matter."""
    if not block:
        return None
    turns = (start + np.arange(len(block))) * _GOLDEN_RATIO % 1
    return block.take(np.flatnonzero((low <= turns) & (turns < high)))
