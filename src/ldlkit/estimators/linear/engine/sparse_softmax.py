"""The penalty that selects specific and common features, under a softmax."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine.engine import LinearEngine
from ldlkit.estimators.linear.engine.model import LinearFit, LinearModel, Tuning
from ldlkit.estimators.linear.engine.sparse import (
    candidates,
    ratios_between,
    scaled_moments,
    share_of_penalty,
    split_model,
)
from ldlkit.estimators.tuning.held_out import Trial, quick_folds
from ldlkit.optim.features.design import Design
from ldlkit.optim.features.moments import Moments
from ldlkit.optim.losses.sparsity import SplitPenalty
from ldlkit.optim.solvers.ridge_penalised import data_term
from ldlkit.optim.solvers.sparse_softmax import ProximalNewton, Smooth
from ldlkit.training.scaling import Scaling

_ENOUGH_HELD_OUT = 2000
_TUNING_TOL = 1e-3
_TUNING_ITERATIONS = 30
_STRONGEST_RIDGE = 20  # in units of the loss's own curvature, where nothing is selected

_Setting = tuple[SplitPenalty, float]
"""A penalty, and the weight of the ridge beside it."""


@dataclass(frozen=True)
class SparseSoftmax:
    """A `SplitPenalty` and a ridge, for a smooth loss of a softmax. Each weight may be "auto"."""

    specific: float | str
    common: float | str
    ridge: float | str
    """It is tuned only if both others are, and else "auto" is 0."""

    @staticmethod
    def ratios(n_labels: int, positions: list[float]) -> list[float]:
        """Values of common / specific at which both kinds of feature can be found.

        A feature's slopes sum to zero over the labels. The range is that of their length over
        their largest entry.
        """
        return ratios_between(n_labels / max(n_labels - 1, 1), n_labels // 2 * 2, positions)

    def minimise(self, engine: LinearEngine, data: TrainingSet) -> LinearFit:
        scaling, moments = scaled_moments(engine.settings, data)
        paths = self._paths(engine, data, scaling, moments)
        setting, tuning = _tune(engine, data, scaling, paths)
        return LinearFit(_fitter(engine, data, scaling, moments)(*setting), tuning)

    def warm_started(
        self, engine: LinearEngine, data: TrainingSet
    ) -> tuple[Array, Callable[[SplitPenalty], LinearModel]]:
        """X'D, and what gives the model for one penalty after another."""
        scaling, moments = scaled_moments(engine.settings, data)
        fit = _fitter(engine, data, scaling, moments)
        return moments.cross, lambda penalty: fit(penalty, self._given_ridge)

    @property
    def _given_ridge(self) -> float:
        return 0.0 if isinstance(self.ridge, str) else float(self.ridge)

    def _paths(
        self, engine: LinearEngine, data: TrainingSet, scaling: Scaling, moments: Moments
    ) -> list[list[_Setting]]:
        """One for each of two ratios, and one along which a ridge falls with the other alphas."""
        ratios = self.ratios(data.n_labels, [0.25, 0.65])
        sparse = candidates(self.specific, self.common, ratios, moments.cross)
        paths = [[(penalty, self._given_ridge) for penalty in path] for path in sparse]
        if self.specific == self.common == self.ridge == "auto":
            variance = np.mean((data.spread.std * scaling.factor) ** 2)
            curvature = moments.total_weight * engine.loss.stiffness(data) * variance
            strongest = SplitPenalty(1, ratios[0]).factor_that_selects_nothing(moments.cross) or 1.0
            per_alpha = float(_STRONGEST_RIDGE * curvature / strongest)
            paths.append([(penalty, per_alpha * penalty.specific) for penalty in sparse[0]])
        return paths


def _tune(
    engine: LinearEngine, data: TrainingSet, scaling: Scaling, paths: list[list[_Setting]]
) -> tuple[_Setting, Tuning]:
    if len(paths[0]) == 1 or not (held_out := quick_folds(data, _ENOUGH_HELD_OUT)).possible:
        return paths[0][0], Tuning()
    walkers = [_walker(engine, data, scaling, *split) for split in held_out.splits]

    def trials(path: list[_Setting]) -> Iterator[Trial[_Setting]]:
        for setting, *scores in zip(path, *(walk(path) for walk in walkers), strict=True):
            yield Trial(setting, np.asfortranarray(np.concatenate(scores)))

    best = engine.link.choose(held_out, *map(trials, paths))
    return best.setting, Tuning(held_out=held_out, scores=best.outputs)


def _walker(
    engine: LinearEngine, data: TrainingSet, scaling: Scaling, train: Array, test: Array
) -> Callable[[list[_Setting]], Iterator[Array]]:
    """What yields one fold's held-out scores along a path."""
    rows, unseen, share = data.take(train), data.X[test], share_of_penalty(data, train)
    center = engine.settings.fit_intercept
    scaling = replace(scaling, offset=rows.spread.mean * center)
    moments = Moments.of(rows.X, rows.D, rows.weights, scaling, center=center)
    loss = _loss(engine, rows, scaling, _TUNING_TOL)

    def walk(path: list[_Setting]) -> Iterator[Array]:
        solver = ProximalNewton(loss, moments)
        for penalty, ridge in path:
            found = solver.solve(
                penalty.scaled(share), ridge * share, tol=_TUNING_TOL, max_iter=_TUNING_ITERATIONS
            )
            coef, bias = scaling.to_user_units(found.x, solver.bias)
            yield unseen @ coef.T + bias

    return walk


def _fitter(
    engine: LinearEngine, data: TrainingSet, scaling: Scaling, moments: Moments
) -> Callable[[SplitPenalty, float], LinearModel]:
    settings = engine.settings
    solver = ProximalNewton(_loss(engine, data, scaling, tol=0), moments)

    def fit(penalty: SplitPenalty, ridge: float) -> LinearModel:
        # The solver can only estimate what is left to gain, so it aims lower.
        found = solver.solve(penalty, ridge, tol=settings.tol / 10, max_iter=settings.max_iter)
        model = split_model(engine, scaling, penalty, found, solver.bias)
        return replace(model, chosen=model.chosen | {"alpha_ridge": ridge})

    return fit


def _loss(engine: LinearEngine, data: TrainingSet, scaling: Scaling, tol: float) -> Smooth:
    """Of all rows, as a function of the parameters. `tol` decides the floating-point precision."""
    center, loss, link, terms = (
        engine.settings.fit_intercept,
        engine.loss,
        engine.link,
        engine.terms,
    )
    build = partial(Design.build, scaling=scaling, fit_intercept=center, rotate=False, tol=tol)

    def prepared(rows: TrainingSet) -> tuple[Design, TrainingSet]:
        return build(rows.X, rows.weights), rows.labels_only()

    def loss_of(design: Design, rows: TrainingSet) -> Smooth:
        return partial(data_term, design, loss.of_scores(rows, link, terms)(0))

    if not data.whole:
        return loss_of(*prepared(data))
    blocks = data.whole.blocks.map(prepared).stored()

    def in_blocks(x: Array) -> tuple[float, Array]:
        sums = blocks.sum(lambda block: np.append(*loss_of(*block)(x)))
        return sums[0], sums[1:].reshape(x.shape)

    return in_blocks
