import time
from dataclasses import replace
from typing import Any

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import HeldOut, Method, TrainingSet
from ldlkit.estimators.trees.base import TreeLearner, draw_units
from ldlkit.optim.solvers.tree_growth import Grower
from ldlkit.optim.solvers.trees import Trees, leaf_sums
from ldlkit.simplex import clip, floor_for

_FEWEST_TREES = 10


class DistributionForest(TreeLearner):
    """Extremely randomised trees whose leaves hold mean distributions.

    Each tree sees 70% of the rows, or of the groups. The rest set how far predictions depart from
    the mean.

    Parameters
    ----------
    n_trees, min_samples_leaf : int
    max_depth : int or None
    max_features : float or "auto"
        The share of the features that each split tries.
    time_budget : float or None
        Seconds after which no tree is added.
    random_state : int, RandomState or None
    """

    method = Method("forest", "", "Thresholds, interactions and outliers, with nothing to tune.")
    search_space = {"min_samples_leaf": [1, 3, 10]}

    def __init__(
        self,
        n_trees: int = 150,
        *,
        min_samples_leaf: int = 3,
        max_depth: int | None = None,
        max_features: float | str = "auto",
        time_budget: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_trees = n_trees
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.max_features = max_features
        self.time_budget = time_budget
        self.random_state = random_state

    def _grow(self, grower: Grower, data: TrainingSet, held_out: HeldOut, deadline: float) -> Array:
        roots, with_ones = np.sqrt(data.D), np.column_stack([data.D, np.ones(len(data))])
        unseen_sums = np.tile(1e-6 * data.mean, (len(held_out.rows), 1))
        trees: list[Trees] = []
        while len(trees) < self.n_trees and (
            len(trees) < _FEWEST_TREES or time.monotonic() < deadline
        ):
            seen = draw_units(grower.random, held_out.units, 0.7)
            tree, leaves = grower.grow(roots, data.weights * seen)
            sums = leaf_sums(tree, leaves, data.weights * seen, with_ones)
            trees.append(replace(tree, values=sums[:, :-1] / sums[:, -1:]))
            unseen_sums += trees[-1].values[leaves[held_out.rows]] * ~seen[held_out.rows, None]
        self.trees_ = Trees.join(trees)
        return self._shares(unseen_sums)

    def _shares(self, totals: Array) -> Array:
        return clip(totals / totals.sum(axis=1, keepdims=True), floor_for(self.mean_))
