"""What lets a saved model be explained, and state its coverage, without its data."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.types import Array, Data
from ldlkit.datasets import Dataset
from ldlkit.estimators.scoring import predict_distribution
from ldlkit.tables.streams import StreamedDataset
from ldlkit.training.rows import TrainingSet
from ldlkit.training.splits import Folds, Split, Splitting
from ldlkit.workflow.data_sources import as_dataset, in_label_order
from ldlkit.workflow.effects.keeping import keep_effects
from ldlkit.workflow.effects.stability import FoldCopies
from ldlkit.workflow.effects.view import can_be_viewed
from ldlkit.workflow.explanations.importance import permutation_importance
from ldlkit.workflow.fitting import as_estimator, fit_copy, name_of
from ldlkit.workflow.held_out.evaluation import Evaluation
from ldlkit.workflow.held_out.folds import Fold, earlier_results
from ldlkit.workflow.held_out.measuring import Measuring
from ldlkit.workflow.review import Review
from ldlkit.workflow.table_model import TableModel, learner_of, update_checks
from ldlkit.workflow.uncertainty.keeping import Keeper, fitted_copies, forecast_splits, sample_of
from ldlkit.workflow.uncertainty.rows import votes_of

_FEWEST_CHECKED = 10
_ENOUGH_CHECKED = 300
_ENOUGH_ANSWERS = 3000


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

    `explain` and intervals then work on the saved model without its data. What is kept is the
    errors' sizes and a `Review`, without the worst rows that the returned one lists. Small data
    takes further folds, until 300 rows or 3,000 single answers were held out, and grouped data all
    five. With a time, up to five copies forecast the later rows. Under ten rows or groups give
    None.

    If the data has test rows, the copy is scored on those. The options are those of `evaluate`,
    and every split that they ask for is used.

    Where three copies or more were fitted, as with ``folds=5``, the effects get fold errors.
    """
    check_is_fitted(estimator := learner_of(model, "checked"))
    data = as_dataset(data, split=split, test=test)
    if estimator.label_names_.dtype == object:
        data = in_label_order(data, list(estimator.label_names_))
    keep_effects(model, data)
    splitting = Splitting(folds, repeats, test_size, train_share, seed)
    is_plain = splitting == Splitting(seed=seed) and not np.any(data.is_test)
    tried = sample_of(data, seed) if is_plain else data
    splits = _enough_folds(tried, seed) if is_plain else splitting.of(data.target, data.copies)
    if not splits:
        return None
    copies = fitted_copies(model, tried, splits)
    checks = [(rows[1], fold) for rows, fold in zip(splits, copies, strict=True)]
    result, first = _scored(model, tried, checks, _basis(splits, tried, data)), copies[0]
    _keep_review(model, result, lambda: permutation_importance(first.fitted, first.unseen))
    held_out_share = len(first.P) / len(tried)
    keep_effects(model, tried, FoldCopies([each.fitted for each in copies], tried, held_out_share))
    if is_plain and data.is_forward:
        Keeper(model, data).keep_forecasts(tried, copies)
    else:
        Keeper(model, data).keep_tested(result)
    return result.review


def fit_and_check(model: Any, data: Any) -> tuple[Any, Review | None]:
    """`fit_dataset` and `check_on_held_out`, as `ldlkit fit` runs them, with no needless fit.

    Given test rows are scored by the model itself, and the default model has out-of-fold
    predictions from its own fit.
    """
    learner_of(as_estimator(model), "checked")
    data = data if isinstance(data, StreamedDataset) else as_dataset(data)
    rows = data.sample if isinstance(data, StreamedDataset) else data
    held_out: list[tuple[TrainingSet, Array]] = []
    fitted = fit_copy(model, data, on_held_out=lambda *found: held_out.append(found))
    keep_effects(fitted, data)
    if rows.is_test is not None:
        return fitted, _check_on_test_rows(fitted, rows)
    # A fit sees only prepared features, in which it may not know the copies of a table's row.
    # Its forecasts reach no farther than one fold.
    if held_out and _is_enough(rows) and rows.copies is None and not rows.is_forward:
        return fitted, _check_out_of_fold(fitted, rows, *held_out[0])
    return fitted, check_on_held_out(fitted, rows)


