"""What lets a saved model be explained, and state its coverage, without its data."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ldlkit._support.types import Array, Data
from ldlkit.datasets import Dataset
from ldlkit.estimators.scoring import final_step, predict_distribution
from ldlkit.tables.streams import StreamedDataset
from ldlkit.training.splits import Folds, Split, Splitting
from ldlkit.training.target import Target
from ldlkit.workflow.conformal import Conformal
from ldlkit.workflow.data_sources import as_dataset, in_label_order
from ldlkit.workflow.effects.keeping import keep_effects
from ldlkit.workflow.effects.stability import FoldCopies
from ldlkit.workflow.effects.view import can_be_viewed, linear_coef
from ldlkit.workflow.explanations.importance import permutation_importance
from ldlkit.workflow.fitting import as_estimator, fit_copy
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
    keep_effects(model, data)
    splitting = Splitting(folds, repeats, test_size, train_share, seed)
    if splitting == Splitting(seed=seed) and splitting.is_random(data.target):
        data = _sample(data, seed)
        splits = _enough_folds(data, replace(splitting, folds=5))
    else:
        splits = splitting.of(data.target, data.copies)
    if not splits:
        return None
    checks = [(rows[1], Fold.of(model, data, rows)) for rows in splits]
    n_tested = len(np.unique(np.concatenate([held_out for _, held_out in splits])))
    basis = f"{n_tested:,} rows were scored by a copy trained on {len(splits[-1][0]):,} others."
    first = checks[0][1]
    copies = FoldCopies([fold.fitted for _, fold in checks], data, len(first.P) / len(data))
    keep_effects(model, data, copies)
    return _keep(
        model, data, checks, basis, lambda: permutation_importance(first.fitted, first.unseen)
    )


def fit_and_check(model: Any, data: Any) -> tuple[Any, Review | None]:
    """`fit_dataset` and `check_on_held_out`, as `ldlkit fit` runs them, with no needless fit.

    Given test rows are scored by the model itself, and the default model has out-of-fold
    predictions from its own fit.
    """
    learner_of(as_estimator(model), "checked")
    data = data if isinstance(data, StreamedDataset) else as_dataset(data)
    rows = data.sample if isinstance(data, StreamedDataset) else data
    held_out: list[tuple[Target, Array]] = []
    fitted = fit_copy(model, data, on_held_out=lambda *found: held_out.append(found))
    keep_effects(fitted, rows)
    if rows.is_test is not None:
        return fitted, _check_on_test_rows(fitted, rows)
    # A fit sees only prepared features, in which it may not know the copies of a table's row.
    if held_out and _is_enough(rows) and rows.copies is None:
        return fitted, _check_out_of_fold(fitted, rows, *held_out[0])
    return fitted, check_on_held_out(fitted, rows)


def _check_on_test_rows(model: Any, data: Dataset) -> Review:
    ((train, test),) = Splitting().of(data.target)
    unseen = data.take(test)
    fold = Fold(data.take(train), unseen, model, np.asarray(predict_distribution(model, unseen.X)))
    basis = f"{len(test):,} given test rows were scored, after training on {len(train):,} others."
    return _keep(model, data, [(test, fold)], basis, lambda: permutation_importance(model, unseen))


def _check_out_of_fold(model: Any, data: Dataset, target: Target, P: Array) -> Review:
    shares = pd.DataFrame(target.shares, columns=target.labels)
    scored = Dataset(data.name, np.zeros((len(P), 1)), shares, target.weights)
    basis = f"{len(P):,} rows were each scored by parts of the model that had not seen them."
    checks = [(np.arange(len(P)), Fold(scored, scored, model, P))]
    return _keep(
        model, scored, checks, basis, lambda: permutation_importance(model, data, seen=True)
    )


def _keep(
    model: Any,
    data: Dataset,
    checks: list[tuple[Array, Fold]],
    basis: str,
    importance: Callable[[], dict[str, float]],
) -> Review:
    """`checks` are folds, each with the positions of the rows that it tests."""
    measuring = Measuring(usable_measures([data]))
    scored = [(rows, fold.P, fold.scores_beside_trivial(model, measuring)) for rows, fold in checks]
    result = Evaluation.of(data, scored, basis)
    is_opaque = linear_coef(final_step(model)) is None and can_be_viewed(model)
    review = result.review.without_rows()
    update_checks(model, review=review, importance=importance() if is_opaque else {})
    if not data.has_gaps:
        rows = result.tested
        update_checks(model, conformal=Conformal.of(data.shares[rows], result.predictions[rows]))
    return result.review


def _is_enough(data: Dataset) -> bool:
    target = data.target
    units = np.arange(len(data)) if target.groups is None else target.groups
    return len(np.unique(units[target.weights > 0])) >= _FEWEST_CHECKED


def _sample(data: Dataset, seed: int) -> Dataset:
    if len(data) <= _MOST_CHECKED:
        return data
    return data.take(np.sort(np.random.default_rng(seed).permutation(len(data))[:_MOST_CHECKED]))


def _enough_folds(data: Dataset, splitting: Splitting) -> list[Split]:
    if not _is_enough(data):
        return []
    splits = splitting.of(data.target, data.copies)
    held_out = np.cumsum([len(test) for _, test in splits])
    return splits[: held_out.searchsorted(_ENOUGH_CHECKED) + 1]
