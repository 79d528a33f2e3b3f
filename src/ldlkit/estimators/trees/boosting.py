import operator
import time
from collections.abc import Callable
from dataclasses import KW_ONLY, replace
from functools import partial
from typing import Any

import numpy as np

from ldlkit import metrics
from ldlkit._support.parallel import in_parallel
from ldlkit._support.types import Array
from ldlkit.estimators.base import (
    DistributionLearner,
    Method,
    Number,
    TrainingSet,
    register,
)
from ldlkit.estimators.trees.engine import RULES, Grown, TreeEngine, draw_units
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.optim.solvers.tree_growth import Draw, Grower
from ldlkit.optim.solvers.trees import Trees, leaf_sums
from ldlkit.simplex import floored, softmax

_PATIENCE = 25


@register
class DistributionBoosting(DistributionLearner):
    """Gradient boosting on the cross-entropy of soft labels; one tree a round serves all labels.

    One model is boosted on each training fold, until their held-out KL stops falling. Their
    scores are averaged. Forward in time, one more is boosted on all rows, and it alone is kept.

    Parameters
    ----------
    n_trees : int
        The most trees, over all folds.
    learning_rate : float
    min_samples_leaf : int
    max_depth : int or None
    max_features : float or "auto"
        The share of the features that each split tries.
    compact : bool
        As in `DistributionForest`.
    time_budget : float or None
        Seconds after which no round is added.
    random_state : int, RandomState or None

    Attributes
    ----------
    n_iter_ : int
        The rounds kept.
    """

    method = Method("boosting", "", "Large tables with thresholds, categories and interactions.")
    is_threaded = True
    rules = RULES | {"learning_rate": Number(positive=True, below=1.000001)}
    search_space = {"max_depth": [3, 6, 10]}

    n_trees: int = 1500
    _: KW_ONLY
    learning_rate: float = 0.1
    min_samples_leaf: int = 5
    max_depth: int | None = 7
    max_features: float | str = "auto"
    compact: bool = False
    time_budget: float | None = None
    random_state: Any = 0

    def _engine(self, data: TrainingSet) -> TreeEngine:
        return TreeEngine(self, self._grow)

    def _grow(
        self,
        grower: Grower,
        data: TrainingSet,
        held_out: HeldOut,
        deadline: float,
        offsets: Callable[[Array], Array] | None = None,
    ) -> Grown:
        """From a fold's training rows, `offsets` gives all rows' scores to start from."""
        weights, every = data.weights / data.weights.mean(), np.arange(len(data))
        splits = held_out.splits + [(every, every[:0])] * held_out.is_forward
        n_kept = 1 if held_out.is_forward else len(splits)

        def start(train: Array) -> Array:
            if offsets is not None:
                return offsets(train)
            mean = data.target.take(train).mean if held_out.is_forward else data.mean
            return np.tile(np.log(floored(mean)), (len(data), 1)).copy("F")

        folds = [(np.isin(every, train), test, start(train)) for train, test in splits]

        def step(scores: Array, drawn: Array, is_train: Array, draw: Draw) -> Trees:
            if np.count_nonzero(seen := drawn * is_train) < grower.min_samples_leaf:
                seen = weights * is_train if held_out.is_forward else weights
            tree, leaves = self._newton_tree(grower, data, softmax(scores), seen, draw)
            scores += tree.values.T.take(leaves, axis=1).T
            return replace(tree, values=tree.values / n_kept)

        trees: list[Trees] = []
        best_loss, best_shares, kept = np.inf, held_out.D, 0
        for round_ in range(1, max(self.n_trees // len(splits), 1) + 1):
            drawn = weights * draw_units(grower.random, held_out.units, 0.7)
            tasks = [
                partial(step, scores, drawn, is_train, grower.draw(data.n_labels))
                for is_train, _, scores in folds
            ]
            trees += in_parallel(operator.call, tasks)[-n_kept:]
            shares = softmax(np.concatenate([scores[test] for _, test, scores in folds]))
            loss = held_out.weights @ metrics.kl.loss(held_out.D, shares)
            if loss < best_loss * (1 - 1e-4):
                best_loss, best_shares, kept = loss, shares, round_
            if round_ - kept >= _PATIENCE or time.monotonic() > deadline:
                break
        return Grown(Trees.join(trees[: kept * n_kept]), np.maximum(best_shares, 1e-12), kept)

    def _newton_tree(
        self, grower: Grower, data: TrainingSet, P: Array, weights: Array, draw: Draw
    ) -> tuple[Trees, Array]:
        errors = data.D - P
        targets = errors / np.sqrt(data.mean + 0.1 / data.n_labels)
        tree, leaves = grower.grow(targets, weights, draw)
        # P bounds the softmax's curvature; two imagined uniform rows damp small leaves.
        steps = leaf_sums(tree, leaves, weights, errors) / (
            leaf_sums(tree, leaves, weights, P) + 2 / data.n_labels
        )
        return replace(tree, values=self.learning_rate * np.clip(steps, -3, 3)), leaves
