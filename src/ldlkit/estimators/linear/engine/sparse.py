"""A penalty that selects features. Its solver sees only the rows' moments: least squares."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine.engine import LinearEngine, Settings
from ldlkit.estimators.linear.engine.losses import SQUARED_ERROR
from ldlkit.estimators.linear.engine.model import LinearFit, LinearModel, Tuning
from ldlkit.estimators.tuning.held_out import Trial, fewer_folds_for_words
from ldlkit.optim.features.design import Design
from ldlkit.optim.features.moments import MAX_STORED, Moments
from ldlkit.optim.losses.quadratic import Coupling, Quadratic
from ldlkit.optim.losses.sparsity import SplitPenalty
from ldlkit.optim.solvers.nonnegative import solve_nonnegative
from ldlkit.optim.solvers.sparse_least_squares import SparseLeastSquares, SparseSolution
from ldlkit.training.scaling import Scaling

_TUNING_TOL = 1e-4
_TUNING_ITERATIONS = 500


def descending(unit: SplitPenalty, cross: Array) -> list[SplitPenalty]:
    """Multiples of a penalty, from one that selects nothing to one that hardly acts."""
    strongest = unit.factor_that_selects_nothing(cross) or 1.0
    return [unit.scaled(strongest * step) for step in [10.0, *np.geomspace(0.7, 1e-4, 20).tolist()]]


def ratios_between(least: float, most: float, positions: list[float]) -> list[float]:
    """Values of alpha_common / alpha_specific in a range, given by their squares at its ends.

    With two labels the range is empty, as specific and common features are the same.
    """
    if most <= least:
        return [2**0.25]
    return [least ** ((1 - position) / 2) * most ** (position / 2) for position in positions]


def candidates(
    specific: float | str, common: float | str, ratios: list[float], cross: Array
) -> list[list[SplitPenalty]]:
    """Paths of penalties that keep each alpha that is given. `ratios` are of common to specific."""
    if isinstance(specific, str) and isinstance(common, str):
        return [descending(SplitPenalty(1, ratio), cross) for ratio in ratios]
    if isinstance(common, str):
        return [[SplitPenalty(float(specific), float(specific) * ratio) for ratio in ratios]]
    if isinstance(specific, str):
        return [[SplitPenalty(common / ratio, common) for ratio in ratios]]
    return [[SplitPenalty(float(specific), float(common))]]


def scaled_moments(settings: Settings, data: TrainingSet) -> tuple[Scaling, Moments]:
    """Of all rows, on the features on whose weights a selecting penalty acts."""
    scaling = settings.scaling(data.spread.for_selection())

    def moments_of(rows: TrainingSet) -> Moments:
        return Moments.of(rows.X, rows.D, rows.weights, scaling, center=settings.fit_intercept)

    if not data.whole:
        return scaling, moments_of(data)
    if data.X.shape[1] > MAX_STORED:
        raise ValueError(
            f"In blocks, {settings.name} takes at most {MAX_STORED} features. "
            "For more, use ldlm or sa-bfgs."
        )
    return scaling, data.whole.blocks.sum(lambda rows: moments_of(rows).stored())


def share_of_penalty(data: TrainingSet, train: Array) -> float:
    """Losses are sums, so a fold gets its share of the penalty. But where many more rows will
    follow, noise falls only with their root, and so must the penalty's effect.
    """
    return data.weights[train].sum() / data.weights.sum() * data.share_of_whole**0.5


def split_model(
    engine: LinearEngine,
    scaling: Scaling,
    penalty: SplitPenalty,
    found: SparseSolution,
    bias: Array,
) -> LinearModel:
    """A solution in the user's units, with a warning if it is not the minimum."""
    found.warn_unless_converged(engine.settings.name)
    return LinearModel(
        *scaling.to_user_units(found.x, bias),
        engine.link,
        kernel=None,
        chosen={"alpha_specific": penalty.specific, "alpha_common": penalty.common},
        n_iter=max(found.n_iter, 1),
        objective=float(found.value),
        history=np.array(found.history),
        specific_coef=found.specific.T * scaling.factor,
    )


