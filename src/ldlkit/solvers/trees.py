"""Randomised trees with a vector in each leaf: grown by scikit-learn, kept as flat arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.tree import ExtraTreeRegressor

from ldlkit._support.arrays import dense, row_blocks
from ldlkit._support.compiled import compiled
from ldlkit._support.records import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.features.spaces import Space

_MOST_TARGETS = 12


@storable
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

    def check(self, n_features: int) -> None:
        """The compiled walk trusts its indices, so those from a file are verified."""
        own, splits = np.arange(len(self.feature)), self.feature >= 0
        children = np.array([self.left, self.right])[:, splits]
        sound = (
            self.threshold.shape == self.feature.shape == own.shape
            and self.feature.max() < n_features
            and ((self.roots >= 0) & (self.roots < len(own))).all()
            and ((children > own[splits]) & (children < len(own))).all()
            and ((self.left[~splits] >= 0) & (self.left[~splits] < len(self.values))).all()
        )
        if not sound:
            raise ValueError("a tree points outside itself")

    def total(self, rows: Matrix) -> Array:
        """The sum of the leaves that each row reaches."""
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


def tree_rows(space: Space, X: Matrix) -> Matrix:
    """Rows in single precision, scaled first so that a shifted feature loses no digits."""
    rows = space.place(X)
    if not sparse.issparse(rows):
        return np.ascontiguousarray(rows, np.float32)
    indices = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    return sparse.csr_array((rows.data.astype(np.float32), *indices), shape=rows.shape)


class Grower:
    """Grows trees on changing targets and weights over the same rows."""

    def __init__(self, rows: Matrix, random: np.random.RandomState, **settings: object) -> None:
        self.rows, self.random = rows, random
        self._by_column = rows.tocsc() if sparse.issparse(rows) else np.asfortranarray(rows)
        self._tree = ExtraTreeRegressor(random_state=random, **settings)

    def grow(self, targets: Array, weights: Array) -> tuple[Trees, Array]:
        """A tree whose `values` are still to be set, and the leaf of every row.

        Rows of weight zero take no part in growing it.
        """
        if targets.shape[1] > _MOST_TARGETS:  # a random projection finds much the same splits
            targets = targets @ self.random.normal(size=(targets.shape[1], _MOST_TARGETS))
        # Rounded, so that noise in the last digits cannot break a tie between splits.
        targets = np.round(targets / (np.abs(targets).max() or 1) * 2**12)
        with config_context(skip_parameter_validation=True):
            tree = self._tree.fit(self._by_column, targets, weights, check_input=False).tree_
        is_leaf = tree.children_left < 0
        leaf_number = is_leaf.cumsum() - 1
        flat = Trees(
            np.zeros(1, int),
            np.where(is_leaf, -1, tree.feature),
            tree.threshold.copy(),
            np.where(is_leaf, leaf_number, tree.children_left),
            tree.children_right.copy(),
            np.empty((is_leaf.sum(), 0)),
        )
        return flat, leaf_number[tree.apply(self.rows)]


def leaf_sums(tree: Trees, leaves: Array, weights: Array, values: Array) -> Array:
    """The weighted sum of `values` over the rows in each leaf."""
    shape = len(tree.values), len(leaves)
    return sparse.csc_array((weights, leaves, np.arange(len(leaves) + 1)), shape=shape) @ values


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
    for root in roots:
        for i in range(len(rows)):
            node = root
            while feature[node] >= 0:
                node = left[node] if rows[i, feature[node]] <= threshold[node] else right[node]
            for j in range(values.shape[1]):
                sums[i, j] += values[left[node], j]
