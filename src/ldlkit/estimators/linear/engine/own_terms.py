"""sa-bfgs with a method's own terms, which are kept only where held-out rows show their use."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ldlkit import metrics
from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine.engine import LinearEngine, Settings
from ldlkit.estimators.linear.engine.model import LinearModel, Tuning
from ldlkit.estimators.linear.engine.ridge import Ridge, RidgePath, Weights
from ldlkit.estimators.linear.engine.solvers import Task
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.optim.losses.base import Loss
from ldlkit.optim.losses.distribution import kl_of_scores, scaled
from ldlkit.optim.solvers import Solution
from ldlkit.simplex import softmax

Named: TypeAlias = Mapping[str, float]
"""A number for each of some parameters, by name."""

# A gain in another measure may raise KL by this part of itself, or of its lead over the constant
# predictor if that is less.
_SPARE_KL = 0.25


@dataclass(frozen=True)
class OwnTerms:
    """An engine that tunes alpha as `SABFGS` does, and then climbs a ladder of stronger terms.

    Each rung moves alpha too: a term that regularises takes the ridge's place, and one that
    adds to the loss needs more of it. The climb ends at the first rung that is no better.
    """

    settings: Settings
    alpha: float | str
    given: Mapping[str, float | str]
    """The terms' weights, each a number or "auto"."""
    ladder: Mapping[str, Sequence[float]]
    """Rung by rung, the multiples of the tuned "alpha" and of each weight's unit."""
    units: Callable[[Task], Named]
    """Weights that mean the same for any rows, given the task of sa-bfgs on those rows."""
    solve: Callable[[Task, Named], Solution]
    """Minimises the task's objective plus the terms, at these weights."""
    measure: metrics.Measure = metrics.kl
    off: float = 0.0
    """The weight at which a term has no effect."""
    spares_constant: bool = False
    """Whether even given weights are ignored where nothing beats the constant predictor."""

    def fit(self, data: TrainingSet) -> LinearModel:
        path = RidgePath(LinearEngine(self.settings, Ridge(self.alpha)), data)
        plain, tuning = path.tune()
        is_tuned, rung = "auto" in self.given.values(), None
        if is_tuned and not tuning.is_constant:
            rung = self._climb(path, plain, tuning)
        task, weights = self._at(rung, path.task(plain))
        is_spared = self.spares_constant and tuning.is_constant
        solution = task.solve() if is_spared else self._minimum(task, weights)
        model = path.model(Weights(task.problem.alpha, ()), solution)
        reduces_to = "sa-bfgs" if is_tuned and self._are_off(weights) else None
        return replace(model, chosen=model.chosen | dict(weights), reduces_to=reduces_to)

    def _minimum(self, task: Task, weights: Named) -> Solution:
        return task.solve() if self._are_off(weights) else self.solve(task, weights)

    def _are_off(self, weights: Named) -> bool:
        return all(weight == self.off for weight in weights.values())

    def _at(self, rung: int | None, plain: Task) -> tuple[Task, Named]:
        """The task and the weights on a rung, or with no rung, at the foot of the ladder."""
        numbers = {name: float(w) for name, w in self.given.items() if not isinstance(w, str)}
        if rung is None:
            return plain, dict.fromkeys(self.given, self.off) | numbers
        units = self.units(plain)
        weights = {name: float(self.ladder[name][rung] * units[name]) for name in self.given}
        factor = self.ladder["alpha"][rung] if self.alpha == "auto" else 1
        problem = replace(plain.problem, alpha=factor * plain.problem.alpha)
        return replace(plain, problem=problem), weights | numbers

    def _climb(self, path: RidgePath, plain: Weights, tuning: Tuning) -> int | None:
        """The best rung, if it is clearly better than none."""
        held_out = tuning.held_out or path.ridge.folds(path.data)
        if not held_out.possible or not np.ptp(path.data.D, axis=0).any():
            return None
        folds = [
            (path.tuning_task(plain, train), path.design.take(test))
            for train, test in held_out.splits
        ]

        def predictions(rung: int | None) -> Iterator[Array]:
            for number, (start, unseen) in enumerate(folds):
                parameters = self._minimum(*self._at(rung, start)).x
                folds[number] = replace(start, start=parameters), unseen
                yield softmax(unseen.scores(parameters))

        if tuning.scores is not None and self._are_off(self._at(None, folds[0][0])[1]):
            foot = softmax(tuning.scores)
        else:
            foot = np.concatenate(list(predictions(None)))
        kl, constants_kl = _kl(held_out, foot), _kl(held_out, held_out.constant(path.data.mean))
        most_kl = kl + _SPARE_KL * min(kl, abs(constants_kl - kl))

        best, first = None, self.measure.loss(held_out.D, foot)
        least = first
        for rung in range(len(self.ladder["alpha"])):
            ahead = self._race(held_out, predictions(rung), least)
            if ahead is None or _kl(held_out, ahead[0]) > most_kl:
                break
            best, least = rung, ahead[1]
        return best if held_out.is_clearly_lower(least, first) else None

    def _race(
        self, held_out: HeldOut, by_fold: Iterator[Array], rival: Array
    ) -> tuple[Array, Array] | None:
        """All folds' predictions and losses, unless they fall behind the rival's on the way."""
        P, losses, end = np.empty_like(held_out.D), rival.copy(), 0
        for shares in by_fold:
            rows = slice(end, end := end + len(shares))
            P[rows], losses[rows] = shares, self.measure.loss(held_out.D[rows], shares)
            if held_out.lead(losses, rival) <= 0:
                return None
        return P, losses


def solve_with(task: Task, *terms: tuple[float, Loss]) -> Solution:
    """Minimise the task's KL and ridge, plus some weighted losses of the shares."""
    added = [scaled(weight, term) for weight, term in terms if weight]
    loss = kl_of_scores(task.data.D, task.data.weights, added)
    return replace(task, loss=lambda width: loss).solve()


def _kl(held_out: HeldOut, P: Array) -> float:
    return float(np.average(metrics.kl.loss(held_out.D, P), weights=held_out.weights))
