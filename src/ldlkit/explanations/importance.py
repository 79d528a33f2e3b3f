from typing import Any

import numpy as np

from ldlkit import metrics
from ldlkit.datasets import Dataset
from ldlkit.explanations.view import ModelView
from ldlkit.incomplete import fill_gaps

_MOST_ROWS = 1000
_MOST_COLUMNS = 2000
_PREDICTIONS = 30_000


def permutation_importance(model: Any, data: Dataset) -> dict[str, float]:
    """The rise in KL when one of the user's columns is shuffled; empty past 2000 columns.

    scikit-learn's function would prepare the whole table again for each column.
    """
    view = ModelView.of(model)
    if len(view.columns) > _MOST_COLUMNS:
        return {}
    random = np.random.default_rng(0)
    n_draws = int(np.clip(_PREDICTIONS // len(view.columns), 30, _MOST_ROWS))
    sample = data.take(random.permutation(len(data))[:n_draws])
    prepared = view.prepare(sample.X)
    known = fill_gaps(sample.shares, view.shares(prepared))
    rows = np.arange(n_draws) % len(sample)  # a small table is shuffled several times
    X, D, donors = prepared[rows], known[rows], prepared[random.permutation(rows)]
    weights = None if sample.weights is None else sample.weights[rows]
    baseline = metrics.kl(D, view.shares(X), sample_weight=weights)

    importance = {}
    for column, part in view.columns.items():
        shuffled = X.copy()
        shuffled[:, part] = donors[:, part]
        importance[column] = metrics.kl(D, view.shares(shuffled), sample_weight=weights) - baseline
    return dict(sorted(importance.items(), key=lambda entry: -entry[1]))
