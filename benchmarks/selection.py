"""What default LDLSF names, beside the penalised fit that it starts from.

python benchmarks/selection.py [planted] [noise] [real]
"""

from dataclasses import replace

import numpy as np
from harness import Table, geometric_mean, problem, sections
from planted_features import Planted
from sklearn.model_selection import KFold

from ldlkit import LDLSF, datasets, metrics

SEEDS = range(7000, 7030)
DESIGNS = {
    "1,000 rows, 30 features, neighbours correlate by 0.6": Planted(),
    "neighbours correlate by 0.9": Planted(correlation=0.9),
    "blocks of five correlate by 0.8": Planted(correlation=0.8, pattern="blocks"),
    "all correlate by 0.5": Planted(correlation=0.5, pattern="all"),
    "200 rows": Planted(rows=200),
    "150 rows, 500 features": Planted(rows=150, features=500),
    "10,000 rows": Planted(rows=10_000),
    "3 labels": Planted(labels=3),
    "20 labels": Planted(labels=20),
    "5 votes a row": Planted(votes=5),
    "1 vote a row": Planted(votes=1),
    "a fifth of the signal": Planted(signal=0.2),
    "uneven votes as weights": Planted(uneven=True),
    "skewed features": Planted(values="skewed"),
    "rare flags": Planted(values="flags"),
    "every row three times": Planted(rows=300, repeats=3),
    "40 groups": Planted(groups=40),
    "softmax truth": Planted(truth="softmax"),
}
LINKS = {"identity": DESIGNS, "softmax": dict(list(DESIGNS.items())[-1:])}


def fits(design, link):
    for seed in SEEDS:
        given, common, specific = design.draw(seed)
        yield LDLSF(link=link).fit(**given), given, common, specific


def penalised(model):
    return LDLSF(model.alpha_specific_, model.alpha_common_)


def on_planted():
    table = Table(
        "Planted features",
        *["design", "link", "true features named %", "named that are noise %"],
        *["kind and labels right %", "refitted %", "penalised fit: noise %"],
    )
    for link, designs in LINKS.items():
        for name, design in designs.items():
            counts = []
            for model, given, common, specific in fits(design, link):
                found, true = model.selected_features(), common | set(specific)
                named, labels = set(found.sureness), found.specific.items()
                right = len(common & set(found.common)) + sum(
                    {label for label, own in labels if feature in own} == moved
                    for feature, moved in specific.items()
                )
                plain = penalised(model).fit(**given).coef_ if link == "identity" else model.coef_
                kept = set(np.flatnonzero(plain.any(axis=0)))
                sets = true, named, named & true, kept, kept - true
                counts.append([*map(len, sets), right, model.is_refit_])
            true, named, hits, kept, kept_noise, right, refits = np.mean(counts, axis=0)
            shares = hits / true, 1 - hits / named, right / hits, refits
            noise = kept_noise / kept if link == "identity" else np.nan
            table.row(name, link, *(100 * np.array([*shares, noise])))


def on_noise():
    table = Table("Pure noise", "design", "link", "runs", "runs that name none")
    for link, designs in LINKS.items():
        for name, design in designs.items():
            if "signal" not in name:
                models = [each[0] for each in fits(replace(design, signal=0), link)]
                silent = sum(not model.selected_features().sureness for model in models)
                table.row(name, link, len(models), silent)


def on_real():
    table = Table(
        "Ten folds of the benchmark sets",
        *["set", "KL", "penalised fit's KL", "ratio", "features", "named", "with a weight"],
        "refitted %",
    )
    ratios = []
    for name in filter(datasets.locate, datasets.BENCHMARKS):
        (X, D), folds = problem(name), []
        for train, test in KFold(10, shuffle=True, random_state=0).split(X):
            model = LDLSF().fit(X[train], D[train])
            plain = penalised(model).fit(X[train], D[train]) if model.is_refit_ else model
            losses = [metrics.kl(D[test], each.predict(X[test])) for each in (model, plain)]
            sizes = len(model.selected_features().sureness), model.coef_.any(axis=0).sum()
            folds.append([*losses, *sizes, 100 * model.is_refit_])
        ours, theirs, *rest = np.mean(folds, axis=0)
        ratios.append(ours / theirs)
        table.row(name, ours, theirs, f"{ratios[-1]:.4f}", X.shape[1], *rest)
    table.row("geometric mean", "", "", f"{geometric_mean(ratios):.4f}", *[""] * 4)


if __name__ == "__main__":
    sections(planted=on_planted, noise=on_noise, real=on_real)
