"""Splits that train on earlier times than they test on."""

from typing import TypeAlias

import numpy as np

from ldlkit._support.types import Array

Split: TypeAlias = tuple[Array, Array]
"""The positions of the training rows and of the test rows."""

LATER_SHARE = 0.5
"""Of the rows, those that are tested by default. Fewer would be left to train on."""


def cutoffs(times: Array, n_folds: int, share: float = LATER_SHARE) -> Array:
    """The first times of about equal blocks that hold the latest `share` of the rows.

    Rows of one time stay together, so there may be fewer blocks, and none for a single time.
    """
    distinct, counts = np.unique(times, return_counts=True)
    if len(distinct) < 2:
        return distinct[:0]
    earlier = counts.cumsum()[:-1] / len(times)
    wanted = 1 - share * np.arange(1, n_folds + 1) / n_folds
    return distinct[1:][np.unique([np.abs(earlier - each).argmin() for each in wanted])]


def block_numbers(times: Array, starts: Array) -> Array:
    """-1 for a time before the first of the `starts`."""
    return np.searchsorted(starts, times, side="right") - 1


def forward_splits(times: Array, n_folds: int, share: float = LATER_SHARE) -> list[Split]:
    """Each tests one block of `cutoffs`, and trains on all rows before it."""
    blocks = block_numbers(times, starts := cutoffs(times, n_folds, share))
    return [
        (np.flatnonzero(blocks < block), np.flatnonzero(blocks == block))
        for block in range(len(starts))
    ]
