"""What lets a saved model be explained, and state its coverage, without its data."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.types import Data
from ldlkit.datasets import Dataset
from ldlkit.training.splits import Folds, Split, Splitting
from ldlkit.workflow.conformal import Conformal
from ldlkit.workflow.data_sources import as_dataset, in_label_order
from ldlkit.workflow.explanations.importance import permutation_importance
from ldlkit.workflow.explanations.view import can_be_viewed, linear_coef
from ldlkit.workflow.held_out.evaluation import Evaluation
from ldlkit.workflow.held_out.folds import Fold
from ldlkit.workflow.held_out.measuring import Measuring, usable_measures
from ldlkit.workflow.review import Review
from ldlkit.workflow.table_model import learner_of, update_checks

_FEWEST_CHECKED = 10
_ENOUGH_CHECKED = 100
_MOST_CHECKED = 20_000


def check_on_held_out(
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
) -> Review | None:
    """Fit a copy on four fifths of the rows, and keep with `model` how it did on the rest.

    `explain` and conformal prediction then work on the saved model without its data. What is kept
    is sorted errors and a `Review`, without the worst rows that the returned one lists. Small
    data takes further folds, until 100 rows were held out. Under ten rows or groups give None.

    If the data has test rows, the copy is scored on those. The options are those of `evaluate`,
    and every split that they ask for is used.
    """
    check_is_fitted(estimator := learner_of(model, "checked"))
    data = as_dataset(data, split=split, test=test)
    if estimator.label_names_.dtype == object:
        data = in_label_order(data, list(estimator.label_names_))
    splitting = Splitting(folds, repeats, test_size, train_share, seed)
    if splitting == Splitting(seed=seed) and splitting.is_random(data.target):
        data = _sample(data, seed)
        splits = _enough_folds(data, replace(splitting, folds=5))
    else:
        splits = splitting.of(data.target, data.copies)
    if not splits:
        return None

    measuring, results, importance = Measuring(usable_measures([data])), [], {}
    for number, (train, held_out) in enumerate(splits):
        fold = Fold.of(model, data, (train, held_out))
        results.append((held_out, fold.P, fold.scores_beside_trivial(model, measuring)))
        if number == 0 and linear_coef(estimator) is None and can_be_viewed(model):
            importance = permutation_importance(fold.fitted, fold.unseen)
    rows = np.unique(np.concatenate([held_out for _, held_out in splits]))
    basis = f"{len(rows):,} rows were scored by a copy trained on {len(train):,} others."
    result = Evaluation.of(data, results, basis)
    update_checks(model, review=result.review.without_rows(), importance=importance)
    if not data.has_gaps:
        update_checks(model, conformal=Conformal.of(data.shares[rows], result.predictions[rows]))
    return result.review


def _sample(data: Dataset, seed: int) -> Dataset:
    if len(data) <= _MOST_CHECKED:
        return data
    return data.take(np.sort(np.random.default_rng(seed).permutation(len(data))[:_MOST_CHECKED]))


def _enough_folds(data: Dataset, splitting: Splitting) -> list[Split]:
    target = data.target
    units = np.arange(len(data)) if target.groups is None else target.groups
    if len(np.unique(units[target.weights > 0])) < _FEWEST_CHECKED:
        return []
    splits = splitting.of(target, data.copies)
    held_out = np.cumsum([len(test) for _, test in splits])
    return splits[: held_out.searchsorted(_ENOUGH_CHECKED) + 1]
