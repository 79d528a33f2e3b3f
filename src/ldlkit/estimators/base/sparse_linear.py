"""Least squares on the shares themselves, with a sparse penalty that tunes itself."""

import numpy as np

from ldlkit import metrics
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base.learner import DistributionLearner
from ldlkit.estimators.base.linear import LinearScores
from ldlkit.estimators.tuning import HeldOut, Trial
from ldlkit.optim.features.moments import MAX_STORED, Moments
from ldlkit.optim.losses.quadratic import Coupling, Quadratic
from ldlkit.optim.losses.sparsity import SplitPenalty
from ldlkit.optim.solvers.sparse_least_squares import SparseLeastSquares, SparseSolution
from ldlkit.simplex import clip, floor_for
from ldlkit.training.rows import TrainingSet
from ldlkit.training.scaling import Scaling

_TUNING_TOL = 1e-4
_TUNING_ITERATIONS = 500


def descending(unit: SplitPenalty, cross: Array) -> list[SplitPenalty]:
    """Multiples of a penalty, from one that selects nothing to one that hardly acts."""
    strongest = unit.factor_that_selects_nothing(cross) or 1.0
    return [unit.scaled(strongest * step) for step in [10.0, *np.geomspace(0.7, 1e-4, 20).tolist()]]


class SparseLinear(LinearScores, DistributionLearner):
    """A method supplies the penalties to choose from, and how its labels are coupled."""

    is_additive = True

    tol: float
    max_iter: int

    def _penalty_paths(self, cross: Array) -> list[list[SplitPenalty]]:
        """Candidates, each list running from strong to weak. `cross` is X'D."""
        raise NotImplementedError

    def _coupling(self, moments: Moments) -> Coupling:
        raise NotImplementedError

    def _scaled_problem(self, data: TrainingSet) -> tuple[Scaling, Quadratic]:
        scaling, center = self._scaling(), self.fit_intercept

        def moments_of(rows: TrainingSet) -> Moments:
            return Moments.of(rows.X, rows.D, rows.weights, scaling, center=center)

        if data.whole and data.X.shape[1] > MAX_STORED:
            raise ValueError(
                f"In blocks, {type(self).__name__} takes at most {MAX_STORED} features. "
                "For more, use ldlm or sa-bfgs."
            )
        moments = (
            data.whole.blocks.sum(lambda rows: moments_of(rows).stored())
            if data.whole
            else moments_of(data)
        )
        return scaling, Quadratic.of(moments, self._coupling(moments))

    def _choose_penalty(
        self, data: TrainingSet, scaling: Scaling, whole: Quadratic
    ) -> Trial[SplitPenalty]:
        paths = self._penalty_paths(whole.cross)
        if len(paths[0]) == 1 or not (held_out := HeldOut(data)).possible:
            return Trial(paths[0][0], np.empty((0, data.n_labels)))
        floor = floor_for(data.mean)
        folds = []
        for train, test in held_out.splits:
            weights = data.weights[train]
            moments = Moments.of(
                data.X[train], data.D[train], weights, scaling, center=self.fit_intercept
            )
            solver = SparseLeastSquares(Quadratic.of(moments, whole.coupling), many_penalties=True)
            # Losses are sums, so a fold gets its share of the penalty. But where many more rows
            # will follow, noise falls only with their root, and so must the penalty's effect.
            share = weights.sum() / data.weights.sum() * data.share_of_whole**0.5
            folds.append((solver, moments.feature_center, share, data.X[test]))

        def trial(penalty: SplitPenalty) -> Trial[SplitPenalty]:
            outputs = []
            for solver, center, share, X in folds:
                found = solver.solve(
                    penalty.scaled(share), tol=_TUNING_TOL, max_iter=_TUNING_ITERATIONS
                )
                coef, bias = scaling.to_user_units(
                    found.x, solver.quadratic.bias - center @ found.x
                )
                outputs.append(X @ coef.T + bias)
            return Trial(penalty, clip(np.asfortranarray(np.concatenate(outputs)), floor))

        return held_out.best(metrics.kl.loss, *(map(trial, path) for path in paths))

    def _store(
        self, data: TrainingSet, scaling: Scaling, found: SparseSolution, bias: Array
    ) -> None:
        self._record(found)
        self.objective_history_ = np.array(found.history)
        self.coef_, self.intercept_ = scaling.to_user_units(found.x, bias)
        self.floor_ = floor_for(data.mean)

    def _distribution(self, X: Matrix) -> Array:
        return clip(self._scores(X), self.floor_)
