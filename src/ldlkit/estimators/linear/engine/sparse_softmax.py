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
from ldlkit.estimators.tuning.held_out import quick_folds
from ldlkit.optim.features.design import Design
from ldlkit.optim.features.moments import Moments
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.sparsity import SplitPenalty
from ldlkit.optim.solvers.ridge_penalised import data_term
from ldlkit.optim.solvers.sparse_softmax import ProximalNewton, Smooth
from ldlkit.training.scaling import Scaling

_TUNING_TOL = 1e-3
_TUNING_ITERATIONS = 30

_Setting = tuple[SplitPenalty, float]


@dataclass(frozen=True)
class SparseSoftmax:
    """A `SplitPenalty` and a ridge, for a smooth loss of a softmax. Each weight may be "auto"."""

    specific: float | str
    common: float | str
    ridge: float | str

    @staticmethod
    def ratios(n_labels: int, positions: list[float]) -> list[float]:
        """Values of common / specific at which both kinds of feature can be found."""
        return ratios_between(n_labels / max(n_labels - 1, 1), n_labels // 2 * 2, positions)

    def minimise(self, engine: LinearEngine, data: TrainingSet) -> LinearFit:
        scaling, moments = scaled_moments(engine.settings, data)
        setting, tuning = self._tune(engine, data, scaling, moments)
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

    def _tune(
        self, engine: LinearEngine, data: TrainingSet, scaling: Scaling, whole: Moments
    ) -> tuple[_Setting, Tuning]:
        ratios = self.ratios(data.n_labels, [0.5])
        (penalties,) = candidates(self.specific, self.common, ratios, whole.cross)
        settings = [(penalty, self._given_ridge) for penalty in penalties]
        if len(settings) == 1 or not (held_out := quick_folds(data, 8000)).possible:
            return settings[0], Tuning()

        def path(train: Array, test: Array) -> Iterator[Array]:
            rows, share = data.take(train), share_of_penalty(data, train)
            center = engine.settings.fit_intercept
            own = replace(scaling, offset=rows.spread.mean * center)
            moments = Moments.of(rows.X, rows.D, rows.weights, own, center=center)
            solver = ProximalNewton(_smooth(engine, rows, own, _TUNING_TOL), moments)
            for penalty, ridge in settings:
                found = solver.solve(
                    penalty.scaled(share),
                    ridge * share,
                    tol=_TUNING_TOL,
                    max_iter=_TUNING_ITERATIONS,
                )
                coef, bias = own.to_user_units(found.x, solver.bias)
                yield data.X[test] @ coef.T + bias

        best = engine.link.choose(held_out, held_out.walk(settings, path))
        return best.setting, Tuning(held_out=held_out, scores=best.outputs)


def _fitter(
    engine: LinearEngine, data: TrainingSet, scaling: Scaling, moments: Moments
) -> Callable[[SplitPenalty, float], LinearModel]:
    settings = engine.settings
    solver = ProximalNewton(_smooth(engine, data, scaling, 0), moments)

    def fit(penalty: SplitPenalty, ridge: float) -> LinearModel:
        found = solver.solve(penalty, ridge, tol=settings.tol / 10, max_iter=settings.max_iter)
        model = split_model(engine, scaling, penalty, found, solver.bias)
        return replace(model, chosen=model.chosen | {"alpha_ridge": ridge})

    return fit


def _smooth(engine: LinearEngine, data: TrainingSet, scaling: Scaling, tol: float) -> Smooth:
    """The loss of all rows, as a function of the parameters."""
    center = engine.settings.fit_intercept

    def prepared(rows: TrainingSet) -> tuple[Design, Loss]:
        design = Design.build(
            rows.X, rows.weights, scaling, fit_intercept=center, rotate=False, tol=tol
        )
        return design, engine.loss.of_scores(rows, engine.link, engine.terms)(0)

    if not data.whole:
        return partial(data_term, *prepared(data))
    blocks = data.whole.blocks

    def in_blocks(x: Array) -> tuple[float, Array]:
        sums = blocks.sum(lambda rows: np.append(*data_term(*prepared(rows), x)))
        return sums[0], sums[1:].reshape(x.shape)

    return in_blocks
