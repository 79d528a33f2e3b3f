"""Linear scores with a ridge penalty that tunes itself. A method supplies only its loss."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.base import clone

from ldlkit import metrics
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base.calibration import Calibration
from ldlkit.estimators.base.learner import Learner, TopLabelLearner
from ldlkit.estimators.tuning import HeldOut
from ldlkit.optim.features.design import Design
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.blocked_ridge import BlockedRidge
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.training.rows import TrainingSet, Whole
from ldlkit.training.scaling import Scaling

_CONSTANT_MODEL = 1e9
_TUNING_ITERATIONS = 300


@dataclass(frozen=True)
class LinearFit:
    design: Design
    parameters: Array
    alpha: float
    is_constant: bool = False
    held_out: HeldOut | None = None
    held_out_scores: Array | None = None


class LinearScores(Learner):
    """Scores X coef_' + intercept_, in the user's units."""

    coef_: Array
    intercept_: Array
    standardize: bool
    fit_intercept: bool

    def _scaling(self) -> Scaling:
        return self.spread_.scaling(center=self.fit_intercept, scale=self.standardize)

    def _scores(self, X: Matrix) -> Array:
        return X @ self.coef_.T + self.intercept_


class RidgePath(LinearScores):
    """Minimises a loss of the scores plus alpha/2 ||W||^2.

    ``alpha="auto"`` follows a warm-started path down from the constant model, on held-out rows.
    """

    alpha: float | str
    tol: float
    max_iter: int

    def _solve(
        self, problem: RidgePenalised, data: TrainingSet, start: Array, tol: float, max_iter: int
    ) -> Solution:
        raise NotImplementedError

    def _held_out_loss(self, D: Array, scores: Array) -> Array:
        """Each row's loss, by which alpha is chosen."""
        raise NotImplementedError

    def _stiffness(self, data: TrainingSet) -> float:
        """Roughly the curvature of one row's loss in one score, which sets the scale of alpha."""
        return 1 / data.n_labels

    def _fit(self, data: TrainingSet) -> None:
        self._fit_linear(data)

    def _fit_linear(self, data: TrainingSet) -> LinearFit:
        start = self._choose_alpha(data)
        problem = self._problem(start.design, data, start.alpha * data.share_of_whole)
        solution = self._solve_final(problem, data, start.parameters)
        if data.whole:
            solution = self._solve_whole(
                self._blocked(problem, data.whole, start.alpha, data.share_of_whole), solution.x
            )
        self._record(solution)
        self.alpha_ = start.alpha
        self.coef_, self.intercept_ = start.design.to_user_units(solution.x)
        return replace(start, parameters=solution.x)

    def _solve_final(self, problem: RidgePenalised, data: TrainingSet, start: Array) -> Solution:
        """The fit on all rows, which may take more care than those that chose alpha."""
        return self._solve(problem, data, start, self.tol, self.max_iter)

    def _solve_whole(self, problem: BlockedRidge, start: Array) -> Solution:
        """Go on from the solution for the sample to the one for all rows."""
        return problem.solve_blocks(start, tol=self.tol, max_iter=self.max_iter, width=None)

    def _blocked(
        self, sampled: RidgePenalised, whole: Whole, alpha: float, share: float
    ) -> BlockedRidge:
        design, blank = sampled.design, clone(self)
        build = partial(
            Design.build,
            scaling=design.scaling,
            fit_intercept=self.fit_intercept,
            rotate=False,
            tol=self.tol,
        )
        blocks = whole.blocks.map(
            lambda rows: (build(rows.X, rows.weights), rows.labels_only())
        ).stored()
        blocks = blocks.map(lambda block: (block[0], blank._loss(block[1])))
        stiffness = sampled.stiffness / share
        return BlockedRidge(design, alpha, stiffness, blocks if blocks.on_disk else blocks.stored())

    def _given_alpha(self) -> float | None:
        return None if isinstance(self.alpha, str) else float(self.alpha)

    def _problem(self, design: Design, data: TrainingSet, alpha: float) -> RidgePenalised:
        return RidgePenalised(design, alpha, data.weights.sum() * self._stiffness(data))

    def _design(self, data: TrainingSet) -> Design:
        # Few rows under a weak, given penalty can be fitted so closely that rounding would show.
        may_interpolate = self._given_alpha() is not None and len(data) < 3 * data.X.shape[1]
        tol = 0 if may_interpolate else self.tol
        return Design.build(
            data.X,
            data.weights,
            self._scaling(),
            fit_intercept=self.fit_intercept,
            tol=tol,
            is_sample=data.whole is not None,
        )

    def _n_scores(self, data: TrainingSet) -> int:
        return data.n_labels

    def _held_out(self, data: TrainingSet) -> HeldOut:
        return HeldOut(data)

    def _choose_alpha(self, data: TrainingSet) -> LinearFit:
        design = self._design(data)
        zeros = design.zeros(self._n_scores(data))
        if (given := self._given_alpha()) is not None:
            return LinearFit(design, zeros, given)

        variance = design.variances.sum() / data.X.shape[1] or 1.0
        unit = data.weights.sum() * self._stiffness(data) * variance
        strongest = 1.5 + max(np.ceil(np.log10(data.X.shape[1] / len(data)) * 2) / 2, 0)
        alphas = unit * np.append(_CONSTANT_MODEL, 10 ** np.arange(strongest, -4.1, -0.5))
        held_out = self._held_out(data)
        if not held_out.possible:
            return LinearFit(design, zeros, alphas[0], is_constant=True)

        def path(train: Array, test: Array) -> Iterator[Array]:
            rows, seen, unseen = (
                data.labels_only().take(train),
                design.take(train),
                design.take(test),
            )
            parameters = zeros
            for alpha in alphas:
                problem = self._problem(seen, rows, alpha)
                parameters = self._solve(
                    problem, rows, parameters, 5 * self.tol, _TUNING_ITERATIONS
                ).x
                yield unseen.scores(parameters)

        best = held_out.best(self._held_out_loss, held_out.walk(alphas, path))
        alpha, is_constant = float(best.setting), best.setting == alphas[0]
        if is_constant and data.whole:  # all rows may show what the sample could not
            return LinearFit(design, zeros, float(alphas[1]))
        return LinearFit(design, zeros, alpha, is_constant, held_out, best.outputs)


class TopLabelRidgePath(RidgePath, TopLabelLearner):
    """A linear classifier: tuned for 0/1 loss, with calibrated shares."""

    def _fit(self, data: TrainingSet) -> None:
        fit = self._fit_linear(data)
        self._calibrate(data, fit, fit.design.scores(fit.parameters))

    def _calibrate(self, data: TrainingSet, fit: LinearFit, scores: Array) -> None:
        if fit.is_constant and self.fit_intercept:
            self.calibration_ = Calibration.constant(data.mean)
        elif fit.held_out and fit.held_out_scores is not None:
            rows = fit.held_out
            self.calibration_ = Calibration.fit(
                fit.held_out_scores, rows.D, rows.weights, data.mean
            )
        else:
            self.calibration_ = Calibration.fit(scores, data.D, data.weights, data.mean)

    def _held_out_loss(self, D: Array, scores: Array) -> Array:
        return metrics.zero_one_loss.loss(D, scores)

    def _distribution(self, X: Matrix) -> Array:
        return self.calibration_.apply(self._scores(X))
