"""What lets a saved model be explained, and state its coverage, without its data."""

from typing import Any

import numpy as np

from ldlkit.conformal import Conformal
from ldlkit.datasets import Dataset
from ldlkit.estimators.scoring import final_step, predict_distribution
from ldlkit.experiments import evaluation
from ldlkit.experiments.fitting import fit_dataset
from ldlkit.experiments.splits import k_fold
from ldlkit.explanations.importance import permutation_importance
from ldlkit.explanations.view import linear_coef
from ldlkit.review import Review

_FEWEST_CHECKED = 10
_ENOUGH_CHECKED = 100
_MOST_CHECKED = 20_000


def check_on_held_out(model: Any, data: Dataset) -> Review | None:
    """Fit a copy on four fifths of the rows, and keep with `model` how it did on the rest.

    `explain` and conformal prediction then work on the saved model without its data. What is kept
    is sorted errors and a `Review`, which has the names and shares of the ten worst rows. Small
    data takes further folds, until 100 rows were held out. Under ten rows or groups give None.
    """
    if len(data) > _MOST_CHECKED:
        data = data.take(np.sort(np.random.default_rng(0).permutation(len(data))[:_MOST_CHECKED]))
    if (len(data) if data.groups is None else len(np.unique(data.groups))) < _FEWEST_CHECKED:
        return None
    estimator, importance = final_step(model), {}
    rows, predictions = [], []
    scores: dict[tuple[str, int], dict[str, float]] = {}
    for fold, (train, test) in enumerate(k_fold(data, 5, seed=0)):
        seen, unseen = data.take(train), data.take(test)
        copy = fit_dataset(model, seen)
        rows.append(test)
        predictions.append(np.asarray(predict_distribution(copy, unseen.X)))
        of_fold = evaluation.scores_beside_trivial(copy, seen, unseen, predictions[-1])
        scores |= {(name, fold): values for name, values in of_fold.items()}
        if fold == 0 and linear_coef(estimator) is None:
            importance = permutation_importance(copy, unseen)
        if sum(map(len, rows)) >= _ENOUGH_CHECKED:
            break
    checked, P = data.take(np.concatenate(rows)), np.concatenate(predictions)
    basis = f"{len(checked):,} rows were scored by a copy trained on {len(seen):,} others."
    review = evaluation.review_of(
        checked, P, evaluation.summarise(evaluation.fold_table(scores)), basis
    )
    estimator.held_out_check_ = review, importance
    if not data.has_gaps:
        estimator.conformal_ = Conformal.of(checked.shares, P)
    return review
