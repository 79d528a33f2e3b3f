"""What a forest and boosting share. Each grows its own trees, and says what their sum means."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ldlkit import metrics
from ldlkit._support.rules import Rule
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import COUNT, FLAG, Number, TrainingSet
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.estimators.tuning.sharpening import Sharpening
from ldlkit.optim.features.mixed_space import MixedSpace
from ldlkit.optim.features.spaces import Space
from ldlkit.optim.features.views import FEWEST_ROWS
from ldlkit.optim.solvers.packed_trees import PackedTrees
from ldlkit.optim.solvers.tree_growth import Grower
from ldlkit.optim.solvers.trees import Trees, tree_rows
from ldlkit.simplex import clip, floor_for, floored, softmax

ROWS_PER_TREE = 15_000
RULES: dict[str, Rule] = {
    "n_trees": COUNT,
    "min_samples_leaf": COUNT,
    "max_depth": Number(least=1, whole=True, also=(None,)),
    "max_features": Number(positive=True, below=1.000001, also=("auto",)),
    "compact": FLAG,
    "time_budget": Number(positive=True, also=(None,)),
}


@storable(
    "tree-model",
    space="space",
    trees="trees",
    mean="mean",
    sharpening="sharpening",
    rounds="n_rounds",
)
@dataclass(frozen=True)
class TreeModel:
    space: Space | MixedSpace
    trees: Trees | PackedTrees
    mean: Array
    sharpening: Sharpening
    n_rounds: int | None = None
    """Of boosting, whose leaves hold steps in the scores. A forest's hold shares."""

    def __post_init__(self) -> None:
        self.trees.check()  # the compiled walk checks no bounds

    def totals(self, X: Matrix) -> Array:
        return self.trees.total(tree_rows(self.space, X))

    def shares(self, X: Matrix) -> Array:
        totals = self.totals(X)
        if self.n_rounds is None:
            return self.sharpening.apply(mean_of_leaves(totals, self.mean))
        shares = softmax(totals + np.log(floored(self.mean)))
        return self.sharpening.apply(np.maximum(shares, 1e-12))

    @property
    def attributes(self) -> dict[str, Any]:
        shown = {"trees_": self.trees, "sharpening_": self.sharpening}
        return shown if self.n_rounds is None else shown | {"n_iter_": self.n_rounds}


def mean_of_leaves(totals: Array, mean: Array) -> Array:
    return clip(totals / totals.sum(axis=1, keepdims=True), floor_for(mean))


@dataclass(frozen=True)
class Grown:
    trees: Trees
    held_out_shares: Array
    n_rounds: int | None = None


Grow = Callable[[Grower, TrainingSet, HeldOut, float], Grown]
"""Its last argument is the deadline."""


@dataclass(frozen=True)
class TreeEngine:
    model: Any
    """The estimator, for the parameters in `RULES` and its `random_state`."""
    grow: Grow

    def fit(self, data: TrainingSet) -> TreeModel:
        held_out = HeldOut(data)
        trees, P = self.fit_with(data, held_out)
        return replace(trees, sharpening=trees.sharpening.unless_luck(P, held_out, metrics.kl.loss))

    def fit_held_out(self, data: TrainingSet) -> tuple[TreeModel, Array]:
        trees, P = self.fit_with(data, held_out := HeldOut(data))
        return trees, trees.sharpening.for_rows(held_out).apply(P)

    def fit_with(self, data: TrainingSet, held_out: HeldOut) -> tuple[TreeModel, Array]:
        model, random = self.model, check_random_state(self.model.random_state)
        deadline = time.monotonic() + (model.time_budget or np.inf)
        space: Space | MixedSpace
        if model.compact:
            space = MixedSpace.of(data.X, data.weights, data.spread, random)
            least = max(model.min_samples_leaf, FEWEST_ROWS)
        else:
            space = Space.of(data.X, data.spread, True)
            least = min(model.min_samples_leaf, max(len(data) // 20, 1))
        rows = tree_rows(space, data.X)
        tried = _features_tried(model.max_features, rows.shape[1])
        grower = Grower(rows, random, model.max_depth, least, tried)
        grown = self.grow(grower, data, held_out, deadline)
        trees = PackedTrees.of(grown.trees) if model.compact else grown.trees
        P = grown.held_out_shares
        sharpening = Sharpening.fit(P, held_out, data.mean, metrics.kl.loss)
        return TreeModel(space, trees, data.mean, sharpening, grown.n_rounds), P


def _features_tried(share: float | str, n_features: int) -> int:
    by_default = min(max(0.3 * n_features, 5), 3 * n_features**0.5)
    return int(np.clip(by_default if isinstance(share, str) else share * n_features, 1, n_features))


def draw_units(random: np.random.RandomState, units: Array, share: float) -> Array:
    """The rows of a random share of the units, as a mask; fewer where rows are plentiful."""
    n_units = units.max() + 1
    count = max(round(n_units * min(share, ROWS_PER_TREE / len(units))), 1)
    return (random.permutation(n_units) < count)[units]
