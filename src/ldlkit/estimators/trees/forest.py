import time
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Any

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import (
    DistributionLearner,
    Method,
    TrainingSet,
    register,
)
from ldlkit.estimators.trees.engine import (
    RULES,
    Grow,
    Grown,
    TreeEngine,
    draw_units,
    mean_of_leaves,
)
from ldlkit.estimators.trees.filled_forest import grow_filled
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.optim.solvers.tree_growth import Grower
from ldlkit.optim.solvers.trees import Trees, leaf_sums

_FEWEST_TREES = 10


@register
class DistributionForest(DistributionLearner):
    """Extremely randomised trees whose leaves hold mean distributions.

    Each tree sees 70% of the rows, or of the groups. The rest set how far predictions depart from
    the mean.

    Parameters
    ----------
    n_trees, min_samples_leaf : int
    max_depth : int or None
    max_features : float or "auto"
        The share of the features that each split tries.
    compact : bool
        Whether to grow the small trees of `AutoLDL`, in which no leaf holds under five rows. They
        split on features, their ranks and random mixtures of both, and on the 64 most frequent
        of the features that are mostly zero. Leaves grow with the rows, so the model does not.
    time_budget : float or None
        Seconds after which no tree is added.
    random_state : int, RandomState or None
    """

    method = Method("forest", "", "Thresholds, interactions and outliers, with nothing to tune.")
    search_space = {"min_samples_leaf": [1, 3, 10]}
    is_threaded = True
    rules = RULES

    n_trees: int = 150
    _: KW_ONLY
    min_samples_leaf: int = 3
    max_depth: int | None = None
    max_features: float | str = "auto"
    compact: bool = False
    time_budget: float | None = None
    random_state: Any = 0

    def _engine(self, data: TrainingSet) -> TreeEngine:
        grow = partial(grow_filled, self.n_trees) if self.compact else self._grow
        return TreeEngine(self, partial(_never_on_later_rows, grow))

    def _grow(self, grower: Grower, data: TrainingSet, held_out: HeldOut, deadline: float) -> Grown:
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
        return Grown(Trees.join(trees), mean_of_leaves(unseen_sums, data.mean))


def _never_on_later_rows(
    grow: Grow, grower: Grower, data: TrainingSet, held_out: HeldOut, deadline: float
) -> Grown:
    """Forward in time, held-out rows are predicted by forests of their own."""
    if not held_out.is_forward:
        return grow(grower, data, held_out, deadline)

    def forest(rows: Array | slice) -> Trees:
        seen = data.take(np.arange(len(data))[rows]).with_target(is_forward=False)
        return grow(replace(grower, rows=grower.rows[rows]), seen, HeldOut(seen), deadline).trees

    totals = [forest(train).total(grower.rows[test]) for train, test in held_out.splits]
    return Grown(forest(slice(None)), mean_of_leaves(np.concatenate(totals), data.mean))
