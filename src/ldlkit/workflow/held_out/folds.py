"""The step that every experiment repeats: fit on a split's training rows, predict the others."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.base import is_classifier

from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.estimators import MajorityLabel
from ldlkit.estimators.baselines import LastResult, PreviousResult
from ldlkit.estimators.scoring import final_step, predicted_sets
from ldlkit.relevance import Relevance
from ldlkit.tables.as_trained import known_rows
from ldlkit.training.splits import Split
from ldlkit.workflow.fitting import as_estimator, name_of
from ldlkit.workflow.held_out.adapting import fit_and_predict
from ldlkit.workflow.held_out.measuring import Measuring

FoldScores: TypeAlias = dict[str, dict[str, float]]
"""scores[model][measure] on one fold."""


def without_features(data: Dataset) -> Dataset:
    """All that a trivial predictor needs, which spares preparing a whole table for it."""
    if columns := data.roles.columns:
        return replace(data, X=data.X[columns])
    return replace(data, X=np.zeros((len(data), 1)), preparation=None)


def earlier_results(data: Dataset, *, is_later: bool) -> dict[str, Any]:
    """The baselines that the data allows, beside the constant. `is_later` are the test rows."""
    baselines: dict[str, Any] = {}
    if data.roles.previous:
        baselines["previous"] = PreviousResult()
    if data.roles.time and is_later:
        baselines["last"] = LastResult()
    return baselines


@dataclass(frozen=True)
class Fold:
    """The shares P that a model, `fitted` to `seen`, predicts for `unseen`."""

    seen: Dataset
    unseen: Dataset
    fitted: Any
    P: Array

    @classmethod
    def of(cls, model: Any, data: Dataset, split: Split, training: Dataset | None = None) -> Self:
        """Fit a copy. `training` holds the same rows as `data`, with other shares to learn from."""
        seen, unseen = (training or data).take(split[0]), data.take(split[1])
        # Only test rows that the user gave may be of another kind, and so deserve warnings.
        with known_rows() if data.is_test is None else nullcontext():
            return cls(seen, unseen, *fit_and_predict(model, seen, unseen.X))

    def scores(self, measuring: Measuring) -> dict[str, float]:
        return measuring.of(self.unseen.target, self.P, self._sets(measuring.relevance))

    def _sets(self, rule: Relevance) -> Array | None:
        """The model's own. The majority's is of the labels that are relevant in most rows."""
        if isinstance(final_step(self.fitted), MajorityLabel) and not self.seen.has_gaps:
            seen = self.seen.target
            return (np.average(seen.relevant_by(rule), 0, seen.weights) > 0.5) & (self.P > 0)
        with known_rows():  # any warnings came with P
            return predicted_sets(self.fitted, self.unseen.X)

    def scores_beside_trivial(self, model: Any, measuring: Measuring) -> FoldScores:
        """Of the model, the constant and any earlier results; for a classifier, the majority."""
        trivial = ["mean", "majority"] if is_classifier(model) else ["mean"]
        baselines = {name: as_estimator(name) for name in trivial}
        baselines |= earlier_results(self.seen, is_later=self._is_later())
        scores = {name_of(model): self.scores(measuring)}
        seen, unseen = without_features(self.seen), without_features(self.unseen)
        with known_rows():
            for name, baseline in baselines.items():
                fold = Fold(seen, unseen, *fit_and_predict(baseline, seen, unseen.X))
                scores[name] = fold.scores(measuring)
        return scores

    def _is_later(self) -> bool:
        seen, unseen = self.seen.times, self.unseen.times
        return seen is not None and unseen is not None and seen.max() < unseen.min()
