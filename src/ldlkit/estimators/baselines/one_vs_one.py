"""A support vector machine for each pair of labels."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from ldlkit import metrics
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import DistributionLearner, Method, TrainingSet
from ldlkit.estimators.base.linear import LinearFit, TopLabelRidgePath
from ldlkit.estimators.base.pairwise import PlattSigmoids, votes
from ldlkit.estimators.base.support_vector import SupportVectorPath
from ldlkit.estimators.baselines.papers import GENG_2016
from ldlkit.optim.losses.hinges import pairwise_hinge
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.optim.solvers.small_pairs import has_small_pairs, solve_small_pairs
from ldlkit.simplex import one_hot

_MAX_CELLS = 5 * 10**7
_WIDTH = 0.3


class _OneVsOne(SupportVectorPath):
    def __init__(
        self,
        C: float | str = "auto",
        *,
        kernel: str = "linear",
        gamma: float | str = "distance",
        n_landmarks: int = 300,
        standardize: bool = True,
        tol: float = 1e-2,
        max_iter: int = 5000,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.n_landmarks = n_landmarks
        self.standardize = standardize
        self.tol = tol
        self.max_iter = max_iter

    def _masses(self, data: TrainingSet) -> Array:
        """How much each row counts as an example of each label."""
        raise NotImplementedError

    def _n_scores(self, data: TrainingSet) -> int:
        n_pairs = data.n_labels * (data.n_labels - 1) // 2
        # The solver holds a score for each row, and twenty vectors of weights.
        if n_pairs * max(len(data), 20 * data.X.shape[1]) > _MAX_CELLS:
            raise ValueError(
                f"{type(self).__name__} fits a machine for each pair of labels, and {n_pairs:,} "
                "pairs are too many for data of this size. Use sa-bfgs, or ldlm for the top label."
            )
        return n_pairs

    def _solve(
        self, problem: RidgePenalised, data: TrainingSet, start: Array, tol: float, max_iter: int
    ) -> Solution:
        loss = pairwise_hinge(self._masses(data))(_WIDTH)
        return problem.solve(loss, start, tol=tol, max_iter=max_iter, patience=3)

    def _solve_final(self, problem: RidgePenalised, data: TrainingSet, start: Array) -> Solution:
        loss = pairwise_hinge(self._masses(data))
        return problem.solve_kinked(loss, start, width=_WIDTH, tol=self.tol, max_iter=self.max_iter)


class SVM(_OneVsOne, TopLabelRidgePath):
    """The one-vs-one support vector classifier, trained on each row's top label alone.

    For each pair of labels, over the rows that have either on top (s_i = 1 or -1), it minimises::

        1/2 ||w||^2 + C sum_i max(0, 1 - s_i f(x_i))

    Parameters
    ----------
    C : float or "auto"
        "auto" chooses by 0/1 loss on held-out training rows.
    kernel, gamma, n_landmarks, standardize
        As in `SVR`.
    tol : float
        Roughly the share of the objective by which the solver may miss the optimum.
    max_iter : int

    Attributes
    ----------
    coef_ : array (pairs, d) in the units of X, or (pairs, landmarks)
        A positive score is a vote for the first label of the pair.
    intercept_ : array (pairs,)
    kernel_ : Kernel or None
    calibration_, C_, objective_, n_iter_
        `objective_` is the sum of the objectives, divided by C.
    """

    method = Method(
        "svm",
        "Cortes & Vapnik, Support-Vector Networks, Machine Learning 1995",
        "The classic baseline for the top label; it ignores the other shares.",
        "Solves the primal problem by L-BFGS, or by LIBSVM if the classes are many and small. "
        "Breaks tied votes by the scores.",
    )
    search_space = {"kernel": ["linear", "rbf"]}
    paper_settings: ClassVar[dict[str, Any]] = {"C": 1.0, "standardize": False, "tol": 1e-3}

    def _masses(self, data: TrainingSet) -> Array:
        return one_hot(data.D.argmax(axis=1), data.n_labels) * data.weights[:, None]

    def _solve(
        self, problem: RidgePenalised, data: TrainingSet, start: Array, tol: float, max_iter: int
    ) -> Solution:
        if has_small_pairs(problem, data.n_labels):
            return solve_small_pairs(problem, self._masses(data), tol=tol)
        return super()._solve(problem, data, start, tol, max_iter)

    def _solve_final(self, problem: RidgePenalised, data: TrainingSet, start: Array) -> Solution:
        if has_small_pairs(problem, data.n_labels):
            return solve_small_pairs(problem, self._masses(data), tol=self.tol)
        return super()._solve_final(problem, data, start)

    def _stiffness(self, data: TrainingSet) -> float:
        return 2 / data.n_labels

    def _held_out_loss(self, D: Array, scores: Array) -> Array:
        return super()._held_out_loss(D, votes(scores))

    def _calibrate(self, data: TrainingSet, fit: LinearFit, scores: Array) -> None:
        if fit.held_out_scores is not None:
            fit = replace(fit, held_out_scores=votes(fit.held_out_scores))
        super()._calibrate(data, fit, votes(scores))

    def _scores(self, X: Matrix) -> Array:
        return votes(super()._scores(X))


class PTSVM(_OneVsOne, DistributionLearner):
    """One-vs-one machines for which row i is an example of label j with the weight m D_ij.

    For each pair of labels j and k it minimises::

        1/2 ||w||^2 + C m sum_i (D_ij max(0, 1 - f(x_i)) + D_ik max(0, 1 + f(x_i)))

    Platt's sigmoids and pairwise coupling then turn the scores into a distribution.

    Parameters
    ----------
    C : float or "auto"
        "auto" chooses by KL on held-out training rows, which also set the sigmoids' slopes.
    kernel, gamma, n_landmarks, standardize, tol, max_iter
        As in `SVM`.

    Attributes
    ----------
    coef_, intercept_, kernel_, C_, n_iter_
        As in `SVM`.
    sigmoids_ : PlattSigmoids
    objective_ : float
        The sum of the objectives, less the loss that no scores could avoid, divided by C.
    """

    method = Method(
        "pt-svm",
        GENG_2016,
        "To compare with published results; the hinge sees only which of two shares is larger.",
        "Weights the pairs by their expected counts and does not resample. The kernel is linear "
        "by default, and the RBF kernel uses landmarks. With a fixed C the sigmoids are fitted on "
        "the training scores.",
    )
    search_space = SVM.search_space
    paper_settings: ClassVar[dict[str, Any]] = {
        "C": 1.0,
        "kernel": "rbf",
        "gamma": "features",
        "standardize": False,
    }

    def _fit(self, data: TrainingSet) -> None:
        fit = self._fit_linear(data)
        masses, slopes = self._masses(data), None
        if fit.held_out and fit.held_out_scores is not None and not fit.is_constant:
            # Only the slopes carry over: a hinge's intercept jumps from one sample to the next.
            slopes = PlattSigmoids.fit(fit.held_out_scores, masses[fit.held_out.rows]).slopes
        self.sigmoids_ = PlattSigmoids.fit(fit.design.scores(fit.parameters), masses, slopes)

    def _masses(self, data: TrainingSet) -> Array:
        return data.D * (data.n_labels * data.weights[:, None])

    def _stiffness(self, data: TrainingSet) -> float:
        """The typical gap between two labels' masses, which is all that pulls on a score."""
        gaps = np.abs(data.D - data.mean).sum(axis=1)
        return float(np.average(gaps, weights=data.weights)) + 1e-6

    def _held_out_loss(self, D: Array, scores: Array) -> Array:
        return metrics.kl.loss(D, PlattSigmoids.fit(scores, D).apply(scores))

    def _distribution(self, X: Matrix) -> Array:
        return self.sigmoids_.apply(self._scores(X))
