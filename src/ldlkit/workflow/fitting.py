from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ldlkit.datasets import Dataset
from ldlkit.estimators.base import Learner
from ldlkit.estimators.registry import create
from ldlkit.estimators.scoring import final_step
from ldlkit.tables import TablePreparation
from ldlkit.tables.arguments import with_range_ends
from ldlkit.tables.formats.parts import needs_parts, suits_parts
from ldlkit.tables.limits import MAX_BYTES
from ldlkit.tables.streams import StreamedDataset, obstacle_to_streaming
from ldlkit.training.splits import Folds
from ldlkit.training.streaming import STREAMING_MODELS, is_dask
from ldlkit.workflow.data_sources import as_dataset
from ldlkit.workflow.effects.keeping import keep_effects
from ldlkit.workflow.foreign import fit_foreign, fit_passing, is_search
from ldlkit.workflow.table_model import TableModel, learner_of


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


def fit_dataset(model: Any, data: Any, *, folds: Folds = None) -> Any:
    """Fit a copy of an estimator, or the model of that name, with the data's weights and groups.

    `data` is a `Dataset`, what `stream_dataset` gives, a pair (X, D), or a benchmark's name.
    Its test rows are not trained on. A table's model comes back as a `TableModel`: a Pipeline of
    `TablePreparation` and the estimator. `folds`, a number or a scikit-learn splitter, is how a
    model of ours splits the training rows to tune itself.
    """
    if folds is not None:
        learner_of(as_estimator(model), "given folds to tune on")
    data = data if isinstance(data, StreamedDataset) else as_dataset(data)
    fitted = fit_copy(model, data, **({} if folds is None else {"folds": folds}))
    keep_effects(fitted, data)
    return fitted


def fit_copy(model: Any, data: Any, **tuning: Any) -> Any:
    """`tuning` goes to the `fit` of our estimator."""
    model = as_estimator(model)
    if isinstance(data, StreamedDataset):
        return TableModel.of(_preparation(data.sample), model).fit_blocks(data, **tuning)
    data = as_dataset(data).without_test()
    model = with_preparation(model, data)
    if not isinstance(final_step(model), Learner):
        return fit_foreign(model, data, data.D)
    if is_dask(data.X):  # D may not fit in memory, as a `Target` must
        given = {"sample_weight": data.weights, "groups": data.groups, "votes": data.votes}
        return fit_passing(model, data.X, data.D, given | tuning)
    return fit_passing(model, data.X, data.target, tuning)


def with_preparation(model: Any, data: Dataset) -> Any:
    """An unfitted model, made ready for a table. A Pipeline gets the columns as they are."""
    if not isinstance(data.X, pd.DataFrame):
        return model
    pipeline = model.estimator if is_search(model) else model
    if not isinstance(pipeline, Pipeline):
        return TableModel.of(_preparation(data), model)
    name, first = pipeline.steps[0]
    if type(first) is TablePreparation and first.get_params() == TablePreparation().get_params():
        pipeline.set_params(**{name: _preparation(data)})
    return model


def _preparation(data: Dataset) -> TablePreparation:
    return TablePreparation() if data.preparation is None else clone(data.preparation)
