"""What one block of features, such as a text's words, adds to the labels' scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from ldlkit._support.parallel import in_parallel
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import TrainingSet
from ldlkit.optim.features.design import Design
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import kl_of_scores
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.training.roles import Span
from ldlkit.training.scaling import RunningSpread, best_storage
from ldlkit.training.splits import Split

_ALPHAS = np.geomspace(10, 1e-3, 9)
"""For a block of variance 1, and rows of weight 1."""
_CLEAR = 2.5
"""Standard errors, by which the held-out scores must point the right way."""
_WORTH_A_STEP = 0.03
"""Of the gain so far. Weaker penalties take ever longer."""
_ITERATIONS = 30
_MOST_WEIGHTS = 1_000_000
_FEW_SCORES = 32


@storable("linear-scorer", span="span", coefficients="coef", intercept="intercept")
@dataclass(frozen=True)
class LinearScorer:
    span: Span
    coef: Array
    intercept: Array

    def scores(self, X: Matrix) -> Array:
        return X[:, slice(*self.span)] @ self.coef.astype(float) + self.intercept


def linear_scores(
    data: TrainingSet, span: Span, known: Array, splits: list[Split], units: Array
) -> tuple[LinearScorer, list[Array]] | None:
    """Ridge-penalised softmax models that start from the `known` scores; None if they add nothing.

    The scorer has learned from all rows. Beside it come their scores by folds that did not see
    them: a set for the best penalty and for each neighbour, since one contrast of the labels may
    need a stronger penalty than another.
    """
    problem = _Problem.of(data, span, known)
    scoreless = np.zeros((len(known), len(problem.axes)))
    first, slopes = problem.loss(problem.weights)(scoreless)
    steps: list[_Step] = []
    for step in problem.path(splits):
        steps = [*steps[-2:], step]
        if len(steps) > 1 and steps[-2].loss - step.loss <= _WORTH_A_STEP * abs(first - step.loss):
            break
    best = min(steps, key=lambda step: step.loss)
    gains = np.bincount(units, -np.vecdot(slopes, best.scores))
    if gains.sum() <= _CLEAR * np.linalg.norm(gains):
        return None
    kept = steps if len(problem.axes) <= _FEW_SCORES else [best]
    parameters = np.hstack(in_parallel(problem.on_all_rows, kept))
    parameters[-1] = 0
    coef, intercept = problem.design.to_user_units(parameters)
    scorer = LinearScorer(span, np.ascontiguousarray(coef.T, np.float16), intercept)
    return scorer, [step.scores for step in kept]


class _Step(NamedTuple):
    alpha: float
    loss: float
    scores: Array
    """Held out, and without the folds' intercepts, which would tell of the rows that they lack."""
    parameters: Array
    """The mean of the folds'."""


@dataclass(frozen=True)
class _Problem:
    design: Design
    D: Array
    weights: Array
    known: Array
    axes: Array
    """From scores to labels. With many words and many labels, the scores are fewer."""

    @classmethod
    def of(cls, data: TrainingSet, span: Span, known: Array) -> Self:
        X, weights = best_storage(data.X[:, slice(*span)]), data.weights / data.weights.mean()
        spread = RunningSpread.of(X, weights, blocks=((0, X.shape[1]),))
        axes = np.eye(data.n_labels)
        if (n_scores := max(_MOST_WEIGHTS // X.shape[1], 8)) < data.n_labels:
            slopes = kl_of_scores(data.D, weights)(known)[1]
            axes = np.linalg.eigh(slopes.T @ slopes)[1].T[-n_scores:]
        return cls(Design.build(X, weights, spread.scaling()), data.D, weights, known, axes)

    def loss(self, weights: Array) -> Loss:
        of_labels = kl_of_scores(self.D, weights)

        def of_scores(scores: Array) -> tuple[float, Array]:
            value, slopes = of_labels(scores @ self.axes + self.known)
            return value, slopes @ self.axes.T

        return of_scores

    def path(self, splits: list[Split]) -> Iterator[_Step]:
        # A fold gives its test rows no weight, as a copy of the others would take much memory.
        seen = [np.bincount(train, self.weights[train], len(self.D)) for train, _ in splits]
        folds = [self.design.zeros(len(self.axes))] * len(splits)
        for alpha in _ALPHAS:
            tasks = [partial(self._solve, alpha, *fold) for fold in zip(seen, folds, strict=True)]
            folds = in_parallel(lambda task: task(), tasks)
            scores = np.zeros((len(self.D), len(self.axes)))
            for (_, test), parameters in zip(splits, folds, strict=True):
                scores[test] = self.design.scores(parameters)[test] - parameters[-1]
            yield _Step(alpha, self.loss(self.weights)(scores)[0], scores, np.mean(folds, axis=0))

    def on_all_rows(self, step: _Step) -> Array:
        return self._solve(step.alpha, self.weights, step.parameters)

    def _solve(self, alpha: float, weights: Array, start: Array) -> Array:
        problem = RidgePenalised(self.design, alpha, weights.sum() / self.D.shape[1])
        return problem.solve(self.loss(weights), start, tol=5e-4, max_iter=_ITERATIONS, patience=2).x
