"""Six methods that add a term to sa-bfgs, at their defaults, against it on the same rows.

python benchmarks/terms.py [planted] [real]
"""

import numpy as np
from harness import Table, problem, sections
from planted_terms import PLANTED, planted
from sklearn.model_selection import KFold

from ldlkit import SABFGS, metrics
from ldlkit.estimators.registry import create

SEEDS = range(5000, 5020)
REAL = [
    "SJAFFE",
    "SBU_3DFE",
    "Emotion6",
    "Natural_Scene",
    "M2B",
    "FG-Net",
    "Yeast_cdc",
    "Yeast_spo",
]
COLUMNS = "measure", "sa-bfgs", "method's", "gain %", "standard error %", "KL change %", "term kept"


def with_plain(X, D, X_test, D_test):
    return X, D, X_test, D_test, SABFGS().fit(X, D).predict(X_test)


def paired(method, splits):
    """The cells of `COLUMNS`. A positive gain is for the method."""
    measure, rows = metrics.get(PLANTED[method][2]), []
    for X, D, X_test, D_test, plain in splits:
        model = create(method).fit(X, D)
        both = plain, model.predict(X_test)
        scores = [each(D_test, P) for each in (measure, metrics.kl) for P in both]
        rows.append([*scores, model.reduces_to_ is None])
    theirs, ours, their_kl, our_kl, kept = np.transpose(rows)
    gains = 100 * (ours - theirs if measure.larger_is_better else theirs - ours) / theirs.mean()
    return (
        measure.__name__,
        theirs.mean(),
        ours.mean(),
        gains.mean(),
        gains.std(ddof=1) / len(gains) ** 0.5,
        100 * (our_kl.mean() / their_kl.mean() - 1),
        f"{kept.sum():.0f} of {len(kept)}",
    )


def on_planted():
    table = Table("Planted structure", "method", "rows", "contrast", *COLUMNS)
    for method in PLANTED:
        for n_rows, contrast in (200, 1.0), (200, 0.1), (800, 1.0):
            splits = (with_plain(*planted(method, seed, n_rows, contrast)) for seed in SEEDS)
            table.row(method, n_rows, contrast, *paired(method, splits))


def on_real():
    """The folds share training rows, so the standard errors here are on the low side."""
    table = Table("Benchmark sets", "set", "method", *COLUMNS)
    for name in REAL:
        X, D = problem(name)
        folds = KFold(3, shuffle=True, random_state=SEEDS[0]).split(X)
        splits = [with_plain(X[train], D[train], X[test], D[test]) for train, test in folds]
        for method in PLANTED:
            table.row(name, method, *paired(method, splits))


if __name__ == "__main__":
    sections(planted=on_planted, real=on_real)