@dataclass(frozen=True)
class Sparse:
    """A `SplitPenalty` on label-specific and common weights, beside a coupling of the labels."""

    paths: Callable[[Array], list[list[SplitPenalty]]]
    """From X'D to the candidates, each list running from strong to weak."""
    coupling: Callable[[Moments], Coupling]
    has_common: bool = True
    """If not, the candidates are plain lassos, and the model shows one alpha."""
    nonnegative: bool = False
    """Whether the final fit keeps the training rows' outputs from falling below zero."""

    def minimise(self, engine: LinearEngine, data: TrainingSet) -> LinearFit:
        if engine.loss is not SQUARED_ERROR or engine.terms or engine.kernel:
            raise TypeError("A Sparse penalty goes with SQUARED_ERROR alone.")
        scaling, quadratic = self.problem(engine.settings, data)
        penalty, tuning = self._tune(engine, data, scaling, quadratic)
        found, bias = self._solve(engine.settings, data, scaling, quadratic, penalty)
        model = split_model(engine, scaling, penalty, found, bias)
        if not self.has_common:
            model = replace(model, chosen={"alpha": penalty.specific}, specific_coef=None)
        return LinearFit(model, tuning)

    def warm_started(
        self, engine: LinearEngine, data: TrainingSet
    ) -> tuple[Array, Callable[[SplitPenalty], LinearModel]]:
        """X'D, and what gives the model for one penalty after another."""
        settings = engine.settings
        scaling, quadratic = self.problem(settings, data)
        solver = SparseLeastSquares(quadratic, many_penalties=True)

        def model_at(penalty: SplitPenalty) -> LinearModel:
            found = solver.solve(penalty, tol=settings.tol, max_iter=settings.max_iter)
            return split_model(engine, scaling, penalty, found, quadratic.bias)

        return quadratic.cross, model_at

    def problem(self, settings: Settings, data: TrainingSet) -> tuple[Scaling, Quadratic]:
        """The objective without the penalty, on the scaled features of all rows."""
        scaling, moments = scaled_moments(settings, data)
        return scaling, Quadratic.of(moments, self.coupling(moments))

    def _solve(
        self,
        settings: Settings,
        data: TrainingSet,
        scaling: Scaling,
        quadratic: Quadratic,
        penalty: SplitPenalty,
    ) -> tuple[SparseSolution, Array]:
        limits: dict[str, Any] = {"tol": settings.tol, "max_iter": settings.max_iter}
        if not self.nonnegative:
            return SparseLeastSquares(quadratic).solve(penalty, **limits), quadratic.bias
        design = Design.build(
            data.X, data.weights, scaling, fit_intercept=settings.fit_intercept, rotate=False, tol=0
        )
        return solve_nonnegative(quadratic, penalty, design, data.weights, **limits)

    def _tune(
        self, engine: LinearEngine, data: TrainingSet, scaling: Scaling, whole: Quadratic
    ) -> tuple[SplitPenalty, Tuning]:
        paths = self.paths(whole.cross)
        if len(paths[0]) == 1 or not (held_out := fewer_folds_for_words(data)).possible:
            return paths[0][0], Tuning()
        folds = []
        for train, test in held_out.splits:
            weights, center = data.weights[train], engine.settings.fit_intercept
            moments = Moments.of(data.X[train], data.D[train], weights, scaling, center=center)
            solver = SparseLeastSquares(Quadratic.of(moments, whole.coupling), many_penalties=True)
            share = share_of_penalty(data, train)
            folds.append((solver, moments.feature_center, share, data.X[test]))

        def trial(penalty: SplitPenalty) -> Trial[SplitPenalty]:
            scores = []
            for solver, center, share, X in folds:
                scaled = penalty.scaled(share)
                found = solver.solve(scaled, tol=_TUNING_TOL, max_iter=_TUNING_ITERATIONS).x
                coef, bias = scaling.to_user_units(found, solver.quadratic.bias - center @ found)
                scores.append(X @ coef.T + bias)
            return Trial(penalty, np.asfortranarray(np.concatenate(scores)))

        best = engine.link.choose(held_out, *(map(trial, path) for path in paths))
        return best.setting, Tuning(held_out=held_out, scores=best.outputs)
