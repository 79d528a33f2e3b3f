from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ldlkit.datasets import Dataset
from ldlkit.estimators.base import Learner
from ldlkit.estimators.base.streaming import RawBlock
from ldlkit.estimators.catalogue import create
from ldlkit.estimators.scoring import final_step
from ldlkit.tables import TablePreparation
from ldlkit.tables.streams import StreamedDataset


def as_estimator(model: Any) -> Any:
    """An unfitted copy of an estimator, or the model of that name."""
    return create(model) if isinstance(model, str) else clone(model)


def name_of(model: Any) -> str:
    """Our name for a model, or the class name of somebody else's."""
    estimator = final_step(as_estimator(model) if isinstance(model, str) else model)
    return estimator.method.name if isinstance(estimator, Learner) else type(estimator).__name__


def fit_dataset(model: Any, data: Dataset | StreamedDataset) -> Any:
    """Fit a copy of an estimator, or the model of that name, with the data's weights and groups.

    A table's model comes back as a Pipeline of `TablePreparation` and the estimator.
    """
    estimator = as_estimator(model)
    if isinstance(data, StreamedDataset):
        preparation = TablePreparation().fit(data.sample.X)
        blocks = data.blocks.map(
            lambda rows: RawBlock(preparation.transform(rows.X), rows.D, rows.weights)
        )
        return Pipeline([("prepare", preparation), ("model", estimator.fit(blocks, None))])
    if isinstance(data.X, pd.DataFrame) and not isinstance(estimator, Pipeline):
        estimator = Pipeline([("prepare", TablePreparation()), ("model", estimator)])
    step, prefix = estimator, ""
    while isinstance(step, Pipeline):
        name, step = step.steps[-1]
        prefix += f"{name}__"
    extras = {} if data.weights is None else {f"{prefix}sample_weight": data.weights}
    if data.groups is not None and has_fit_parameter(step, "groups"):
        extras[f"{prefix}groups"] = data.groups
    return estimator.fit(data.X, data.D, **extras)