def _check_on_test_rows(model: Any, data: Dataset) -> Review:
    ((train, test),) = Splitting().of(data.target)
    unseen = data.take(test)
    fold = Fold(data.take(train), unseen, model, np.asarray(predict_distribution(model, unseen.X)))
    basis = f"{len(test):,} given test rows were scored, after training on {len(train):,} others."
    result = _scored(model, data, [(test, fold)], basis)
    _keep_review(model, result, lambda: permutation_importance(model, unseen))
    Keeper(model, data).keep_tested(result)
    return result.review


def _check_out_of_fold(model: Any, data: Dataset, held_out: TrainingSet, P: Array) -> Review:
    X, target = held_out.X, held_out.target
    scored = Dataset(data.name, X, pd.DataFrame(target.shares, columns=target.labels))
    table = model[0] if isinstance(model, TableModel) else None
    baselines = {"mean": as_estimator("mean")} | earlier_results(data, is_later=False)
    predictions = {name_of(model): P} | {
        name: each.fit(X, target, table=table).predict(X) for name, each in baselines.items()
    }
    measuring = Measuring.suiting([model], [data])
    scores = {name: measuring.of(target, each) for name, each in predictions.items()}
    basis = f"{len(P):,} rows were each scored by parts of the model that had not seen them."
    result = Evaluation.of(scored, [(np.arange(len(P)), P, scores)], basis)
    _keep_review(model, result, lambda: permutation_importance(model, data, seen=True))
    Keeper(model, data).keep_out_of_fold(held_out, P)
    return result.review


def _scored(model: Any, data: Dataset, checks: list[tuple[Array, Fold]], basis: str) -> Evaluation:
    """`checks` are folds, each with the positions of the rows that it tests."""
    measuring = Measuring.suiting([model], [data])
    scored = [(rows, fold.P, fold.scores_beside_trivial(model, measuring)) for rows, fold in checks]
    return Evaluation.of(data, scored, basis)


def _basis(splits: list[Split], tried: Dataset, data: Dataset) -> str:
    n_tested = len(np.unique(np.concatenate([held_out for _, held_out in splits])))
    sizes = sorted(len(train) for train, _ in splits)
    size = " to ".join(f"{each:,}" for each in dict.fromkeys([sizes[0], sizes[-1]]))
    copies = f"one of {len(splits)} copies, each" if len(splits) > 1 else "a copy"
    others = "earlier ones" if data.is_forward else "others"
    sample = f", in a sample of {len(tried):,} of the {len(data):,} rows" * (tried is not data)
    return f"{n_tested:,} rows were scored by {copies} trained on {size} {others}{sample}."


def _keep_review(
    model: Any, result: Evaluation, importance: Callable[[], dict[str, float]]
) -> None:
    review = result.review.without_rows()
    update_checks(model, review=review, importance=importance() if can_be_viewed(model) else {})


def _is_enough(data: Dataset) -> bool:
    target = data.target
    units = np.arange(len(data)) if target.groups is None or data.is_forward else target.groups
    return len(np.unique(units[target.weights > 0])) >= _FEWEST_CHECKED


def _enough_folds(data: Dataset, seed: int) -> list[Split]:
    if not _is_enough(data):
        return []
    if data.is_forward:
        return forecast_splits(data)
    splits = Splitting(5, seed=seed).of(data.target, data.copies)
    if data.groups is not None:  # a group's error shows only once
        return splits
    held_out = np.cumsum([len(test) for _, test in splits])
    enough = _ENOUGH_ANSWERS if votes_of(data.target).max() == 1 else _ENOUGH_CHECKED
    return splits[: held_out.searchsorted(enough) + 1]
