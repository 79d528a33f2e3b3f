"""What lets a saved model be explained, and state its coverage, without its data."""

from typing import Any

import numpy as np

from ldlkit.datasets import Dataset
from ldlkit.estimators.scoring import final_step
from ldlkit.experiments import Evaluation
from ldlkit.experiments.folds import Fold
from ldlkit.experiments.inputs import as_dataset
from ldlkit.experiments.measuring import MEASURES, usable_measures
from ldlkit.training.splits import Split, k_fold
from ldlkit.workflow.conformal import Conformal
from ldlkit.workflow.explanations.importance import permutation_importance
from ldlkit.workflow.explanations.view import linear_coef
from ldlkit.workflow.review import Review
from ldlkit.workflow.table_model import update_checks

_FEWEST_CHECKED = 10
_ENOUGH_CHECKED = 100
_MOST_CHECKED = 20_000


def check_on_held_out(model: Any, data: Any) -> Review | None:
    """Fit a copy on four fifths of the rows, and keep with `model` how it did on the rest.

    `explain` and conformal prediction then work on the saved model without its data. What is kept
    is sorted errors and a `Review`, which has the names and shares of the ten worst rows. Small
    data takes further folds, until 100 rows were held out. Under ten rows or groups give None.
    """
    data = as_dataset(data)
    if len(data) > _MOST_CHECKED:
        data = data.take(np.sort(np.random.default_rng(0).permutation(len(data))[:_MOST_CHECKED]))
    if (len(data) if data.groups is None else len(np.unique(data.groups))) < _FEWEST_CHECKED:
        return None
    estimator, splits = final_step(model), _enough_splits(data)
    folds = [Fold.of(model, data, split) for split in splits]
    checked = data.take(np.concatenate([test for _, test in splits]))
    P = np.concatenate([fold.P for fold in folds])
    scores = [fold.scores_beside_trivial(usable_measures(MEASURES, data)) for fold in folds]
    basis = f"{len(P):,} rows were scored by a copy trained on {len(folds[-1].seen):,} others."
    review, importance = Evaluation.of(checked, scores, P, basis).review, {}
    if linear_coef(estimator) is None:
        importance = permutation_importance(folds[0].fitted, folds[0].unseen)
    update_checks(model, review=review, importance=importance)
    if not data.has_gaps:
        update_checks(model, conformal=Conformal.of(checked.shares, P))
    return review


def _enough_splits(data: Dataset) -> list[Split]:
    splits = k_fold(data.target, 5, seed=0)
    held_out = np.cumsum([len(test) for _, test in splits])
    return splits[: held_out.searchsorted(_ENOUGH_CHECKED) + 1]
