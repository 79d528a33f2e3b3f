from typing import Any

import numpy as np

from ldlkit import metrics
from ldlkit.datasets import Dataset
from ldlkit.incomplete import fill_gaps
from ldlkit.workflow.effects.sample import Sample
from ldlkit.workflow.effects.subjects import MOST_COLUMNS, subjects_of
from ldlkit.workflow.effects.view import ModelView, each_predicted, replaced

_MOST_ROWS = 1000
_PREDICTIONS = 20_000


def permutation_importance(model: Any, data: Dataset, *, seen: bool = False) -> dict[str, float]:
    """The rise in KL when one of the user's columns is shuffled, with any near copies of it.

    On rows that the model has `seen`, its own predictions stand in for the true shares, or all
    that it learned by heart would count. scikit-learn's function would prepare the whole table
    again for each column. What is on offer is never shuffled: it is a fact, and no guess.
    """
    view = ModelView.of(model)
    sample = Sample.of(view, data, _MOST_ROWS)
    subjects = [each for each in subjects_of(view, sample) if each.part.start not in view.offers]
    n_draws = min(_PREDICTIONS // min(len(view.parts), MOST_COLUMNS), _MOST_ROWS)
    rows = np.arange(n_draws) % len(sample)  # a small table is shuffled several times
    X, donors = sample.X[rows], sample.X[np.random.default_rng(0).permutation(rows)]
    shares, weights = view.shares(X), sample.weights(rows)
    D = shares if seen or not sample.data else fill_gaps(sample.data.shares[rows], shares)
    baseline = metrics.kl(D, shares, sample_weight=weights)
    shuffled = (replaced(X, each.positions, donors[:, each.positions]) for each in subjects)
    rises = {
        subject.name: round(metrics.kl(D, P, sample_weight=weights) - baseline, 12) + 0.0
        for subject, P in zip(subjects, each_predicted(view.shares, shuffled), strict=True)
    }
    return dict(sorted(rises.items(), key=lambda entry: -entry[1]))
