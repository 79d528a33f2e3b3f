import time
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ldlkit import metrics
from ldlkit._support.parallel import by_blocks
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import COUNT, DistributionLearner, Method, Number, TrainingSet, register
from ldlkit.estimators.tuning.distinct import Distinct
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.estimators.tuning.sharpening import Sharpening
from ldlkit.estimators.tuning.shrinkage import shrunk_sharpening
from ldlkit.optim.ensemble.examples import Examples, slices
from ldlkit.optim.ensemble.networks import Networks
from ldlkit.optim.ensemble.training import Training, best_stage
from ldlkit.optim.features.damping import Damping
from ldlkit.optim.features.views import Views
from ldlkit.simplex import softmax
from ldlkit.training.forward import block_numbers
from ldlkit.training.target import Target

_FIRST_WEIGHTS = 128_000
"""Of one network, to aim for."""
_NARROWEST, _WIDEST = 32, 128
_MOST_VISITS = 6_000_000

FoldsOf = Callable[[Target], Array]


@register
class DistributionNetwork(DistributionLearner):
    """The mean of small networks under the KL divergence, each of which leaves out one fold.

    Each has two hidden layers of GELU units, and is trained by AdamW with a running average of its
    weights. The rows left out set the dropout, end the training, and say how far predictions
    depart from the mean. Of the features that are mostly zero, the 4,000 most frequent are used.
    Forward in time, up to half of the networks see only earlier rows; they decide, and are dropped.

    Parameters
    ----------
    n_networks : int
    n_hidden : int or "auto"
        The units of the first layer; the second has half as many, and at least 32. "auto" is 128,
        and down to 32 for thousands of features.
    max_epochs : float or "auto"
        "auto" is 50 for 2,500 rows, more for fewer, and 4 for a million.
    time_budget : float or None
        Seconds after which no stage of training is begun.
    random_state : int, RandomState or None

    Attributes
    ----------
    n_iter_ : int
        The steps that each network took.

    Notes
    -----
    Beyond memory it learns from slices of about 64 MB, each spread evenly over all blocks, so the
    order of the rows does not matter. A network sees at most six million rows.
    """

    method = Method("network", "", "Smooth effects, interactions and many categories, at any size.")
    is_threaded = True
    rules = {
        "n_networks": Number(least=2, whole=True),
        "n_hidden": replace(COUNT, also=("auto",)),
        "max_epochs": Number(positive=True, also=("auto",)),
        "time_budget": Number(positive=True, also=(None,)),
    }
    search_space = {"n_hidden": [64, 256]}

    n_networks: int = 6
    _: KW_ONLY
    n_hidden: int | str = "auto"
    max_epochs: float | str = "auto"
    time_budget: float | None = None
    random_state: Any = 0

    def can_stream(self) -> bool:
        return True

    def _engine(self, data: TrainingSet) -> "EnsembleEngine":
        return EnsembleEngine(self)


@storable(
    "ensemble-model",
    views="views",
    damping="damping",
    networks="networks",
    sharpening="sharpening",
    steps="n_steps",
)
@dataclass(frozen=True)
class EnsembleModel:
    views: Views
    damping: Damping
    networks: Networks
    sharpening: Sharpening
    n_steps: int

    def shares(self, X: Matrix) -> Array:
        return by_blocks(self._shares, X)

    def _shares(self, X: Matrix) -> Array:
        inputs, count = self.damping.apply(self.views.place(X)), len(self.networks)
        total = sum(softmax(self.networks.scores(index, inputs)) for index in range(count))
        return self.sharpening.apply(np.maximum(total / count, 1e-12))

    @property
    def attributes(self) -> dict[str, Any]:
        return {"n_iter_": self.n_steps, "sharpening_": self.sharpening}


