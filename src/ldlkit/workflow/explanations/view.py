from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.types import Array, Data
from ldlkit.estimators.base import Learner
from ldlkit.estimators.scoring import chosen_by_search
from ldlkit.tables.columns import Feature
from ldlkit.training.inputs import check_features
from ldlkit.workflow.model_inputs import encoders_of
from ldlkit.workflow.table_model import learner_of


def linear_coef(estimator: Learner) -> Array | None:
    """The coefficients, if they belong to the features and not to a kernel's landmarks."""
    coef: Any = getattr(estimator, "coef_", None)
    is_linear = getattr(estimator, "kernel_", None) is None
    return coef if is_linear and np.shape(coef)[1:] == (estimator.n_features_in_,) else None


def can_be_viewed(model: Any) -> bool:
    """Other steps than `TablePreparation` hide which column a feature came from."""
    model = chosen_by_search(model)
    return not isinstance(model, Pipeline) or (len(model) == 2 and bool(encoders_of(model)))


@dataclass(frozen=True)
class ModelView:
    """A fitted model's prepared features, each traced back to a column of the user's."""

    model: Any
    estimator: Learner
    features: list[str]
    is_flag: Array
    """Levels are flags too."""
    is_level: Array
    columns: dict[str, slice]
    """The features that each of the user's columns became."""

    @classmethod
    def of(cls, model: Any) -> Self:
        model = chosen_by_search(model)
        estimator, encoders = learner_of(model, "explained"), encoders_of(model)
        check_is_fitted(estimator)
        if not can_be_viewed(model):
            raise ValueError(
                "A Pipeline can be explained only if it is TablePreparation and a model."
            )
        by_column = {encoder.name: encoder.features() for encoder in encoders}
        if not encoders:
            unnamed = (f"x{index}" for index in range(estimator.n_features_in_))
            names = getattr(estimator, "feature_names_in_", unnamed)
            by_column = {name: [Feature(name)] for name in names}
        features: list[Feature] = []
        columns = {}
        for column, outputs in by_column.items():
            columns[column] = slice(len(features), len(features) + len(outputs))
            features += outputs
        forms = np.array([feature.form for feature in features])
        names = [feature.name for feature in features]
        return cls(model, estimator, names, forms != "amount", forms == "level", columns)

    @cached_property
    def levels_of(self) -> dict[int, slice]:
        """For each feature that is a level, all the levels of its column."""
        found: dict[int, slice] = {}
        for part in self.columns.values():
            if levels := (part.start + np.flatnonzero(self.is_level[part])).tolist():
                found |= dict.fromkeys(levels, slice(levels[0], levels[-1] + 1))
        return found

    @property
    def labels(self) -> list[str]:
        return [str(label) for label in self.estimator.label_names_]

    @property
    def is_additive(self) -> bool:
        """Whether the shares themselves are linear in the features, apart from their floor."""
        return self.estimator.is_additive

    def prepare(self, X: Data) -> Array:
        prepared = self.model[0].transform(X) if isinstance(self.model, Pipeline) else X
        checked = check_features(self.estimator, prepared, reset=False)
        return checked.toarray() if sparse.issparse(checked) else checked.astype(float)

    def shares(self, prepared: Array) -> Array:
        return self.estimator._distribution(prepared)

    def unfloored(self, prepared: Array) -> Array:
        """The shares, but for an additive model as they are before the floor bends them."""
        if self.estimator.is_additive:
            return self.estimator._scores(prepared)
        return self.shares(prepared)
