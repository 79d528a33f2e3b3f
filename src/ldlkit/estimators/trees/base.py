import time
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ldlkit import metrics
from ldlkit._support.rules import COUNT
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import DistributionLearner, HeldOut, Number, TrainingSet
from ldlkit.estimators.base.sharpening import Sharpening
from ldlkit.optim.features.spaces import Space
from ldlkit.optim.solvers.tree_growth import Grower
from ldlkit.optim.solvers.trees import Trees, tree_rows

ROWS_PER_TREE = 15_000


class TreeLearner(DistributionLearner):
    """A sum of randomised trees. A subclass grows them and says what their sum means."""

    rules = {
        "n_trees": COUNT,
        "min_samples_leaf": COUNT,
        "max_depth": Number(least=1, whole=True, also=(None,)),
        "max_features": Number(positive=True, below=1.000001, also=("auto",)),
        "time_budget": Number(positive=True, also=(None,)),
    }

    min_samples_leaf: int
    max_depth: int | None
    max_features: float | str
    time_budget: float | None
    random_state: Any
    trees_: Trees

    def _grow(self, grower: Grower, data: TrainingSet, held_out: HeldOut, deadline: float) -> Array:
        """Set `trees_`, and give the shares predicted for the held-out rows."""
        raise NotImplementedError

    def _shares(self, totals: Array) -> Array:
        raise NotImplementedError

    def _fit(self, data: TrainingSet) -> None:
        held_out = HeldOut(data)
        P = self._fit_with(data, held_out)
        self.sharpening_: Sharpening = self.sharpening_.unless_luck(P, held_out, metrics.kl.loss)

    def _fit_held_out(self, data: TrainingSet) -> Array:
        P = self._fit_with(data, HeldOut(data))
        return self.sharpening_.apply(P)

    def _fit_with(self, data: TrainingSet, held_out: HeldOut) -> Array:
        deadline = time.monotonic() + (self.time_budget or np.inf)
        n_features = data.X.shape[1]
        share = self.max_features
        tried = (
            min(max(0.3 * n_features, 5), 3 * n_features**0.5)
            if isinstance(share, str)
            else share * n_features
        )
        self.space_, self.mean_ = Space.of(data.X, data.spread, True), data.mean
        grower = Grower(
            tree_rows(self.space_, data.X),
            check_random_state(self.random_state),
            max_depth=self.max_depth,
            min_samples_leaf=min(self.min_samples_leaf, max(len(data) // 20, 1)),
            max_features=int(np.clip(tried, 1, n_features)),
        )
        P = self._grow(grower, data, held_out, deadline)
        self.sharpening_ = Sharpening.fit(P, held_out, data.mean, metrics.kl.loss)
        return P

    def _distribution(self, X: Matrix) -> Array:
        return self.sharpening_.apply(self._shares(self.trees_.total(tree_rows(self.space_, X))))

    def _check_state(self) -> None:
        self.trees_.check(self.n_features_in_)
        super()._check_state()


def draw_units(random: np.random.RandomState, units: Array, share: float) -> Array:
    """The rows of a random share of the units, as a mask; fewer where rows are plentiful."""
    n_units = units.max() + 1
    count = max(round(n_units * min(share, ROWS_PER_TREE / len(units))), 1)
    return (random.permutation(n_units) < count)[units]
