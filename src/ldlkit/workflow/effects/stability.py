"""How far effects would move on other rows, as copies of the model that left out a fold show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.workflow.effects.averaging import Averager
from ldlkit.workflow.effects.record import Effects, Step
from ldlkit.workflow.effects.sample import Sample
from ldlkit.workflow.effects.subjects import subjects_of
from ldlkit.workflow.effects.view import ModelView

FEWEST_COPIES, _MOST_COPIES = 3, 10
_MOST_COLUMNS = 20
_PREDICTIONS = 10_000


@dataclass(frozen=True)
class FoldCopies:
    """Copies of a model, each fitted to all of the data but a share that was `held_out`."""

    models: Sequence[Any]
    data: Dataset
    held_out: float

    def with_errors(self, effects: Effects) -> Effects:
        """With a jackknife's standard errors for the leading columns, unless there are intervals.

        The copies share most of their rows, so their plain range would look far too steady.
        Copies that were fitted forward in time differ for other reasons, and tell nothing.
        """
        can_tell = len(self.models) >= FEWEST_COPIES and not self.data.is_forward
        if not can_tell or effects.margins is not None or not (steps := effects.steps):
            return effects
        columns = list(dict.fromkeys(step.column for step in steps))[:_MOST_COLUMNS]
        changes = [self._changes(model, steps, columns) for model in self.models[:_MOST_COPIES]]
        errors = np.std(changes, axis=0, ddof=1) * (1 - self.held_out) / np.sqrt(self.held_out)
        return replace(effects, fold_errors=errors)

    def _changes(self, model: Any, steps: list[Step], columns: list[str]) -> Array:
        """A copy may have learned other levels, and its steps may round another way."""
        view = ModelView.of(model)
        averager = Averager(view, sample := Sample.of(view, self.data), _PREDICTIONS)
        subjects = [each for each in subjects_of(view, sample) if each.part.name in columns]
        slopes = {
            step.feature: change / step.amount
            for outcome in averager.run([each for each in averager.probes(subjects) if each.steps])
            for step, change in zip(outcome.probe.steps, outcome.changes, strict=True)
        }
        unknown = np.full(len(view.labels), np.nan)
        return np.array([slopes.get(step.feature, unknown) * step.amount for step in steps])
