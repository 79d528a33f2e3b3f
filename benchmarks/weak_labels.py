"""The quality of learning from rows with gaps, and of label enhancement. Nothing is timed.

python benchmarks/weak_labels.py [gaps] [enhancement]
"""

import numpy as np
from harness import Table, problem, sections
from sklearn.model_selection import KFold

from ldlkit import SABFGS, IncomLDL, MeanDistribution, WInLDL
from ldlkit.enhancement import evaluate_recovery
from ldlkit.incomplete import hide_degrees

SETS = ["SJAFFE", "SBU_3DFE", "Emotion6", "Natural_Scene", "Yeast_cold", "Yeast_alpha", "Movie"]


def fits(X, D, seen):
    """Each way to deal with the gaps in `seen`, then the two references, which know all of D."""
    zeros, complete = np.nan_to_num(seen), ~np.isnan(seen).any(axis=1)
    yield IncomLDL().fit(X, seen)
    yield WInLDL().fit(X, seen)
    yield SABFGS().fit(X[zeros.any(axis=1)], zeros[zeros.any(axis=1)])
    yield SABFGS().fit(X[complete], seen[complete]) if complete.any() else None
    yield SABFGS().fit(X, D)
    yield MeanDistribution().fit(X, D)


def gaps():
    table = Table(
        "KL with 4 in 10 shares hidden",
        *("set", "incom-ldl", "win-ldl", "gaps as zeros", "complete rows only"),
        *("nothing hidden", "constant"),
    )
    for name in SETS:
        X, D = problem(name)
        seen = hide_degrees(D, 0.4, random_state=0)
        folds = [
            [
                -model.score(X[test], D[test]) if model else np.nan
                for model in fits(X[train], D[train], seen[train])
            ]
            for train, test in KFold(5, shuffle=True, random_state=0).split(X)
        ]
        table.row(name, *("no rows" if np.isnan(kl) else f"{kl:#.4g}" for kl in np.mean(folds, 0)))


def enhancement():
    scores = {name: evaluate_recovery(*problem(name)) for name in SETS}
    for measure in "kl", "chebyshev":
        table = Table(f"Recovery: {measure}", "set", *scores[SETS[0]].index)
        for name, result in scores.items():
            table.row(name, *result[measure])


if __name__ == "__main__":
    sections(gaps=gaps, enhancement=enhancement)
