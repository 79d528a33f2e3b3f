"""Running the probes on as many rows as a fixed amount of work allows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ldlkit._support.arrays import dense
from ldlkit._support.names import counted
from ldlkit._support.types import Array, Matrix
from ldlkit.workflow.effects.probes import Change, Probe, Prober, unchanged
from ldlkit.workflow.effects.record import Curve, Effects
from ldlkit.workflow.effects.sample import Sample
from ldlkit.workflow.effects.subjects import Subject, subjects_of
from ldlkit.workflow.effects.view import ModelView, each_predicted, has_errors, linear_coef

_PREDICTIONS = 30_000
_CELLS = 4_000_000
_IF_LINEAR = 5
_FEWEST_ROWS = 50
_LEVELS_IN_ALL = 300
_MOST_CURVES = 40
_NEGLIGIBLE = 1e-9

_STAND_INS = (
    "The effects are approximate: no rows were at hand, so they are averaged over stand-ins with "
    "each feature's mean and spread. Give the data to get the real ones."
)


def effects_of(view: ModelView, sample: Sample) -> Effects:
    averager = Averager(view, sample)
    probes = averager.probes(subjects_of(view, sample))
    stepping = [probe for probe in probes if probe.steps]
    found = list(averager.run(stepping))
    steps = [step for probe in stepping for step in probe.steps]
    nothing = np.empty((0, len(view.labels)))
    changes = np.vstack([nothing, *(each.changes for each in found)])

    sizes = np.abs(changes).max(axis=1) * [step.reach for step in steps]
    order = np.lexsort([-sizes, [step.form == "offer" for step in steps]])
    order = order[sizes[order] > _NEGLIGIBLE]
    steps, changes, margins = [steps[i] for i in order], changes[order], None
    if averager.has_intervals:
        margins = np.vstack([nothing, *map(averager.margins, found)])[order]

    every = dict.fromkeys(step.column if step.form == "level" else step.feature for step in steps)
    names = list(every)[:_MOST_CURVES]
    drawing = [probe for probe in probes if not probe.steps and probe.name in names]
    drawn = {
        each.probe.name: each for each in [*found, *averager.run(drawing, 0.5)] if each.probe.points
    }
    curves = [drawn[name].curve for name in names if name in drawn]

    if (data := sample.data) is None:
        return Effects(steps, changes, margins, curves, _STAND_INS)
    are_all = all(len(each.rows) == sample.n_all for each in found if each.probe.rows is None)
    basis = (
        f"The effects are {'weighted ' * (data.weights is not None)}averages over "
        f"{'' if are_all else 'samples of '}the {counted(sample.n_all, 'row')}."
    )
    question = getattr(getattr(data.D, "columns", None), "name", None) or ""
    return Effects(steps, changes, margins, curves, basis, data.name, str(question))


@dataclass(frozen=True)
class Outcome:
    """What was predicted for some of the sample's rows, after each change of a probe."""

    probe: Probe
    rows: Array
    weights: Array
    shares: Array

    @cached_property
    def means(self) -> Array:
        return self.weights @ self.shares

    @property
    def changes(self) -> Array:
        return self.probe.contrasts @ self.means

    @property
    def curve(self) -> Curve:
        return Curve(self.probe.name, self.probe.points, self.means[: len(self.probe.points)])


@dataclass(frozen=True)
class Averager:
    view: ModelView
    sample: Sample
    most_predictions: int = _PREDICTIONS

    @cached_property
    def budget(self) -> int:
        """How many rows may be predicted."""
        is_linear = linear_coef(self.view.estimator) is not None or self.has_intervals
        cells = self.sample.X.size / len(self.sample) + len(self.view.labels)
        return int(min(self.most_predictions, _CELLS / cells)) * (_IF_LINEAR if is_linear else 1)

    def probes(self, subjects: list[Subject]) -> list[Probe]:
        n_categories = sum(len(part.levels) > 0 for part in self.view.parts)
        most_levels = max(_LEVELS_IN_ALL // max(n_categories, 3), 10)
        probers = (Prober(self.view, self.sample, subject) for subject in subjects)
        return [probe for prober in probers for probe in prober.probes(most_levels)]

    def run(self, probes: list[Probe], effort: float = 1) -> Iterator[Outcome]:
        chosen = [
            self._rows_for(probe, int(effort * self.budget / len(probes))) for probe in probes
        ]
        variants = (
            self._variant(probe, rows, change)
            for probe, rows in zip(probes, chosen, strict=True)
            for change in probe.changes
            if change is not unchanged
        )
        predicted = each_predicted(self._predict, variants)
        for probe, rows in zip(probes, chosen, strict=True):
            shares = [
                self._as_they_are[rows] if change is unchanged else next(predicted)
                for change in probe.changes
            ]
            weights = self.sample.weights(rows)
            yield Outcome(probe, rows, weights / weights.sum(), np.array(shares))

    def margins(self, outcome: Outcome) -> Array:
        """By the delta method, with the error of averaging only some of the rows added."""
        estimator, probe = self.view.estimator, outcome.probe
        gradients = [
            estimator.mean_gradient(self._variant(probe, outcome.rows, change), outcome.weights)
            for change in probe.changes
        ]
        slopes = np.tensordot(probe.contrasts, gradients, 1)
        variances = ((slopes @ estimator.covariance_) * slopes).sum(axis=-1)
        by_row = np.tensordot(probe.contrasts, outcome.shares, 1) - outcome.changes[:, None]
        left_out = 1 - self.sample.own_weights[outcome.rows] / self.sample.weights(outcome.rows)
        variances += (left_out * outcome.weights**2) @ by_row**2
        return estimator.critical_value_ * np.sqrt(np.maximum(variances, 0))

    @property
    def has_intervals(self) -> bool:
        return self.sample.data is not None and has_errors(self.view.estimator)

    def _predict(self, X: Matrix) -> Array:
        """Stand-ins may meet an additive model's floor far more often than real rows do."""
        return self.view.unfloored(X) if self.sample.data is None else self.view.shares(X)

    @cached_property
    def _as_they_are(self) -> Array:
        return self._predict(self.sample.X)

    def _rows_for(self, probe: Probe, n_predictions: int) -> Array:
        n_changes = len(probe.changes) - (unchanged in probe.changes)
        n_rows = max(n_predictions // n_changes, _FEWEST_ROWS)
        return (np.arange(len(self.sample)) if probe.rows is None else probe.rows)[:n_rows]

    def _variant(self, probe: Probe, rows: Array, change: Change) -> Matrix:
        X = self.sample.X[rows]
        return probe.subject.moved(X, change(dense(X[:, probe.subject.part.positions])))
