"""Softmax classifiers whose loss has kinks."""

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base.linear import LinearFit, TopLabelRidgePath
from ldlkit.estimators.tuning import HeldOut, quick_folds
from ldlkit.optim.losses.base import KinkedLoss, through_softmax
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.training.rows import TrainingSet

_WIDTH = 0.05
"""How far kinks are rounded at first, as a part of the mean share."""


class KinkedSoftmax(TopLabelRidgePath):
    """Minimises a loss of softmax(XW + b) plus alpha/2 ||W||^2.

    Tuning leaves the kinks rounded; the final fit sharpens them in stages.
    """

    def _loss_of_shares(self, data: TrainingSet) -> KinkedLoss:
        raise NotImplementedError

    def _fit_linear(self, data: TrainingSet) -> LinearFit:
        fit = super()._fit_linear(data)
        if fit.is_constant and self.fit_intercept:
            # The best constant under this loss need not put the most frequent label on top.
            counts = np.bincount(data.D.argmax(axis=1), data.weights, data.n_labels)
            self.coef_, self.intercept_ = np.zeros_like(self.coef_), counts / counts.sum()
        return fit

    def _loss(self, data: TrainingSet) -> KinkedLoss:
        loss = self._loss_of_shares(data)
        return lambda width: through_softmax(loss(width / data.n_labels))

    def _solve(
        self, problem: RidgePenalised, data: TrainingSet, start: Array, tol: float, max_iter: int
    ) -> Solution:
        loss = self._loss(data)(_WIDTH)
        return problem.solve(loss, start, tol=tol, max_iter=max_iter, patience=3)

    def _solve_final(self, problem: RidgePenalised, data: TrainingSet, start: Array) -> Solution:
        return problem.solve_kinked(
            self._loss(data), start, width=_WIDTH, tol=self.tol, max_iter=self.max_iter
        )

    def _held_out(self, data: TrainingSet) -> HeldOut:
        return quick_folds(data)
