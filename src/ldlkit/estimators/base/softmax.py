"""The maximum entropy model, which most of the field extends by a term or two."""

from ldlkit import metrics
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base.learner import DistributionLearner
from ldlkit.estimators.base.linear import RidgePath
from ldlkit.estimators.tuning import HeldOut, quick_folds
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import kl_of_scores
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.simplex import softmax
from ldlkit.training.rows import TrainingSet


def kl_of_softmax(D: Array, scores: Array) -> Array:
    """Each row's KL from D to the softmax of its scores."""
    return metrics.kl.loss(D, softmax(scores))


class SoftmaxLinear(RidgePath, DistributionLearner):
    """P = softmax(XW + b), minimising KL(D, P) + alpha/2 ||W||^2.

    A method overrides `_loss` to replace KL. While alpha is tuned, that is given the rows of a
    fold, without their features. To add to KL, see `ExtendedSoftmax`.
    """

    def _loss(self, data: TrainingSet) -> Loss:
        """The whole loss of the scores."""
        return kl_of_scores(data.D, data.weights)

    def _tuning_loss(self, data: TrainingSet) -> Loss:
        return self._loss(data)

    def _solve(
        self, problem: RidgePenalised, data: TrainingSet, start: Array, tol: float, max_iter: int
    ) -> Solution:
        # Warm starts on a smooth loss are nearly there, and a rough fit ranks alpha as well.
        loss = self._tuning_loss(data)
        return problem.solve(loss, start, tol=tol, max_iter=max_iter, patience=2)

    def _solve_final(self, problem: RidgePenalised, data: TrainingSet, start: Array) -> Solution:
        return problem.solve(self._loss(data), start, tol=self.tol, max_iter=self.max_iter)

    def _held_out(self, data: TrainingSet) -> HeldOut:
        return quick_folds(data, enough=8000)

    def _held_out_loss(self, D: Array, scores: Array) -> Array:
        return kl_of_softmax(D, scores)

    def _distribution(self, X: Matrix) -> Array:
        return softmax(self._scores(X))


class ExtendedSoftmax(SoftmaxLinear):
    """Adds `_terms` to KL. They correct the fit only a little, so alpha is tuned without them."""

    def _terms(self, data: TrainingSet) -> list[Loss]:
        """Further losses of the predicted distributions."""
        raise NotImplementedError

    def _loss(self, data: TrainingSet) -> Loss:
        return kl_of_scores(data.D, data.weights, self._terms(data))

    def _tuning_loss(self, data: TrainingSet) -> Loss:
        return kl_of_scores(data.D, data.weights)
