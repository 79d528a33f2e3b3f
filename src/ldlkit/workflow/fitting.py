from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ldlkit.estimators.base import Learner
from ldlkit.estimators.registry import create
from ldlkit.estimators.scoring import final_step
from ldlkit.experiments.inputs import as_dataset
from ldlkit.tables import TablePreparation
from ldlkit.tables.arguments import with_range_ends
from ldlkit.tables.formats.parts import needs_parts, suits_parts
from ldlkit.tables.limits import MAX_BYTES
from ldlkit.tables.streams import StreamedDataset, obstacle_to_streaming
from ldlkit.training.streaming import STREAMING_MODELS, RawBlock
from ldlkit.workflow.table_model import TableModel


def as_estimator(model: Any) -> Any:
    """An unfitted copy of an estimator, or the model of that name."""
    return create(model) if isinstance(model, str) else clone(model)


def name_of(model: Any) -> str:
    """Our name for a model, or the class name of somebody else's."""
    estimator = final_step(as_estimator(model) if isinstance(model, str) else model)
    is_listed = isinstance(estimator, Learner) and hasattr(estimator, "method")
    return estimator.method.name if is_listed else type(estimator).__name__


def reads_in_blocks(
    estimator: Learner, source: str, options: dict[str, Any], *, asked: bool
) -> bool:
    """Whether to stream: if `asked`, if nothing else will do, or if a large file allows it."""
    if not asked and not needs_parts(source):
        possible = estimator.can_stream() and not obstacle_to_streaming(options["labels"], options)
        return possible and suits_parts(source, with_range_ends(options["labels"]))
    if not estimator.can_stream():
        raise ValueError(
            f"{estimator!r} needs all rows in memory, from one file of at most "
            f"{MAX_BYTES:,} bytes. To learn block by block, use {STREAMING_MODELS}."
        )
    return True


def fit_dataset(model: Any, data: Any) -> Any:
    """Fit a copy of an estimator, or the model of that name, with the data's weights and groups.

    `data` is a `Dataset`, what `stream_dataset` gives, a pair (X, D), or a benchmark's name.
    A table's model comes back as a Pipeline of `TablePreparation` and the estimator.
    """
    estimator = as_estimator(model)
    if isinstance(data, StreamedDataset):
        preparation = TablePreparation().fit(data.sample.X)
        blocks = data.blocks.map(
            lambda rows: RawBlock(preparation.transform(rows.X), rows.D, rows.weights)
        )
        return TableModel([("prepare", preparation), ("model", estimator.fit(blocks, None))])
    data = as_dataset(data)
    if isinstance(data.X, pd.DataFrame) and not isinstance(estimator, Pipeline):
        estimator = TableModel([("prepare", TablePreparation()), ("model", estimator)])
    step, prefix = estimator, ""
    while isinstance(step, Pipeline):
        name, step = step.steps[-1]
        prefix += f"{name}__"
    extras = {} if data.weights is None else {f"{prefix}sample_weight": data.weights}
    if data.groups is not None and has_fit_parameter(step, "groups"):
        extras[f"{prefix}groups"] = data.groups
    return estimator.fit(data.X, data.D, **extras)