@dataclass(frozen=True)
class EnsembleEngine:
    model: DistributionNetwork

    def fit(self, data: TrainingSet) -> EnsembleModel:
        distinct = Distinct.of(data).data
        held_out = HeldOut(distinct)
        model, P = self._train(distinct, held_out)
        if not held_out.possible:
            return model
        return replace(model, sharpening=shrunk_sharpening(P, held_out, data.mean, metrics.kl.loss))

    def fit_held_out(self, data: TrainingSet) -> tuple[EnsembleModel, Array]:
        held_out = HeldOut(data)
        model, P = self._train(data, held_out)
        sharpening = Sharpening.fit(P, held_out, data.mean, metrics.kl.loss)
        return replace(model, sharpening=sharpening), sharpening.for_rows(held_out).apply(P)

    def _train(self, data: TrainingSet, held_out: HeldOut) -> tuple[EnsembleModel, Array]:
        """A model that is still the constant, for want of its sharpening, and held-out shares."""
        model, deadline = self.model, time.monotonic() + (self.model.time_budget or np.inf)
        views = Views.of(data.X, data.weights, data.spread, _FIRST_WEIGHTS // _NARROWEST)
        folds, folds_of, n_dropped = self._folds(data, held_out)
        inputs = views.place(data.X)
        damping = Damping.of(inputs.common, data.weights, len(views.ranked))
        inputs = damping.apply(inputs)
        examples = Examples(inputs, data.D, data.weights, folds, held_out.is_forward)
        n_rows, others = len(data), None
        if data.whole:
            blocks = data.whole.blocks.map(partial(_examples, views, damping, folds_of)).stored()
            counts = np.array(list(blocks.map(len).results()))
            n_rows, n_sampled = counts.sum(), data.whole.n_sampled
            if n_rows > n_sampled:
                others = slices(examples, n_sampled, blocks, counts)
                examples = next(others)

        seed = check_random_state(model.random_state).randint(2**31)
        training = Training(examples, held_out.rows, model.n_networks, self._width(views), seed)
        best = best_stage(training.stages(self._n_visits(n_rows), others), n_rows, deadline)
        kept = best.networks.parameters[n_dropped:].astype(np.float16)
        networks = replace(best.networks, parameters=kept)
        constant = Sharpening.constant(data.mean)
        return EnsembleModel(views, damping, networks, constant, best.n_steps), best.held_out

    def _folds(self, data: TrainingSet, held_out: HeldOut) -> tuple[Array, FoldsOf, int]:
        """The folds of these rows and of any block's, and how many networks only judge."""
        n_networks = self.model.n_networks
        if held_out.starts is not None:
            starts = held_out.starts[:: -(-len(held_out.starts) // (n_networks // 2))]
            return _by_time(starts, data.target), partial(_by_time, starts), len(starts)
        folds = np.full(len(data), -1)
        folds[held_out.rows] = held_out.units[held_out.rows] % n_networks
        return folds, partial(_by_group, data.target.groups, folds), 0

    def _width(self, views: Views) -> int:
        if not isinstance(self.model.n_hidden, str):
            return int(self.model.n_hidden)
        fitting = _FIRST_WEIGHTS // (views.n_common + len(views.rare) + 1)
        return int(np.clip(fitting // 16 * 16, _NARROWEST, _WIDEST))

    def _n_visits(self, n_rows: int) -> float:
        """The rows that each network may see, counting repeats."""
        if not isinstance(self.model.max_epochs, str):
            return self.model.max_epochs * n_rows
        return min(max(80 * n_rows, 6000), 115_000 + 4 * n_rows, _MOST_VISITS)


def _examples(views: Views, damping: Damping, folds_of: FoldsOf, block: TrainingSet) -> Examples:
    inputs = damping.apply(views.place(block.X))
    return Examples(inputs, block.D, block.weights, folds_of(block.target))


def _by_time(starts: Array, block: Target) -> Array:
    assert block.times is not None
    return block_numbers(block.times, starts)


def _by_group(groups: Array | None, folds: Array, block: Target) -> Array:
    """A row of a block is in the fold that its group has in the sample."""
    if groups is None or block.groups is None:
        return np.full(len(block), -1)
    by_group = np.full(max(groups.max(), block.groups.max()) + 1, -1)
    by_group[groups] = folds
    return by_group[block.groups]
