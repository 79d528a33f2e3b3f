from functools import partial
from typing import Any

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.auto.softmax import BlendedSoftmax
from ldlkit.estimators.base import DistributionLearner, TrainingSet
from ldlkit.estimators.trees.boosting import DistributionBoosting
from ldlkit.estimators.trees.engine import TreeEngine
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.simplex import softmax


@storable("corrected-softmax", linear="linear_", trees="trees_")
class CorrectedSoftmax(DistributionLearner):
    """The member of `AutoLDL` for choices: boosted trees that mend a linear model's errors.

    Trees alone would have to learn a shared effect anew for each label.
    """

    takes_offers = True

    def __init__(self, random_state: Any = 0, time_budget: float | None = None) -> None:
        self.random_state = random_state
        self.time_budget = time_budget

    def _fit_held_out(self, data: TrainingSet) -> Array:
        def offsets(train: Array) -> Array:
            """Each fold needs its own: one that had seen the held-out rows would hide any gain."""
            return _scores_of(BlendedSoftmax()._fit_as_part(data.take(train)), data.X)

        trees = DistributionBoosting(750, max_depth=6, compact=True, **self.get_params())
        engine = TreeEngine(trees, partial(trees._grow, offsets=offsets))
        self.trees_, P = engine.fit_with(data, HeldOut(data))
        self.linear_ = BlendedSoftmax()._fit_as_part(data)
        return P

    def _distribution(self, X: Matrix) -> Array:
        return softmax(_scores_of(self.linear_, X) + self.trees_.totals(X))


def _scores_of(linear: BlendedSoftmax, X: Matrix) -> Array:
    return np.log(np.maximum(linear._shares(X), 1e-12), order="F")
