"""A forest whose cuts are chosen on some rows, and whose leaves are filled with all of them.

Leaves of five rows then resolve as finely as leaves of three in a forest that leaves rows out.
"""

import time
from dataclasses import replace

import numpy as np

from ldlkit._support.compiled import compiled
from ldlkit._support.parallel import in_parallel
from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.trees.engine import Grown, mean_of_leaves
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.optim.solvers.tree_growth import Draw, Grower
from ldlkit.optim.solvers.trees import Trees, leaf_sums

_SHARE_SEEN = 0.6
_ROWS_A_TREE = 5000
_MOST_FEATURES = 16
_TREES_A_TASK = 8
_BYTES = 1_300_000
_ROWS_A_LEAF = 1.5
"""On average, over the least allowed."""


def grow_filled(
    n_trees: int, grower: Grower, data: TrainingSet, held_out: HeldOut, deadline: float
) -> Grown:
    n_rows, units = len(data), _units(data, held_out)
    most_leaves = _BYTES / (2 * data.n_labels + 8) / n_trees
    least = int(min(n_rows, _ROWS_A_TREE) / most_leaves / _ROWS_A_LEAF)
    grower.min_samples_leaf = max(grower.min_samples_leaf, least)
    grower.max_features = min(grower.max_features, _MOST_FEATURES)
    roots = np.sqrt(data.D) - np.sqrt(data.mean)
    with_ones = np.asfortranarray(np.column_stack([data.D, np.ones(n_rows)]))
    masses = np.ascontiguousarray(with_ones * data.weights[:, None])
    order = np.argsort(units, kind="stable")
    starts = np.searchsorted(units[order], np.arange(units.max() + 2))

    def grow(draws: list[Draw]) -> tuple[list[Trees], Array]:
        trees, votes = [], np.zeros(data.D.shape)
        for draw in draws:
            random = np.random.default_rng(draw[1])
            is_seen = random.random(len(starts) - 1) < _SHARE_SEEN
            counted = random.permutation(n_rows) < _ROWS_A_TREE
            # A row that is not seen counts towards a leaf's size, but has no say in the cuts.
            seen = is_seen[units]
            weights = data.weights * np.where(seen, 1, 1e-9) * counted
            tree, leaves = grower.grow(roots * seen[:, None], weights, draw)
            sums = leaf_sums(tree, leaves, data.weights, with_ones)
            trees.append(replace(tree, values=sums[:, :-1] / sums[:, -1:]))
            _vote_without_own(sums, masses, leaves, order, starts, is_seen, votes)
        return trees, votes[held_out.rows]

    draws = [grower.draw(data.n_labels) for _ in range(n_trees)]
    tasks = [draws[start : start + _TREES_A_TASK] for start in range(0, n_trees, _TREES_A_TASK)]
    parts = in_parallel(
        lambda task: grow(task if task is tasks[0] or time.monotonic() < deadline else []), tasks
    )
    votes = sum((votes for _, votes in parts), 1e-6 * data.mean)
    trees = Trees.join([tree for trees, _ in parts for tree in trees])
    return Grown(trees, mean_of_leaves(votes, data.mean))


def _units(data: TrainingSet, held_out: HeldOut) -> Array:
    """Rows that the user's folds never test need not be left out together."""
    if not data.splits:
        return held_out.units
    units = np.arange(len(data)) + len(data.splits)
    units[held_out.rows] = held_out.units[held_out.rows]
    return units


@compiled
def _vote_without_own(
    sums: Array,
    masses: Array,
    leaves: Array,
    order: Array,
    starts: Array,
    is_seen: Array,
    votes: Array,
) -> None:
    """To each row of a unit that was not seen, add the mean of the other units in its leaf."""
    own = np.zeros_like(sums)
    for unit in range(len(is_seen)):
        rows = order[starts[unit] : starts[unit] if is_seen[unit] else starts[unit + 1]]
        for row in rows:
            for j in range(own.shape[1]):
                own[leaves[row], j] += masses[row, j]
        for row in rows:
            leaf = leaves[row]
            weight = sums[leaf, -1] - own[leaf, -1]
            if weight > 1e-9 * sums[leaf, -1]:
                for j in range(votes.shape[1]):
                    votes[row, j] += max(sums[leaf, j] - own[leaf, j], 0) / weight
        for row in rows:
            for j in range(own.shape[1]):
                own[leaves[row], j] = 0
