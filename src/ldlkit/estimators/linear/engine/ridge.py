"""The ridge penalty, tuned along a warm-started path down from the constant model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine.engine import LinearEngine
from ldlkit.estimators.linear.engine.losses import Term
from ldlkit.estimators.linear.engine.model import LinearFit, LinearModel, Tuning
from ldlkit.estimators.linear.engine.solvers import Solver, Task
from ldlkit.estimators.tuning.held_out import HeldOut, Trial, quick_folds
from ldlkit.optim.features.choices import ChoiceDesign
from ldlkit.optim.features.design import Design
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.blocked_ridge import BlockedRidge
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised
from ldlkit.training.rows import Whole

_CONSTANT_MODEL = 1e9
_TUNING_ITERATIONS = 300


@dataclass(frozen=True)
class Ridge:
    """alpha/2 ||W||^2."""

    alpha: float | str = "auto"
    solver: Solver = field(default_factory=Solver)
    folds: Callable[[TrainingSet], HeldOut] = field(default=partial(quick_folds, enough=8000))
    rotate: bool = True
    """Whether to solve on the principal axes of X, which changes the steps but not the minimum."""
    shows_cost: bool = False
    """Whether the model also shows C = 1 / alpha, as support vector machines do."""
    keeps_history: bool = False

    def minimise(self, engine: LinearEngine, data: TrainingSet) -> LinearFit:
        path = RidgePath(engine, data)
        weights, tuning = path.tune()
        model = path.model(weights, path.solve(weights))
        return LinearFit(model, tuning, engine.settings.fit_intercept)


@dataclass(frozen=True)
class Weights:
    """How much the penalty and each term count."""

    alpha: float
    terms: Sequence[Term]


class RidgePath:
    """The steps of one fit under a `Ridge`, for a method that puts its own between them."""

    def __init__(self, engine: LinearEngine, data: TrainingSet) -> None:
        assert isinstance(engine.penalty, Ridge)
        self.engine, self.ridge, self.data = engine, engine.penalty, data
        self._shaped = _shaper(engine, data)
        self.design = self._shaped(self._design(), data)
        self.zeros = self.design.zeros(engine.link.n_scores(data))

    def start(self, rows: TrainingSet) -> Array:
        return np.vstack([self.zeros[:-1], self.engine.link.start(rows)])

    def tune(self) -> tuple[Weights, Tuning]:
        """Alpha first, and then one term's weight after another."""
        terms, given = list(self.engine.terms), self.ridge.alpha
        open_terms = [place for place, term in enumerate(terms) if term.weight == "auto"]
        if not isinstance(given, str) and not open_terms:
            return Weights(float(given), terms), Tuning()
        held_out = self.ridge.folds(self.data)
        if isinstance(given, str):
            alpha, tuning = self._tune_alpha(held_out)
        else:
            alpha, tuning = float(given), Tuning()
        for place in open_terms:
            terms[place] = replace(terms[place], weight=0.0)
            if held_out.possible and not tuning.is_constant:
                best = self._tune_term(held_out, Weights(alpha, terms), place)
                terms, tuning = list(best.setting.terms), Tuning(False, held_out, best.outputs)
        return Weights(alpha, terms), tuning

    def solve(self, weights: Weights) -> Solution:
        """The minimum on all rows, in the coordinates of `design`."""
        data, solver, task = self.data, self.ridge.solver, self.task(weights)
        solution = solver.final(task)
        if data.whole:
            stiffness = task.problem.stiffness / data.share_of_whole
            blocked = self._blocked(data.whole, weights, stiffness)
            task = replace(task, problem=blocked, loss=blocked.loss, start=solution.x)
            solution = solver.in_blocks(task)
        return solution

    def task(self, weights: Weights) -> Task:
        """On all rows in memory."""
        data, settings = self.data, self.engine.settings
        problem = self.problem(weights.alpha * data.share_of_whole)
        loss = self.engine.loss.of_scores(data, self.engine.link, weights.terms)
        return Task(problem, loss, data, self.start(data), settings.tol, settings.max_iter)

    def tuning_task(self, weights: Weights, train: Array) -> Task:
        """On the training rows of a fold, and less exact."""
        engine, rows = self.engine, self.data.labels_only().take(train)
        problem = RidgePenalised(self.design.take(train), weights.alpha, self._stiffness(rows))
        loss = engine.loss.of_scores(rows, engine.link, weights.terms)
        tol = 5 * engine.settings.tol
        return Task(problem, loss, rows, self.start(rows), tol, _TUNING_ITERATIONS)

    def model(self, weights: Weights, solution: Solution) -> LinearModel:
        solution.warn_unless_converged(self.engine.settings.name)
        chosen = {term.name: float(term.weight) for term in weights.terms if term.name}
        chosen |= {"alpha": weights.alpha}
        model = LinearModel(
            *self.design.to_user_units(solution.x),
            self.engine.link,
            self.engine.kernel,
            chosen | {"C": 1 / weights.alpha} if self.ridge.shows_cost else chosen,
            max(solution.n_iter, 1),
            float(solution.value),
            np.array(solution.history) if self.ridge.keeps_history else None,
        )
        if not isinstance(self.design, ChoiceDesign):
            return model
        shared = self.design.shared_effects(solution.x)
        return replace(model, choices=self.engine.choices, shared_coef=shared)

    def problem(self, alpha: float) -> RidgePenalised:
        return RidgePenalised(self.design, alpha, self._stiffness(self.data))

    def _stiffness(self, rows: TrainingSet) -> float:
        return rows.weights.sum() * self.engine.loss.stiffness(rows)

    def _design(self) -> Design:
        data, settings = self.data, self.engine.settings
        if self.engine.kernel:
            return self.engine.kernel.design(data.X, data.weights, tol=settings.tol)
        # Few rows under a weak, given penalty can be fitted so closely that rounding would show.
        may_interpolate = self.ridge.alpha != "auto" and len(data) < 3 * data.X.shape[1]
        return Design.build(
            data.X,
            data.weights,
            settings.scaling(data.spread),
            fit_intercept=settings.fit_intercept,
            rotate=self.ridge.rotate,
            tol=0 if may_interpolate else settings.tol,
            is_sample=data.whole is not None,
        )

    def _tune_alpha(self, held_out: HeldOut) -> tuple[float, Tuning]:
        n_rows, n_features = self.data.X.shape
        unit = self._stiffness(self.data) * (self.design.total_variance / n_features or 1.0)
        strongest = 1.5 + max(np.ceil(np.log10(n_features / n_rows) * 2) / 2, 0)
        alphas = (
            unit * np.append(_CONSTANT_MODEL, 10 ** np.arange(strongest, -4.1, -0.5))
        ).tolist()
        if not held_out.possible:
            return alphas[0], Tuning(is_constant=True)
        steering = [term for term in self.engine.terms if term.steers_alpha]
        best = self._best(held_out, [Weights(alpha, steering) for alpha in alphas])
        is_constant = best.setting.alpha == alphas[0]
        if is_constant and self.data.whole:  # all rows may show what the sample could not
            return alphas[1], Tuning()
        return best.setting.alpha, Tuning(is_constant, held_out, best.outputs)

    def _tune_term(self, held_out: HeldOut, weights: Weights, place: int) -> Trial[Weights]:
        def with_weight(weight: float) -> Weights:
            terms = list(weights.terms)
            terms[place] = replace(terms[place], weight=weight)
            return Weights(weights.alpha, terms)

        return self._best(held_out, [weights, *map(with_weight, weights.terms[place].candidates)])

    def _best(self, held_out: HeldOut, candidates: list[Weights]) -> Trial[Weights]:
        """The first candidate, unless another clearly beats it. Each fit starts from the last."""
        engine = self.engine

        def path(train: Array, test: Array) -> Iterator[Array]:
            task, unseen = self.tuning_task(candidates[0], train), self.design.take(test)
            rows, seen, parameters = task.data, task.problem.design, task.start
            for weights in candidates:
                problem = RidgePenalised(seen, weights.alpha, self._stiffness(rows))
                loss = engine.loss.of_scores(rows, engine.link, weights.terms)
                task = replace(task, problem=problem, loss=loss, start=parameters)
                parameters = self.ridge.solver.tuning(task).x
                yield unseen.scores(parameters)

        return engine.link.choose(held_out, held_out.walk(candidates, path))

    def _blocked(self, whole: Whole, weights: Weights, stiffness: float) -> BlockedRidge:
        engine, shaped = self.engine, self._shaped
        build = partial(
            Design.build,
            scaling=self.design.scaling,
            fit_intercept=engine.settings.fit_intercept,
            rotate=False,
            tol=engine.settings.tol,
        )
        loss = partial(engine.loss.of_scores, link=engine.link, terms=weights.terms)
        blocks = whole.blocks.map(
            lambda rows: (shaped(build(rows.X, rows.weights), rows), rows.labels_only())
        )
        blocks = blocks.stored().map(lambda block: (block[0], loss(block[1])))
        blocks = blocks if blocks.on_disk else blocks.stored()
        return BlockedRidge(self.design, weights.alpha, stiffness, blocks)


def _shaper(engine: LinearEngine, data: TrainingSet) -> Callable[[Design, TrainingSet], Design]:
    """What turns the design of some rows' features into the one that the engine's parts need."""
    if engine.choices:
        return engine.choices.designer(data)
    return lambda plain, rows: replace(plain, n_sloped=engine.link.n_sloped)
