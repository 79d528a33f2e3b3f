"""What one block of features, such as a text's words, adds to the labels' scores."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import repeat
from typing import NamedTuple, Self

import numpy as np

from ldlkit._support.parallel import in_parallel
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.auto.softmax import BlendedSoftmax
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine import Ridge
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


@dataclass(frozen=True)
class Known:
    """All rows' scores by a linear model of the other features, beyond which a block must help."""

    splits: list[Split]
    by_fold: list[Array]
    """Each fold needs its own: one that had seen a test row would pass its shares on."""
    by_all: Array

    @classmethod
    def of(cls, data: TrainingSet, splits: list[Split]) -> Self:
        tuned = (engine := BlendedSoftmax()._engine(data)).fit(data)
        fixed = replace(engine, penalty=Ridge(tuned.chosen["alpha"]))
        models = [*(fixed.fit(data.take(train)) for train, _ in splits), tuned]
        shares = (data.roles.offered(model.shares(data.X), data.X) for model in models)
        *by_fold, by_all = (np.log(np.maximum(P, 1e-12)) for P in shares)
        return cls(splits, by_fold, by_all)

    def held_out(self, by_fold: Iterable[Array]) -> Array:
        """From all rows' scores by each fold, those by the fold that did not see them."""
        tested = [scores[test] for scores, (_, test) in zip(by_fold, self.splits, strict=True)]
        joined = np.zeros((len(self.by_all), tested[0].shape[1]))
        joined[np.concatenate([test for _, test in self.splits])] = np.vstack(tested)
        return joined


def linear_scores(
    data: TrainingSet, span: Span, known: Known, units: Array
) -> tuple[LinearScorer, list[Array]] | None:
    """Ridge-penalised softmax models that start from the `known` scores; None if they add nothing.

    The scorer has learned from all rows. Beside it come their scores by folds that did not see
    them: a set for the best penalty and for each neighbour, since one contrast of the labels may
    need a stronger penalty than another.
    """
    problem = _Problem.of(data, span, known)
    loss = problem.loss(problem.weights, known.held_out(known.by_fold))
    first, slopes = loss(np.zeros((len(data), len(problem.axes))))
    steps: list[_Step] = []
    for step in problem.path(loss):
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
    known: Known
    axes: Array
    """From scores to labels. With many words and many labels, the scores are fewer."""

    @classmethod
    def of(cls, data: TrainingSet, span: Span, known: Known) -> Self:
        X, weights = best_storage(data.X[:, slice(*span)]), data.weights / data.weights.mean()
        spread = RunningSpread.of(X, weights, blocks=((0, X.shape[1]),))
        axes = np.eye(data.n_labels)
        if (n_scores := max(_MOST_WEIGHTS // X.shape[1], 8)) < data.n_labels:
            slopes = kl_of_scores(data.D, weights)(known.by_all)[1]
            axes = np.linalg.eigh(slopes.T @ slopes)[1].T[-n_scores:]
        return cls(Design.build(X, weights, spread.scaling()), data.D, weights, known, axes)

    def loss(self, weights: Array, known: Array) -> Loss:
        of_labels = kl_of_scores(self.D, weights)

        def of_scores(scores: Array) -> tuple[float, Array]:
            value, slopes = of_labels(scores @ self.axes + known)
            return value, slopes @ self.axes.T

        return of_scores

    def path(self, held_out_loss: Loss) -> Iterator[_Step]:
        # A fold gives its test rows no weight, as a copy of the others would take much memory.
        seen = [
            np.bincount(train, self.weights[train], len(self.D)) for train, _ in self.known.splits
        ]
        folds = [self.design.zeros(len(self.axes))] * len(seen)
        for alpha in _ALPHAS:
            tasks = zip(repeat(alpha), seen, self.known.by_fold, folds)
            folds = in_parallel(lambda task: self._solve(*task), tasks)
            scores = self.known.held_out(self.design.scores(each) - each[-1] for each in folds)
            yield _Step(alpha, held_out_loss(scores)[0], scores, np.mean(folds, axis=0))

    def on_all_rows(self, step: _Step) -> Array:
        return self._solve(step.alpha, self.weights, self.known.by_all, step.parameters)

    def _solve(self, alpha: float, weights: Array, known: Array, start: Array) -> Array:
        problem = RidgePenalised(self.design, alpha, weights.sum() / self.D.shape[1])
        loss = self.loss(weights, known)
        return problem.solve(loss, start, tol=5e-4, max_iter=_ITERATIONS, patience=2).x
