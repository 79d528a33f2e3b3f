"""Scoring one model beside the constant predictor."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.parallel import Parallel, delayed

from ldlkit._support.progress import progress
from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.estimators.scoring import takes_gaps
from ldlkit.experiments.folds import Fold, FoldScores
from ldlkit.experiments.inputs import as_dataset, check_jobs
from ldlkit.experiments.measuring import MEASURES, usable_measures
from ldlkit.incomplete import fill_gaps, hide_degrees
from ldlkit.training.splits import Split, k_fold
from ldlkit.workflow.fitting import as_estimator, name_of
from ldlkit.workflow.review import Review, Scores


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`."""

    data: Dataset
    folds: pd.DataFrame
    """One row for each model and fold, and one column for each measure."""
    predictions: Array
    """Each row's shares, from the fold that held it out."""
    basis: str

    @classmethod
    def of(cls, data: Dataset, scores: Sequence[FoldScores], P: Array, basis: str) -> Self:
        rows = {(name, fold): row for fold, of in enumerate(scores) for name, row in of.items()}
        folds = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["model", "fold"])
        return cls(data, folds, P, basis)

    @cached_property
    def scores(self) -> Scores:
        """`scores[model][measure]` holds the "mean" and the "std" over the folds."""
        return {
            str(model): {
                measure: {"mean": float(values.mean()), "std": float(values.std(ddof=0))}
                for measure, values in rows.items()
            }
            for model, rows in self.folds.groupby("model", sort=False)
        }

    @cached_property
    def review(self) -> Review:
        data, P, basis = self.data, self.predictions, self.basis
        if data.has_gaps:  # filled in this way, a row's KL is that with its gaps pooled
            basis += " In plots, what a row lacks is split over its gaps as predicted."
        D = fill_gaps(data.shares, P)
        return Review.of(D, P, data.label_names, data.row_names, self.scores, basis)

    def __repr__(self) -> str:
        return f"{self.basis}\n{self.folds.groupby('model', sort=False).mean().T.round(4)}"


def evaluate(
    model: Any,
    data: Any,
    *,
    folds: int = 10,
    seed: int = 0,
    measures: Sequence[str] = MEASURES,
    ties: str = "any",
    hide: float = 0.0,
    n_jobs: int | None = None,
    show_progress: bool = False,
) -> Evaluation:
    """Cross-validate an estimator, or the model of that name, beside the constant predictor.

    Preparation and tuning happen inside each training fold. Rows of one group share a fold, and
    weights count in both fitting and scoring. `ties` is passed to `zero_one_loss`.

    `hide` is the fraction of the training degrees to replace by NaN; test rows stay whole. Where
    the data has gaps of its own, a row's gaps are scored as one label, and the default measures
    that need every degree are left out.

    `n_jobs` folds run at a time, in worker processes; -1 uses all cores. Scores are the same up to
    rounding. Workers take a second or two to start, and each holds its own copy of the data.
    """
    check_jobs(n_jobs)
    data = as_dataset(data)
    if data.weights is not None and not np.all(data.weights):
        data = data.take(np.flatnonzero(data.weights))
    estimator, splits = as_estimator(model), k_fold(data.target, folds, seed)
    measures = usable_measures(measures, data)
    if hide and not takes_gaps(estimator):
        raise ValueError(f"{name_of(estimator)} takes no hidden degrees; incom-ldl and win-ldl do.")
    training = data.with_shares(hide_degrees(data.shares, hide, seed)) if hide else data
    tasks = (delayed(_run)(estimator, data, split, training, measures, ties) for split in splits)
    predictions, scores = np.empty(data.D.shape), []
    warned: dict[str, Any] = {}
    with progress(f"Evaluating {name_of(estimator)}", len(splits), show_progress) as advance:
        results = Parallel(n_jobs, return_as="generator")(tasks)
        for (_, test), (P, of_fold, caught) in zip(splits, results, strict=True):
            predictions[test] = P
            scores.append(of_fold)
            warned |= {str(warning): warning for warning in caught}
            advance(1)
    for warning in warned.values():
        warnings.warn(warning, stacklevel=2)
    kind = "grouped " * (data.groups is not None)
    basis = f"{folds}-fold {kind}cross-validation on {len(data):,} rows, seed {seed}."
    if hide:
        basis += f" {100 * hide:g}% of the training degrees were hidden."
    if data.has_gaps:
        basis += " The missing degrees of a row are scored as one label."
    return Evaluation.of(data, scores, predictions, basis)


def _run(
    model: Any, data: Dataset, split: Split, training: Dataset, measures: list[str], ties: str
) -> tuple[Array, FoldScores, list[Any]]:
    """A fold's shares and scores, and its warnings, which a worker cannot give to the caller."""
    with warnings.catch_warnings(record=True) as caught:
        fold = Fold.of(model, data, split, training)
        scores = fold.scores_beside_trivial(measures, ties)
    return fold.P, scores, [warning.message for warning in caught]
