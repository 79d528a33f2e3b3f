"""The step that every experiment repeats: fit on a split's training rows, predict the others."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.base import is_classifier

from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.tables.as_trained import known_rows
from ldlkit.training.splits import Split
from ldlkit.workflow.fitting import as_estimator, name_of
from ldlkit.workflow.held_out.adapting import fit_and_predict
from ldlkit.workflow.held_out.measuring import Measuring

FoldScores: TypeAlias = dict[str, dict[str, float]]
"""scores[model][measure] on one fold."""


def without_features(data: Dataset) -> Dataset:
    """All that a trivial predictor needs, which spares preparing a table for it."""
    return replace(data, X=np.zeros((len(data), 1)), preparation=None)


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

    def scores_beside_trivial(self, model: Any, measuring: Measuring) -> FoldScores:
        """Of the model and the constant predictor; for a classifier, of the majority label too."""
        predictions = {name_of(model): self.P}
        seen, blank = without_features(self.seen), np.zeros((len(self.unseen), 1))
        for name in ["mean", "majority"] if is_classifier(model) else ["mean"]:
            _, predictions[name] = fit_and_predict(as_estimator(name), seen, blank)
        return {name: measuring.of(self.unseen.target, P) for name, P in predictions.items()}
