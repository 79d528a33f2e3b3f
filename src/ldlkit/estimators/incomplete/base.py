"""A linear model of shares, learned from rows with gaps."""

from dataclasses import replace

import numpy as np

from ldlkit import metrics
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.estimators.base import Choice, DistributionLearner, HeldOut, TrainingSet
from ldlkit.estimators.base.linear import RidgePath
from ldlkit.estimators.tuning import quick_folds
from ldlkit.incomplete import as_incomplete, fill_gaps, observed_mean
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import total
from ldlkit.optim.losses.masked import masked_squared_error, summing_to_one, through_unit_sum
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.multipliers import solve_on_simplex
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.simplex import clip, floor_for
from ldlkit.training import inputs


class IncompleteLearner(RidgePath, DistributionLearner):
    """Minimises a loss of F = XW + b, whose rows sum to one, plus alpha/2 ||W||^2.

    A missing degree is NaN, in the user's D and in the `TrainingSet`.
    """

    task = "distribution, from rows with gaps"
    rules = {"nonnegative": Choice("clip", "exact")}
    takes_gaps = True
    nonnegative: str

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """Minus the mean KL divergence, in which a row's gaps count as one label."""
        P = self._by_rows(self._distribution, X)
        D = as_incomplete(inputs.in_label_order(y, self.label_names_))
        known = fill_gaps(D, P) if D.shape == P.shape else np.nan_to_num(D, nan=1)
        return -metrics.kl(known, P, sample_weight=sample_weight)

    def _error(self, data: TrainingSet) -> Loss:
        """How far F is from the observed degrees."""
        return masked_squared_error(data.D, data.weights)

    def _terms(self, data: TrainingSet) -> list[Loss]:
        """Further losses of F; alpha is tuned without them."""
        return []

    def _encode(self, y: Data) -> tuple[Array, Array]:
        D = as_incomplete(y)
        return D, inputs.label_names(y, D.shape[1])

    def _fit(self, data: TrainingSet) -> None:
        self.floor_ = floor_for(observed_mean(data.D, data.weights))
        self._fit_linear(data)
        self.coef_ = self.coef_ - self.coef_.mean(axis=0)
        (self.intercept_,) = summing_to_one(self.intercept_[None])

    def _solve(
        self, problem: RidgePenalised, data: TrainingSet, start: Array, tol: float, max_iter: int
    ) -> Solution:
        loss = through_unit_sum(self._error(data))
        return problem.solve(loss, start, tol=tol, max_iter=max_iter, patience=1)

    def _solve_final(self, problem: RidgePenalised, data: TrainingSet, start: Array) -> Solution:
        loss = through_unit_sum(total([self._error(data), *self._terms(data)]))
        if self.nonnegative == "clip":
            return problem.solve(loss, start, tol=self.tol, max_iter=self.max_iter)
        return solve_on_simplex(
            problem, loss, data.weights, start, tol=self.tol, max_iter=self.max_iter
        )

    def _stiffness(self, data: TrainingSet) -> float:
        return float(np.average(1 - np.isnan(data.D).mean(axis=1), weights=data.weights)) or 1.0

    def _held_out(self, data: TrainingSet) -> HeldOut:
        held_out = quick_folds(replace(data, D=np.nan_to_num(data.D)), enough=2000)
        held_out.D = np.asfortranarray(data.D[held_out.rows])
        return held_out

    def _held_out_loss(self, D: Array, scores: Array) -> Array:
        P = clip(summing_to_one(scores), self.floor_)
        return metrics.kl.loss(fill_gaps(D, P), P)

    def _distribution(self, X: Matrix) -> Array:
        return clip(self._scores(X), self.floor_)
