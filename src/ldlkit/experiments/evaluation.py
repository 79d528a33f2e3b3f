"""Scoring one model beside the constant predictor."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from ldlkit import metrics
from ldlkit._support.names import counted
from ldlkit._support.progress import progress
from ldlkit._support.types import Array, Data
from ldlkit.datasets import Dataset
from ldlkit.estimators.scoring import takes_gaps
from ldlkit.incomplete import hide_degrees
from ldlkit.tables.encoding_ahead import encode_ahead
from ldlkit.training.noise_floor import noise_floor
from ldlkit.training.splits import Folds, Split, Splitting
from ldlkit.workflow.data_sources import as_dataset
from ldlkit.workflow.fitting import as_estimator, name_of
from ldlkit.workflow.held_out.evaluation import Evaluation
from ldlkit.workflow.held_out.folds import Fold, FoldScores
from ldlkit.workflow.held_out.measuring import MEASURES, Measuring
from ldlkit.workflow.reductions import reduction_notes, reduction_of

_LATER_FOLDS = 3


def evaluate(
    model: Any,
    data: Any,
    *,
    folds: Folds = None,
    repeats: int = 1,
    test_size: float | None = None,
    train_share: float | None = None,
    seed: int = 0,
    split: Data = None,
    test: Any = None,
    measures: Sequence[str] = MEASURES,
    ties: str = "any",
    kl_floor: float = metrics.KL_FLOOR,
    hide: float = 0.0,
    n_jobs: int | None = None,
    keep_models: bool = False,
    show_progress: bool = False,
) -> Evaluation:
    """Score an estimator, or the model of that name, beside the constant predictor.

    Preparation and tuning happen inside each training set. Weights count in fitting and scoring.
    Where the data allows, the scores include those of the "previous" and the "last" result and the
    "noise floor", and the result has a second one for `later` dates.

    Parameters
    ----------
    folds : int, scikit-learn splitter, or list of (train, test) positions
        By default 10 shuffled folds, which keep together a group, or the copies of a table's row.
        With a time, 5 splits that each train on all earlier rows, and together test the later half.
    repeats, test_size, train_share, seed
        How often to split anew; a share to hold out at random, in place of folds; and the share of
        each training set to use, for a learning curve.
    split, test
        Score only on the rows marked "test" in an array or a column of X; or on another data set.
        All other rows are trained on.
    measures, ties, kl_floor
        Names from `metrics`, and the options of `zero_one_loss` and `kl`. A row's gaps are scored
        as one label, and the default measures that need every share are then left out. A
        multi-label model is scored on its sets by default.
    hide : float
        The fraction of the training shares to replace by NaN; test rows stay whole.
    n_jobs : int, optional
        Folds at a time, in worker processes; -1 uses all cores. Scores are the same up to
        rounding. Workers take a second or two to start, and each holds its own copy of the data.
    keep_models : bool
        Whether the result is to hold each fold's fitted copy, as a report needs.
    """
    check_jobs(n_jobs)
    estimator, data = as_estimator(model), as_dataset(data, split=split, test=test)
    splitting = Splitting(folds, repeats, test_size, train_share, seed)
    splits = splitting.of(data.target, data.copies)
    measuring = Measuring.suiting([estimator], [data], measures, ties, kl_floor)
    n_rows = int((data.target.weights > 0).sum())
    basis = splitting.describe(data.target, f" on {counted(n_rows, 'row')}") + "."
    training = data
    if hide:
        if not takes_gaps(estimator):
            name = name_of(estimator)
            raise ValueError(f"{name} takes no hidden shares; incom-ldl and win-ldl do.")
        training = data.with_shares(hide_degrees(data.shares, hide, seed))
        basis += f" {100 * hide:g}% of the training shares were hidden."

    encode_ahead(data)
    later = _later_splits(data) if splitting.is_random(data.target) else []
    every = splits + later
    tasks = (delayed(_run)(estimator, data, s, training, measuring, keep_models) for s in every)
    results, models, reductions = [], [], []
    warned: dict[str, Any] = {}
    with progress(f"Evaluating {name_of(estimator)}", len(every), show_progress) as advance:
        for result, fitted, reduction, caught in Parallel(n_jobs, return_as="generator")(tasks):
            results.append(result)
            models += fitted
            reductions.append(reduction)
            warned |= {str(warning): warning for warning in caught}
            advance(1)
    for warning in warned.values():
        warnings.warn(warning, stacklevel=2)

    main = Evaluation.of(data, results[: len(splits)], basis)
    floor = noise_floor(data.target.take(main.tested), main.predictions[main.tested], measuring.of)
    notes = reduction_notes(name_of(estimator), reductions[: len(splits)])
    main = replace(main, noise_floor=floor, models=models[: len(splits)], notes=notes)
    if not later:
        return main
    basis = f"For later dates: {counted(len(later), 'split')} forward in time."
    return replace(main, later=Evaluation.of(data, results[len(splits) :], basis))


def _later_splits(data: Dataset) -> list[Split]:
    if data.times is None or not np.ptp(data.times[data.target.weights > 0]):
        return []
    return Splitting(_LATER_FOLDS).of(replace(data.target, is_forward=True))


def check_jobs(n_jobs: int | None) -> None:
    if n_jobs == 0:
        raise ValueError("The number of jobs must be at least 1, or -1 for all cores.")


def _run(
    model: Any, data: Dataset, split: Split, training: Dataset, measuring: Measuring, keep: bool
) -> tuple[tuple[Array, Array, FoldScores], list[Any], str, list[Any]]:
    """A fold's result, any kept model, its reduction, and the warnings, which a worker hides."""
    with warnings.catch_warnings(record=True) as caught:
        fold = Fold.of(model, data, split, training)
        scores = fold.scores_beside_trivial(model, measuring)
    warned = [warning.message for warning in caught]
    return (split[1], fold.P, scores), [fold.fitted] * keep, reduction_of(fold.fitted), warned
