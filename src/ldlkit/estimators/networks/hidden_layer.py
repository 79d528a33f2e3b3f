"""A linear layer and a head, trained for as long as held-out rows gain by it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ldlkit import metrics
from ldlkit._support.arrays import row_blocks
from ldlkit._support.rules import Rule
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import COUNT, FLAG, PENALTY, TrainingSet
from ldlkit.estimators.linear.engine import Link, Softmax
from ldlkit.estimators.tuning.held_out import HeldOut, Trial, quick_folds
from ldlkit.estimators.tuning.sharpening import Sharpening
from ldlkit.optim.features.design import Design
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import kl_of_scores
from ldlkit.optim.losses.heads import DenseHead, Head
from ldlkit.optim.solvers.layered import Layered, Network
from ldlkit.simplex import clip, floored

RULES: dict[str, Rule] = {"alpha": PENALTY, "early_stopping": FLAG, "n_hidden": COUNT}
SEARCH_SPACE: dict[str, list[Any]] = {"n_hidden": [16, 64, 128], "alpha": [0.0, 1e-3, 1e-1]}

_FEW_ROWS = 500
_ROUNDING_ERROR = 1e-10
_FIRST_SPREAD = 0.2
"""Of a unit's input. What is random at the start is never all unlearned, so it is kept small."""


def log_mean(data: TrainingSet) -> Array:
    """The scores whose softmax is the constant prediction."""
    return np.log(floored(data.mean))


@storable(
    "hidden-layer-model",
    coefficients="coef",
    intercept="intercept",
    head="head",
    link="link",
    sharpening="sharpening",
    iterations="n_iter",
    objective="objective",
)
@dataclass(frozen=True)
class HiddenLayerModel:
    coef: Array
    intercept: Array
    head: Head
    link: Link
    sharpening: Sharpening | None
    n_iter: int
    objective: float

    def shares(self, X: Matrix) -> Array:
        inputs = (X[rows] @ self.coef.T for rows in row_blocks(X.shape[0], len(self.coef)))
        outputs = (self.head.forward(block + self.intercept)[0] for block in inputs)
        P = np.concatenate([self.link.shares(block) for block in outputs])
        return self.sharpening.apply(_positive(P)) if self.sharpening else P

    @cached_property
    def attributes(self) -> dict[str, Any]:
        shown = "coef", "intercept", "head", "sharpening", "n_iter", "objective"
        return {f"{name}_": getattr(self, name) for name in shown} | self.link.attributes


def _dense_head(n_hidden: int, data: TrainingSet, random: np.random.RandomState) -> Head:
    return DenseHead.constant(n_hidden, log_mean(data))


def _kl(data: TrainingSet) -> Loss:
    return kl_of_scores(data.D, data.weights)


@dataclass(frozen=True)
class HiddenLayer:
    """Minimises loss(head(XW + b)) + alpha/2 ||weights||^2 by L-BFGS, from the constant predictor.

    As it stands: sigmoid units, a softmax output and KL. Training runs in stages of growing
    length, and held-out rows choose how many.
    """

    model: Any
    """The estimator, for the parameters that `AABP` describes."""
    head: Callable[[int, TrainingSet, np.random.RandomState], Head] = _dense_head
    """The head at the start, for so many units. It must predict the mean of the rows."""
    loss: Callable[[TrainingSet], Loss] = _kl
    """The loss of the head's outputs."""
    link: Link = field(default_factory=Softmax)
    """From the head's outputs to shares."""
    before_stage: Callable[[Network, Design, TrainingSet], Network] | None = None
    """Updates what gradients do not."""
    sharpens: bool = False
    """Whether the rows that stop training also set how sharp the shares are."""

    def fit(self, data: TrainingSet) -> HiddenLayerModel:
        model, sharpening = self.model, None
        # Training magnifies rounding errors, so use double precision wherever it is cheap.
        tol = 0 if len(data) <= _FEW_ROWS else model.tol
        scaling = data.spread.scaling(scale=model.standardize)
        design = Design.build(data.X, data.weights, scaling, rotate=False, tol=tol)
        seed = check_random_state(model.random_state).randint(2**31 - 1)
        lengths = _stage_lengths(model.max_iter)
        if model.early_stopping:
            n_stages, sharpening = self._choose_stages(design, data, seed, lengths)
            lengths = lengths[:n_stages]
        *_, (network, n_iter) = self._stages(design, data, seed, lengths)
        objective, _ = Layered(design, self.loss(data), model.alpha).evaluate(network)
        coef, intercept = design.to_user_units(network.layer)
        return HiddenLayerModel(
            coef, intercept, network.head, self.link, sharpening, max(n_iter, 1), float(objective)
        )

    def _choose_stages(
        self, design: Design, data: TrainingSet, seed: int, lengths: list[int]
    ) -> tuple[int, Sharpening | None]:
        held_out = quick_folds(data, enough=2000)
        if not held_out.possible:
            return 0, None

        def path(train: Array, test: Array) -> Iterator[Array]:
            rows, unseen = data.labels_only().take(train), design.take(test)
            for network, _ in self._stages(design.take(train), rows, seed, lengths):
                yield self.link.shares(network.head.forward(network.inputs(unseen))[0])

        trials = held_out.walk(range(len(lengths) + 1), path)
        return held_out.best(metrics.kl.loss, self._sharpened(trials, held_out, data)).setting

    def _sharpened(
        self, trials: Iterable[Trial[int]], held_out: HeldOut, data: TrainingSet
    ) -> Iterator[Trial[tuple[int, Sharpening | None]]]:
        for trial in trials:
            P, sharpening = trial.outputs, None
            if self.sharpens and trial.setting:  # stage 0 is the constant predictor
                sharpening = Sharpening.fit(P := _positive(P), held_out, data.mean, metrics.kl.loss)
                P = sharpening.for_rows(held_out).apply(P)
            yield Trial((trial.setting, sharpening), P)

    def _stages(
        self, design: Design, data: TrainingSet, seed: int, lengths: list[int]
    ) -> Iterator[tuple[Network, int]]:
        """The network and the iterations so far, at the start and after each stage."""
        n_hidden, random = self.model.n_hidden, np.random.RandomState(seed)
        layer = design.zeros(n_hidden)
        layer[:-1] = random.normal(size=layer[:-1].shape) * (design.variances > 0)[:, None]
        layer *= _FIRST_SPREAD / np.sqrt(design.variances.sum() or 1)
        layer[-1] = random.normal(size=n_hidden)  # at zero, sigmoids make only odd functions
        network, n_iter = Network(layer, self.head(n_hidden, data, random)), 0
        problem = Layered(design, self.loss(data), self.model.alpha)
        yield network, n_iter
        if np.ptp(data.D, axis=0).max() <= _ROUNDING_ERROR:
            return  # nothing is left to learn, and the solver would chase rounding errors
        for length in lengths:
            if self.before_stage:
                network = self.before_stage(network, design, data)
            step = 1 / data.weights.sum()
            found = problem.solve(network, step=step, tol=self.model.tol, max_iter=length)
            network, n_iter = network.at(found.x), n_iter + found.n_iter
            yield network, n_iter


def _positive(P: Array) -> Array:
    return clip(P, 1e-30)


def _stage_lengths(max_iter: int) -> list[int]:
    """Iterations for each stage: about two fifths of those before it, and `max_iter` in all."""
    lengths: list[int] = []
    while (done := sum(lengths)) < max_iter:
        lengths.append(min(max(done * 2 // 5, 3), max_iter - done))
    return lengths
