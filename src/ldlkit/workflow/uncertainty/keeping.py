"""Leaving with a checked model what its intervals need."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.estimators.scoring import final_step, predict_distribution
from ldlkit.tables.as_trained import known_rows
from ldlkit.training.forward import Split, forward_splits
from ldlkit.training.rows import TrainingSet
from ldlkit.training.target import Target
from ldlkit.workflow.held_out.evaluation import Evaluation
from ldlkit.workflow.held_out.folds import Fold
from ldlkit.workflow.table_model import update_checks
from ldlkit.workflow.uncertainty.errors import Errors
from ldlkit.workflow.uncertainty.predicting import predicted_rows, rows_of, sketch_of
from ldlkit.workflow.uncertainty.rows import Rows, Trial
from ldlkit.workflow.uncertainty.sketch import Sketch
from ldlkit.workflow.uncertainty.uncertainty import Uncertainty

_MOST_CHECKED = 20_000
_FORECAST_SHARE = 0.6
_FEWEST_TRAINED = 4
_ROWS_TO_FIT = 6000
"""By all the copies that forecast, of which there are two at least."""


@dataclass(frozen=True)
class Keeper:
    """Of a model that was fitted to `data`. Rows with gaps leave nothing to keep."""

    model: Any
    data: Dataset

    def keep_tested(self, result: Evaluation) -> None:
        """Test rows that lie ahead in time are for scoring, and calibrate nothing."""
        if self.data.is_forward:
            self._keep(None)
        elif not self.data.has_gaps:
            tested = result.data.take(result.tested)
            rows = self._rows(tested)
            unseen = replace(rows, P=result.predictions[result.tested])
            self._keep(Trial.of(unseen, tested.target, len(self._trained), in_use=rows.P))

    def keep_out_of_fold(self, held_out: TrainingSet, P: Array) -> None:
        estimator = final_step(self.model)
        rows, in_use = (
            rows_of(estimator, held_out.X, P, self._sketch),
            estimator._shares(held_out.X),
        )
        self._keep(Trial.of(rows, held_out.target, len(self._trained), in_use=in_use))

    def keep_forecasts(self, tried: Dataset, folds: list[Fold]) -> None:
        """From the `forecast_splits` of some training rows, if they were fitted already."""
        self._store(None, self._forecast_errors(tried, folds))

    def _keep(self, trial: Trial | None) -> None:
        later = None
        if self.data.times is not None and (trial is None or trial.rows.times is not None):
            tried = sample_of(self._trained, 0)
            folds = fitted_copies(self.model, tried, forecast_splits(tried))
            later = self._forecast_errors(tried, folds)
        self._store(Errors.of(trial) if trial else None, later)

    def _store(self, usual: Errors | None, later: Errors | None) -> None:
        if usual or later:
            found = Uncertainty(usual, later, self._sketch, self.data.group_column)
            update_checks(self.model, uncertainty=found)

    def _forecast_errors(self, tried: Dataset, folds: list[Fold]) -> Errors | None:
        """Each copy predicts all rows after those that it saw, so that far ones are tried too."""
        if not folds or tried.has_gaps:
            return None
        rows, forecasts, truths, origins = self._rows(tried), [], [], []
        dates: Any = tried.times
        times = dates if rows.times is None else rows.times
        for fold in folds:
            is_later = dates > np.asarray(fold.seen.times).max()
            unseen = tried.take(np.flatnonzero(is_later))
            with known_rows():
                P = np.asarray(predict_distribution(fold.fitted, unseen.X))
            forecasts.append(replace(rows.take(is_later), P=P))
            truths.append(tried.target.take(is_later))
            origins += [times[~is_later].max()] * len(unseen)
        forecast, truth = Rows.joined(*forecasts), Target.joined(*truths)
        trial = Trial.of(forecast, truth, len(self._trained), origins=np.array(origins))
        return Errors.of(trial, float(times[tried.target.weights > 0].max()))

    def _rows(self, data: Dataset) -> Rows:
        with known_rows():
            return predicted_rows(self.model, data.X, self._sketch)

    @cached_property
    def _trained(self) -> Dataset:
        return self.data.without_test()

    @cached_property
    def _sketch(self) -> Sketch:
        return sketch_of(self.model, self.data.X)


def fitted_copies(model: Any, data: Dataset, splits: list[Split]) -> list[Fold]:
    """The model itself has warned already. Only given test rows can show anything new."""
    with warnings.catch_warnings(action="ignore" if data.is_test is None else None):
        return [Fold.of(model, data, split) for split in splits]


def forecast_splits(data: Dataset) -> list[Split]:
    assert data.times is not None
    used = np.flatnonzero(data.target.weights)
    n_copies = int(np.clip(_ROWS_TO_FIT // len(used), 2, 5 if data.is_forward else 3))
    splits = forward_splits(data.times[used], n_copies, _FORECAST_SHARE)
    return [(used[train], used[test]) for train, test in splits if len(train) >= _FEWEST_TRAINED]


def sample_of(data: Dataset, seed: int) -> Dataset:
    """As many rows as a check needs."""
    if len(data) <= _MOST_CHECKED:
        return data
    return data.take(np.sort(np.random.default_rng(seed).permutation(len(data))[:_MOST_CHECKED]))
