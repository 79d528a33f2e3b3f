"""LDLM's parts for the linear engine, and the paper's Algorithm 1 in the place of its solver."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import PENALTY, Number, TrainingSet
from ldlkit.estimators.kernel.features import KERNEL_RULES, folds_for, tuned_kernel
from ldlkit.estimators.linear.engine import (
    DataLoss,
    LinearEngine,
    LinearModel,
    Link,
    Ridge,
    Settings,
    Softmax,
    Solver,
    Task,
)
from ldlkit.estimators.margin import theory
from ldlkit.estimators.margin.links import TopLabel
from ldlkit.optim.losses.margin import MarginLoss, ramp_strengths
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.sgd import Descent
from ldlkit.training.scaling import RunningSpread

MARGIN_RULES = KERNEL_RULES | {
    "margin_weight": PENALTY,
    "adaptive_weight": PENALTY,
    "rho": Number(positive=True, below=1),
}


def margin_engine(model: Any, data: TrainingSet) -> LinearEngine:
    rho, margin, strengths = model.rho, model.margin_weight, strengths_of(model)
    if model.link == "identity":
        stiffness = 1 / (1 - rho) + margin / rho**2
    else:
        stiffness = (1 + margin) / data.n_labels
    kernel = tuned_kernel(model, data)
    solver = Solver(_in_stages, _in_stages, partial(Task.solve_in_stages, width=0.01))
    return LinearEngine(
        Settings.of(model),
        Ridge(model.alpha, solver, partial(folds_for, kernel)),
        TopLabel(output_link(model)),
        DataLoss(
            lambda rows: MarginLoss.of(rows.D, rows.weights, rho, strengths), lambda _: stiffness
        ),
        kernel=kernel,
    )


def strengths_of(model: Any) -> tuple[float, float, float]:
    """What multiplies each of the three losses."""
    rho, margin, adaptive = model.rho, model.margin_weight, model.adaptive_weight
    if model.link == "identity":
        return ramp_strengths(rho, 1, margin, adaptive)
    return 1, margin, adaptive


def output_link(model: Any) -> Link:
    return Softmax() if model.link == "softmax" else Link()


def _in_stages(task: Task) -> Solution:
    return task.solve_in_stages(width=0.05 if task.start.any() else 0.1)


def support_rows(model: Any, data: TrainingSet) -> Array:
    """Where the fitted model's support vectors stand in the user's input."""
    outputs = output_link(model).shares(np.asfortranarray(model._scores(data.X)))
    has_margin = model.margin_weight > 0
    return data.input_rows(
        theory.support_vectors(data.D, outputs, model.rho, has_margin=has_margin)
    )


@dataclass(frozen=True)
class SubgradientDescent:
    """Algorithm 1, on all rows or on a stream. `spread` is that of all rows so far."""

    engine: LinearEngine
    alpha: float
    learning_rate: float | str
    spread: RunningSpread

    def run(
        self, state: Descent, data: TrainingSet, batches: Iterable[Array | slice]
    ) -> LinearModel:
        """Advance the state by a step for each batch. The model is not yet calibrated."""
        settings, link = self.engine.settings, self.engine.link
        scaling, loss = settings.scaling(self.spread), self.engine.loss.of_scores
        rate = None if self.learning_rate == "auto" else float(self.learning_rate)
        for rows in batches:
            batch = TrainingSet(data.X[rows], data.target.take(rows))
            alpha = self.alpha * batch.weights.sum() / self.spread.total_weight
            scaled = scaling.apply(batch.X)
            state.step(scaled, loss(batch, link, ())(0), alpha, rate, settings.fit_intercept)
        weights, bias = state.averaged[:-1], state.averaged[-1]
        if not np.isfinite(weights).all():
            raise ValueError(f"SGD diverged at learning_rate={rate}. Lower it, or use 'auto'.")
        coef, intercept = scaling.to_user_units(weights, bias)
        value, _ = loss(data, link, ())(0)(data.X @ coef.T + intercept)
        value += self.alpha / 2 * float(np.vdot(weights, weights))
        return LinearModel(coef, intercept, link, None, {"alpha": self.alpha}, state.n_steps, value)
