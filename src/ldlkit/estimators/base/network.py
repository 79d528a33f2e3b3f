"""A linear layer and a head, trained for as long as held-out rows gain by it."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ldlkit import metrics
from ldlkit._support.arrays import row_blocks
from ldlkit._support.rules import COUNT, FLAG, PENALTY
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base.learner import DistributionLearner
from ldlkit.estimators.base.linear import LinearScores
from ldlkit.estimators.tuning import HeldOut, Trial, quick_folds
from ldlkit.optim.features.design import Design
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import kl_of_scores
from ldlkit.optim.losses.heads import DenseHead, Head
from ldlkit.optim.solvers.layered import Layered, Network
from ldlkit.simplex import floored, softmax
from ldlkit.training.rows import TrainingSet

_FEW_ROWS = 500
_ROUNDING_ERROR = 1e-10
_FIRST_SPREAD = 0.2
"""Of a unit's input. What is random at the start is never all unlearned, so it is kept small."""


def log_mean(data: TrainingSet) -> Array:
    """The scores whose softmax is the constant prediction."""
    return np.log(floored(data.mean))


class HiddenLayer(LinearScores, DistributionLearner):
    """Minimises loss(head(XW + b)) + alpha/2 ||weights||^2 by L-BFGS, from the constant predictor.

    As it stands: sigmoid units, a softmax output and KL. A method overrides `_loss`, `_head` or
    `_shares`. Training runs in stages of growing length, and held-out rows choose how many.
    """

    rules = {"alpha": PENALTY, "early_stopping": FLAG, "n_hidden": COUNT}
    fit_intercept = True

    def __init__(
        self,
        n_hidden: int = 64,
        *,
        alpha: float = 0.0,
        early_stopping: bool = True,
        standardize: bool = True,
        tol: float = 1e-4,
        max_iter: int = 200,
        random_state: Any = 0,
    ) -> None:
        self.n_hidden = n_hidden
        self.alpha = alpha
        self.early_stopping = early_stopping
        self.standardize = standardize
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def _head(self, data: TrainingSet, random: np.random.RandomState) -> Head:
        """The head at the start, where it must predict the mean of `data`."""
        return DenseHead.constant(self.n_hidden, log_mean(data))

    def _loss(self, data: TrainingSet) -> Loss:
        """The loss of the head's outputs."""
        return kl_of_scores(data.D, data.weights)

    def _shares(self, outputs: Array) -> Array:
        """The head's outputs as distributions."""
        return softmax(outputs)

    def _before_stage(self, network: Network, design: Design, data: TrainingSet) -> Network:
        """A chance to update what gradients do not."""
        return network

    def _fit(self, data: TrainingSet) -> None:
        # Training magnifies rounding errors, so use double precision wherever it is cheap.
        tol = 0 if len(data) <= _FEW_ROWS else self.tol
        design = Design.build(data.X, data.weights, self._scaling(), rotate=False, tol=tol)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        lengths = _stage_lengths(self.max_iter)
        if self.early_stopping:
            lengths = lengths[: self._choose_stages(design, data, seed, lengths)]
        *_, (network, self.n_iter_) = self._stages(design, data, seed, lengths)
        self.coef_, self.intercept_ = design.to_user_units(network.layer)
        self.head_ = network.head
        self.objective_ = float(Layered(design, self._loss(data), self.alpha).evaluate(network)[0])
        self.n_iter_ = max(self.n_iter_, 1)

    def _choose_stages(
        self, design: Design, data: TrainingSet, seed: int, lengths: list[int]
    ) -> int:
        held_out = quick_folds(data, enough=2000)
        if not held_out.possible:
            return 0

        def path(train: Array, test: Array) -> Iterator[Array]:
            rows, unseen = data.labels_only().take(train), design.take(test)
            for network, _ in self._stages(design.take(train), rows, seed, lengths):
                yield self._shares(network.head.forward(network.inputs(unseen))[0])

        return self._best_stage(data, held_out, held_out.walk(range(len(lengths) + 1), path))

    def _best_stage(
        self, data: TrainingSet, held_out: HeldOut, trials: Iterable[Trial[int]]
    ) -> int:
        return held_out.best(metrics.kl.loss, trials).setting

    def _stages(
        self, design: Design, data: TrainingSet, seed: int, lengths: list[int]
    ) -> Iterator[tuple[Network, int]]:
        """The network and the iterations so far, at the start and after each stage."""
        random, layer = np.random.RandomState(seed), design.zeros(self.n_hidden)
        layer[:-1] = random.normal(size=layer[:-1].shape) * (design.variances > 0)[:, None]
        layer *= _FIRST_SPREAD / np.sqrt(design.variances.sum() or 1)
        layer[-1] = random.normal(size=self.n_hidden)  # at zero, sigmoids make only odd functions
        network, n_iter = Network(layer, self._head(data, random)), 0
        problem = Layered(design, self._loss(data), self.alpha)
        yield network, n_iter
        if np.ptp(data.D, axis=0).max() <= _ROUNDING_ERROR:
            return  # nothing is left to learn, and the solver would chase rounding errors
        for length in lengths:
            network = self._before_stage(network, design, data)
            found = problem.solve(
                network, step=1 / data.weights.sum(), tol=self.tol, max_iter=length
            )
            network, n_iter = network.at(found.x), n_iter + found.n_iter
            yield network, n_iter

    def _distribution(self, X: Matrix) -> Array:
        blocks = row_blocks(X.shape[0], self.n_hidden)
        outputs = (self.head_.forward(self._scores(X[block]))[0] for block in blocks)
        return np.concatenate([self._shares(block) for block in outputs])


def _stage_lengths(max_iter: int) -> list[int]:
    """Iterations for each stage: about two fifths of those before it, and `max_iter` in all."""
    lengths: list[int] = []
    while (done := sum(lengths)) < max_iter:
        lengths.append(min(max(done * 2 // 5, 3), max_iter - done))
    return lengths
