"""The step that every experiment repeats: fit on a split's training rows, predict the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.base import is_classifier

from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.experiments.adapting import fit_and_predict
from ldlkit.experiments.measuring import score
from ldlkit.training.splits import Split
from ldlkit.workflow.fitting import as_estimator, name_of

FoldScores: TypeAlias = dict[str, dict[str, float]]
"""scores[model][measure] on one fold."""


def without_features(data: Dataset) -> Dataset:
    """All that a trivial predictor needs, which spares preparing a table for it."""
    return Dataset(data.name, np.zeros((len(data), 1)), data.D, data.weights)


@dataclass(frozen=True)
class Fold:
    """The shares P that `fitted`, a copy of `model` trained on `seen`, predicts for `unseen`."""

    model: Any
    seen: Dataset
    unseen: Dataset
    fitted: Any
    P: Array

    @classmethod
    def of(cls, model: Any, data: Dataset, split: Split, training: Dataset | None = None) -> Self:
        """`training` holds the same rows as `data`, with other labels to learn from."""
        seen, unseen = (training or data).take(split[0]), data.take(split[1])
        return cls(model, seen, unseen, *fit_and_predict(model, seen, unseen.X))

    def scores_beside_trivial(self, measures: Sequence[str], ties: str = "any") -> FoldScores:
        """Of the model and the constant predictor; for a classifier, of the majority label too."""
        predictions = {name_of(self.model): self.P}
        seen, blank = without_features(self.seen), np.zeros((len(self.unseen), 1))
        for name in ["mean", "majority"] if is_classifier(self.model) else ["mean"]:
            _, predictions[name] = fit_and_predict(as_estimator(name), seen, blank)
        return {name: score(self.unseen, P, measures, ties) for name, P in predictions.items()}
