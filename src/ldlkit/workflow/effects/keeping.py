"""Measuring effects while the training rows are at hand, for a model whose file will hold none."""

from dataclasses import replace
from typing import Any

from ldlkit.datasets import Dataset
from ldlkit.estimators.base import Learner
from ldlkit.estimators.scoring import final_step
from ldlkit.tables.streams import StreamedDataset
from ldlkit.workflow.effects.averaging import effects_of
from ldlkit.workflow.effects.sample import MOST_ROWS, Sample
from ldlkit.workflow.effects.stability import FoldCopies
from ldlkit.workflow.effects.view import ModelView, can_be_viewed
from ldlkit.workflow.table_model import checks_of, update_checks


def keep_effects(
    model: Any, data: Dataset | StreamedDataset, copies: FoldCopies | None = None
) -> None:
    """Over the data's training rows, unless the model has them, or cannot be explained."""
    if not isinstance(final_step(model), Learner) or not can_be_viewed(model):
        return
    if (effects := checks_of(model).effects) is None:
        view = ModelView.of(model)
        has_steps = not all(part.is_whole for part in view.parts)
        rows = data.sample if isinstance(data, StreamedDataset) else data.without_test()
        sample = Sample.of(view, rows, MOST_ROWS if has_steps else 1)
        if isinstance(data, StreamedDataset):
            sample = replace(sample, n_all=data.n_rows)
        effects = effects_of(view, sample)
    update_checks(model, effects=copies.with_errors(effects) if copies else effects)
