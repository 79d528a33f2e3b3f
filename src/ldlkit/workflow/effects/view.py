"""A fitted model's prepared features, each traced back to a column of the user's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.types import Array, Data, Matrix
from ldlkit.estimators.base import Learner
from ldlkit.estimators.scoring import chosen_by_search
from ldlkit.tables.columns import Feature
from ldlkit.training.inputs import check_features
from ldlkit.workflow.model_inputs import encoders_of
from ldlkit.workflow.table_model import learner_of

_CELLS_AT_ONCE = 2**20


def linear_coef(estimator: Learner) -> Array | None:
    """The coefficients, if they belong to the features and not to a kernel's landmarks."""
    coef: Any = getattr(estimator, "coef_", None)
    is_linear = getattr(estimator, "kernel_", None) is None
    return coef if is_linear and np.shape(coef)[1:] == (estimator.n_features_in_,) else None


def has_errors(estimator: Learner) -> bool:
    """Whether it is a classical model with standard errors."""
    return hasattr(estimator, "covariance_")


def can_be_viewed(model: Any) -> bool:
    """Other steps than `TablePreparation` hide which column a feature came from."""
    model = chosen_by_search(model)
    return not isinstance(model, Pipeline) or (len(model) == 2 and bool(encoders_of(model)))


@dataclass(frozen=True, eq=False)
class Part:
    """One of the user's columns, and the features that it became."""

    name: str
    features: list[Feature]
    start: int
    kind: str = "number"
    is_whole: bool = False
    """Whether its features mean little singly, as those of a text, an image or a pair of texts."""

    @property
    def stop(self) -> int:
        return self.start + len(self.features)

    @property
    def is_date(self) -> bool:
        return self.kind in {"date", "time"}

    @cached_property
    def positions(self) -> Array:
        return np.arange(self.start, self.stop)

    @cached_property
    def levels(self) -> Array:
        """Counted from `start`, as is `blank`."""
        return np.flatnonzero([feature.form == "level" for feature in self.features])

    @cached_property
    def blank(self) -> int | None:
        names = [feature.name for feature in self.features]
        return names.index(flag) if (flag := f"{self.name} is blank") in names else None


@dataclass(frozen=True)
class ModelView:
    model: Any
    estimator: Learner
    parts: list[Part]

    @classmethod
    def of(cls, model: Any) -> Self:
        model = chosen_by_search(model)
        estimator = learner_of(model, "explained")
        check_is_fitted(estimator)
        if not can_be_viewed(model):
            raise ValueError(
                "A Pipeline can be explained only if it is TablePreparation and a model."
            )
        parts: list[Part] = []
        if encoders_of(model):
            for each in model[0].parts():
                start = parts[-1].stop if parts else 0
                kind, is_whole = getattr(each, "kind", "pair"), getattr(each, "is_content", True)
                parts.append(Part(each.name, each.features(), start, kind, is_whole))
        else:
            unnamed = (f"x{index}" for index in range(estimator.n_features_in_))
            names = getattr(estimator, "feature_names_in_", unnamed)
            parts = [Part(name, [Feature(name)], i) for i, name in enumerate(names)]
        return cls(model, estimator, parts)

    @property
    def labels(self) -> list[str]:
        return [str(label) for label in self.estimator.label_names_]

    @cached_property
    def offers(self) -> set[int]:
        """The positions of the flags that say whether a label is on offer."""
        flags = self.estimator.roles_.available
        return set() if flags is None else set(flags.tolist()) - {-1}

    def label_of(self, position: int) -> int | None:
        """The label that a feature belongs to, as a price or an earlier result does."""
        for family in self.estimator.roles_.families:
            if position in family:
                return family.tolist().index(position)
        return None

    def prepare(self, X: Data) -> Matrix:
        prepared = self.model[0].transform(X) if isinstance(self.model, Pipeline) else X
        return check_features(self.estimator, prepared, reset=False).astype(float)

    def shares(self, prepared: Matrix) -> Array:
        return self.estimator._shares(prepared)

    def unfloored(self, prepared: Matrix) -> Array:
        """The shares, but for an additive model as they are before the floor bends them."""
        if self.estimator.is_additive and not self.offers:
            return self.estimator._scores(prepared)
        return self.shares(prepared)


def each_predicted(predict: Any, variants: Iterable[Matrix]) -> Iterator[Array]:
    """What is predicted for each of many small matrices, with few calls and little memory."""
    waiting: list[Matrix] = []

    def flush() -> list[Array]:
        stacked = (
            sparse.vstack(waiting, "csr") if sparse.issparse(waiting[0]) else np.vstack(waiting)
        )
        ends = np.cumsum([variant.shape[0] for variant in waiting])
        waiting.clear()
        return np.split(predict(stacked), ends[:-1])

    n_cells = 0
    for variant in variants:
        waiting.append(variant)
        if (n_cells := n_cells + variant.size + 32 * variant.shape[0]) > _CELLS_AT_ONCE:
            yield from flush()
            n_cells = 0
    if waiting:
        yield from flush()


def replaced(X: Matrix, positions: Array, values: Matrix) -> Matrix:
    """A copy of X with other values for some features."""
    X = X.copy()
    if not sparse.issparse(X):
        X[:, positions] = values
        return X
    X.data[np.isin(X.indices, positions)] = 0
    new = sparse.coo_array(values)
    columns = positions[new.col].astype(X.indices.dtype)
    return X + sparse.csr_array((new.data, (new.row, columns)), shape=X.shape)
