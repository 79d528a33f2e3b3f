"""A penalty that selects features. Its solver sees only the rows' moments: least squares."""

from collections.abc import Callable
from dataclasses import dataclass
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
        found.warn_unless_converged(engine.settings.name)
        both = {"alpha_specific": penalty.specific, "alpha_common": penalty.common}
        model = LinearModel(
            *scaling.to_user_units(found.x, bias),
            engine.link,
            kernel=None,
            chosen=both if self.has_common else {"alpha": penalty.specific},
            n_iter=max(found.n_iter, 1),
            objective=float(found.value),
            history=np.array(found.history),
            specific_coef=found.specific.T * scaling.factor if self.has_common else None,
        )
        return LinearFit(model, tuning)

    def problem(self, settings: Settings, data: TrainingSet) -> tuple[Scaling, Quadratic]:
        """The objective without the penalty, on the scaled features of all rows."""
        scaling = settings.scaling(data.spread.for_selection())

        def moments_of(rows: TrainingSet) -> Moments:
            return Moments.of(rows.X, rows.D, rows.weights, scaling, center=settings.fit_intercept)

        if not data.whole:
            moments = moments_of(data)
        elif data.X.shape[1] <= MAX_STORED:
            moments = data.whole.blocks.sum(lambda rows: moments_of(rows).stored())
        else:
            raise ValueError(
                f"In blocks, {settings.name} takes at most {MAX_STORED} features. "
                "For more, use ldlm or sa-bfgs."
            )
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
            # Losses are sums, so a fold gets its share of the penalty. But where many more rows
            # will follow, noise falls only with their root, and so must the penalty's effect.
            share = weights.sum() / data.weights.sum() * data.share_of_whole**0.5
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
