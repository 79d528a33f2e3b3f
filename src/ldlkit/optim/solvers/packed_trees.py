from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.optim.solvers.trees import Trees


@storable(
    "packed-trees", roots="roots", feature="feature", cuts="cuts", links="links", values="values"
)
@dataclass(frozen=True)
class PackedTrees:
    """`Trees` over small whole numbers, in a quarter of the space."""

    roots: Array
    feature: Array
    cuts: Array
    """For each split, the greatest number that goes left."""
    links: Array
    """For each split, how many nodes further its left child is. The right one follows that."""
    values: Array
    """For each leaf, in the order of the nodes."""

    @classmethod
    def of(cls, trees: Trees) -> Self:
        splits = np.flatnonzero(trees.feature >= 0)
        return cls(
            trees.roots,
            _narrow(trees.feature),
            _narrow(np.floor(trees.threshold[splits]).astype(int)),
            _narrow(trees.left[splits] - splits),
            trees.values[trees.left[trees.feature < 0]].astype(np.float16),
        )

    @cached_property
    def unpacked(self) -> Trees:
        is_leaf = self.feature < 0
        splits, left, threshold = np.flatnonzero(~is_leaf), is_leaf.cumsum() - 1, 0.0 * is_leaf
        left[splits], threshold[splits] = splits + self.links, self.cuts + 0.5
        feature, left = self.feature.astype(np.int32), left.astype(np.int32)
        return Trees(self.roots, feature, threshold, left, left + 1, self.values.astype(np.float32))

    def check(self) -> None:
        self.unpacked.check()

    def total(self, rows: Matrix) -> Array:
        return self.unpacked.total(rows)


def _narrow(numbers: Array) -> Array:
    """In the smallest signed type that holds them."""
    return numbers.astype(np.min_scalar_type(-np.abs(numbers).max(initial=0) - 1))
