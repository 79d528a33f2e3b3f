"""Randomised trees with a vector in each leaf, kept as flat arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ldlkit._support.arrays import dense, row_blocks
from ldlkit._support.compiled import compiled
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.optim.features.mixed_space import MixedSpace
from ldlkit.optim.features.spaces import Space

_ROWS_IN_STEP = 256


@storable(
    "trees",
    roots="roots",
    feature="feature",
    threshold="threshold",
    left="left",
    right="right",
    values="values",
)
@dataclass(frozen=True)
class Trees:
    """A sum of trees. A leaf has the feature -1, and its `left` is its row in `values`."""

    roots: Array
    feature: Array
    threshold: Array
    left: Array
    right: Array
    values: Array

    @classmethod
    def join(cls, trees: list[Self]) -> Self:
        nodes = np.cumsum([0, *(len(tree.feature) for tree in trees)])
        leaves = np.cumsum([0, *(len(tree.values) for tree in trees)])
        shifted = [
            (
                tree.roots + node,
                tree.feature,
                tree.threshold,
                tree.left + np.where(tree.feature < 0, leaf, node),
                tree.right + node,
                tree.values,
            )
            for tree, node, leaf in zip(trees, nodes, leaves, strict=False)
        ]
        kinds = [np.int32, np.int32, np.float64, np.int32, np.int32, np.float32]
        return cls(
            *(
                np.concatenate(parts).astype(kind)
                for parts, kind in zip(zip(*shifted, strict=True), kinds, strict=True)
            )
        )

    def check(self) -> None:
        """The compiled walk trusts its indices, so those from a file are verified."""
        own, n_nodes = np.arange(len(self.feature), dtype=np.int32), len(self.feature)
        leads_on = (self.left > own) & (self.right > own)
        leads_on &= (self.left < n_nodes) & (self.right < n_nodes)
        has_value = (self.left >= 0) & (self.left < len(self.values))
        sound = (
            all(
                part.dtype.kind == "i" for part in (self.roots, self.feature, self.left, self.right)
            )
            and self.threshold.shape == self.feature.shape == own.shape
            and self.left.shape == self.right.shape == own.shape
            and ((self.roots >= 0) & (self.roots < n_nodes)).all()
            and ((self.feature >= 0) & leads_on | (self.feature < 0) & has_value).all()
        )
        if not sound:
            raise ValueError("a tree points outside itself")

    def total(self, rows: Matrix) -> Array:
        """The sum of the leaves that each row reaches."""
        if self.feature.max() >= rows.shape[1]:
            raise ValueError("a tree points outside the features")
        sums = np.zeros((rows.shape[0], self.values.shape[1]))
        for block in row_blocks(*rows.shape):
            part = dense(rows[block])
            _add_leaves(
                part,
                self.roots,
                self.feature,
                self.threshold,
                self.left,
                self.right,
                self.values,
                sums[block],
            )
        return sums


def tree_rows(space: Space | MixedSpace, X: Matrix) -> Matrix:
    """Rows in single precision, scaled first so that a shifted feature loses no digits."""
    rows = space.place(X)
    return rows.astype(np.float32) if sparse.issparse(rows) else np.asarray(rows, np.float32, "C")


def leaf_sums(tree: Trees, leaves: Array, weights: Array, values: Array) -> Array:
    """The weighted sum of `values` over the rows in each leaf."""
    sums = np.zeros((len(tree.values), values.shape[1]))
    _add_by_leaf(leaves, weights, np.asfortranarray(values), sums)
    return sums


@compiled
def _add_by_leaf(leaves: Array, weights: Array, values: Array, sums: Array) -> None:
    for i in range(len(leaves)):
        for j in range(values.shape[1]):
            sums[leaves[i], j] += weights[i] * values[i, j]


@compiled
def _add_leaves(
    rows: Array,
    roots: Array,
    feature: Array,
    threshold: Array,
    left: Array,
    right: Array,
    values: Array,
    sums: Array,
) -> None:
    """Many rows step down a tree together, without branches, so that none waits for another."""
    walkers, nodes = np.empty(_ROWS_IN_STEP, np.uint32), np.empty(_ROWS_IN_STEP, np.uint32)
    for root in roots:
        for first in range(0, len(rows), _ROWS_IN_STEP):
            count = min(_ROWS_IN_STEP, len(rows) - first)
            for i in range(count):
                walkers[i], nodes[i] = i, root
            n_walking = count if feature[root] >= 0 else 0
            while n_walking:
                n_still = 0
                for w in range(n_walking):
                    walkers[n_still] = walker = walkers[w]
                    node = nodes[walker]
                    above = rows[first + walker, np.uint32(feature[node])] > threshold[node]
                    nodes[walker] = left[node] + above * (right[node] - left[node])
                    n_still += feature[nodes[walker]] >= 0
                n_walking = n_still
            for i in range(count):
                leaf = left[nodes[i]]
                for j in range(values.shape[1]):
                    sums[first + i, j] += values[leaf, j]
