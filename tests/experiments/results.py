"""Data for comparisons, and comparisons with chosen scores."""

import numpy as np

from ldlkit import Comparison
from ldlkit.datasets import Dataset, make_distributions
from ldlkit.experiments.cells import Outcome, Scoring
from ldlkit.experiments.comparison import ComparedSet
from ldlkit.training.splits import Splitting


def numbered_rows(name="rows", seed=0, **extras):
    X, D = make_distributions(60, 4, 3, random_state=seed)
    return Dataset(name, np.column_stack([np.arange(60), X]), D, **extras)


def with_scores(scores, measure="kl"):
    """A comparison from scores[data][model], which lists a score, or None, for each fold."""

    def outcome(score):
        if score is None:
            return Outcome("failed", notes=["<i>broke</i>"])
        return Outcome("ok", scores={measure: score})

    first = next(iter(scores.values()))
    splitting = Splitting(len(next(iter(first.values()))))
    splits = splitting.of(numbered_rows().target)
    sets = {
        name: ComparedSet("60 rows", 60, splits, {m: [*map(outcome, s)] for m, s in part.items()})
        for name, part in scores.items()
    }
    scoring = Scoring([measure], "any", 1e-12, 3, 0)
    return Comparison(sets, dict.fromkeys(first, "Model()"), "k folds", scoring, "0.1.0")
