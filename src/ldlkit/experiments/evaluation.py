"""Scoring one model beside the constant predictor."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from ldlkit import metrics
from ldlkit._support.names import listing
from ldlkit._support.progress import progress
from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.estimators.incomplete import takes_gaps
from ldlkit.estimators.scoring import predict_distribution
from ldlkit.experiments.adapting import fit_and_predict
from ldlkit.experiments.fitting import as_estimator, name_of
from ldlkit.experiments.inputs import as_dataset, measure_names
from ldlkit.experiments.splits import k_fold
from ldlkit.incomplete import fill_gaps, hide_degrees, observed_mean, pool_gaps
from ldlkit.review import Review, Scores

MEASURES = (
    "kl",
    "chebyshev",
    "clark",
    "canberra",
    "cosine",
    "intersection",
    "sorensen",
    "zero_one_loss",
    "error_probability",
)
_NEED_EVERY_DEGREE = {
    *("zero_one_loss", "error_probability", "spearman", "kendall", "dpa", "wasserstein", "mu")
}


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`."""

    data: Dataset
    folds: pd.DataFrame
    """One row for each model and fold, and one column for each measure."""
    predictions: Array
    """Each row's shares, from the fold that held it out."""
    basis: str

    @cached_property
    def scores(self) -> Scores:
        """scores[model][measure] holds the "mean" and the "std" over the folds."""
        return summarise(self.folds)

    @cached_property
    def review(self) -> Review:
        return review_of(self.data, self.predictions, self.scores, self.basis)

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
    show_progress: bool = False,
) -> Evaluation:
    """Cross-validate an estimator, or the model of that name, beside the constant predictor.

    Preparation and tuning happen inside each training fold. Rows of one group share a fold, and
    weights count in both fitting and scoring. `ties` is passed to `zero_one_loss`.

    `hide` is the fraction of the training degrees to replace by NaN; test rows stay whole. Where
    the data has gaps of its own, a row's gaps are scored as one label, and the default measures
    that need every degree are left out.
    """
    data = as_dataset(data)
    if data.weights is not None and not np.all(data.weights):
        data = data.take(np.flatnonzero(data.weights))
    estimator, splits = as_estimator(model), k_fold(data, folds, seed)
    measures = _usable(measures, data)
    if hide and not takes_gaps(estimator):
        raise ValueError(f"{name_of(estimator)} takes no hidden degrees; incom-ldl and win-ldl do.")
    training = data.with_shares(hide_degrees(data.shares, hide, seed)) if hide else data
    predictions = np.empty(data.D.shape)
    rows: dict[tuple[str, int], dict[str, float]] = {}
    with progress(f"Evaluating {name_of(estimator)}", len(splits), show_progress) as advance:
        for fold, (train, test) in enumerate(splits):
            seen, unseen = training.take(train), data.take(test)
            predictions[test] = fit_and_predict(estimator, seen, unseen.X)
            scores = scores_beside_trivial(
                estimator, seen, unseen, predictions[test], measures, ties
            )
            rows |= {(name, fold): values for name, values in scores.items()}
            advance(1)
    kind = "grouped " * (data.groups is not None)
    basis = f"{folds}-fold {kind}cross-validation on {len(data):,} rows, seed {seed}."
    if hide:
        basis += f" {100 * hide:g}% of the training degrees were hidden."
    if data.has_gaps:
        basis += " The missing degrees of a row are scored as one label."
    return Evaluation(data, fold_table(rows), predictions, basis)


def _usable(measures: Sequence[str], data: Dataset) -> list[str]:
    names = measure_names(measures)
    unusable = [name for name in names if name in _NEED_EVERY_DEGREE and data.has_gaps]
    if unusable and tuple(names) != MEASURES:
        raise ValueError(f"{data.name} has missing degrees, so {listing(unusable)} is unknown.")
    return [name for name in names if name not in unusable]


def scores_beside_trivial(
    model: Any,
    seen: Dataset,
    unseen: Dataset,
    P: Array,
    measures: Sequence[str] = MEASURES,
    ties: str = "any",
) -> dict[str, dict[str, float]]:
    """Scores of P and of the constant predictor; beside a classifier, of the majority label too."""
    predictions, known = {name_of(model): P}, seen.shares
    if seen.has_gaps:
        known = fill_gaps(known, observed_mean(known, seen.weights))
    for name in ["mean", "majority"] if is_classifier(model) else ["mean"]:
        trivial = as_estimator(name).fit(np.zeros((len(seen), 1)), known, seen.weights)
        predictions[name] = predict_distribution(trivial, np.zeros((len(unseen), 1)))
    return {name: score(unseen, shares, measures, ties) for name, shares in predictions.items()}


def score(
    data: Dataset,
    P: Array,
    measures: Sequence[str],
    ties: str = "any",
    kl_floor: float = metrics.KL_FLOOR,
) -> dict[str, float]:
    options: dict[str, Any] = {"zero_one_loss": {"ties": ties}, "kl": {"floor": kl_floor}}
    D, P = pool_gaps(data.shares, P) if data.has_gaps else (data.shares, P)
    return {
        name: metrics.get(name)(D, P, sample_weight=data.weights, **options.get(name, {}))
        for name in _usable(measures, data)
    }


def fold_table(rows: dict[tuple[str, int], dict[str, float]]) -> pd.DataFrame:
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis(["model", "fold"])


def summarise(folds: pd.DataFrame) -> Scores:
    return {
        str(model): {
            measure: {"mean": float(values.mean()), "std": float(values.std(ddof=0))}
            for measure, values in rows.items()
        }
        for model, rows in folds.groupby("model", sort=False)
    }


def review_of(data: Dataset, P: Array, scores: Scores, basis: str) -> Review:
    if data.has_gaps:  # filled in this way, a row's KL is that with its gaps pooled
        basis += " In plots, what a row lacks is split over its gaps as predicted."
    return Review.of(fill_gaps(data.shares, P), P, data.label_names, data.row_names, scores, basis)
