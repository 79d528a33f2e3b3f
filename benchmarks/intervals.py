"""How often intervals hold: on planted data, on the UK's seats, and on benchmark sets.

    python benchmarks/intervals.py [rows] [times] [totals] [seats] [widths]

MODEL names another model than a quick linear one, and SEEDS (default 30) counts the seeds.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Table, problem, sections

import ldlkit

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import planted
from planted import LABELS, TRUE, ends, fitted, holds, shares

MODEL = os.environ.get("MODEL") or ldlkit.SABFGS(alpha=1.0)
SEEDS = range(int(os.environ.get("SEEDS", "30")))
BANDS = [0, 0.03, 0.1, 0.3, 0.6, 1]

DATED = {"features": [*planted.FEATURES, "month"]}
ROWS = {
    "200 votes": {},
    "200 votes, Dirichlet noise": {"noise": 0, "rho": 0.05},
    "200 votes, 100 rows": {"n_rows": 200},
    "1 or 10,000 votes": {"votes": (1, 10_000)},
    "2 to 1,000 votes": {"votes": (2, 5, 20, 100, 1000)},
    "5 votes, probability": {"votes": (5,), "rho": 0.1, "noise": 0},
    "1 vote, probability": {"votes": (1,), "noise": 0},
    "1 vote, weights, probability": {"votes": (1,), "noise": 0, "weighted": True},
    "1 vote, misfit, probability": {"votes": (1,), "noise": 0, "bend": 0.7, "n_rows": 4000},
    "weights of 9 on the noisy tenth": {"weighted": True},
    "new groups, after 10": {"n_groups": 20, "noise": 0.15},
    "new groups, after 40": {"n_groups": 80, "noise": 0.15},
}
TIMES = {
    "one series, --time": (
        1,
        {"noise": 0.02, "effects": False},
        {"time": "month", "features": ["month"]},
    ),
    "5 rows a month, --time": (5, {"noise": 0.1}, {"time": "month"}),
    "5 rows a month, a date": (5, {"noise": 0.1}, DATED),
    "a date that means nothing": (1, {"walk": 0}, DATED),
}
TOTALS = {
    "overdispersed": ({"noise": 0, "rho": 0.05}, "region"),
    "overdispersed, all rows": ({"noise": 0, "rho": 0.05}, "all"),
    "2 to 1,000 votes": ({"votes": (2, 5, 20, 100, 1000)}, "region"),
    "1 vote, probability": ({"votes": (1,), "noise": 0, "n_rows": 4000}, "region"),
    "weighted": ({"weighted": True}, "region"),
    "clustered": ({"n_groups": 60}, "region"),
    "clustered, all rows": ({"n_groups": 60}, "all"),
    "clustered, by cluster": ({"n_groups": 60}, "group"),
}


def halves(seed, design):
    """The model of the first half of a planted table, and the other half."""
    rows = planted.table(seed, **design)
    return fitted(MODEL, rows[: len(rows) // 2]), rows[len(rows) // 2 :]


def cells(result, rows, truth):
    """One line for each share, with whether its interval holds."""
    low, high = ends(result)
    parts = {"holds": holds(result, truth), "width": high - low, "share": result[LABELS].to_numpy()}
    found = pd.DataFrame({name: each.ravel() for name, each in parts.items()})
    return found.assign(**{name: np.repeat(rows[name].to_numpy(), 4) for name in rows})


def coverage_by(found, keys):
    def mean(part):
        return np.average(part["holds"], weights=part["weight"])

    return [f"{mean(part):.3f}" for _, part in found.groupby(keys, observed=True)]


def rows():
    columns = "all", "width", "by share: 0, .03, .1, .3, .6, 1", "by votes"
    table = Table("New rows at 0.9", "planted data", *columns)
    for name, design in ROWS.items():
        found, is_latent = [], name.endswith("probability")
        for seed in SEEDS:
            model, new = halves(seed, design)
            votes = np.inf if is_latent else "votes"
            result = ldlkit.predict_table(model, new, coverage=0.9, votes=votes)
            truth = new[TRUE] if is_latent else shares(new)
            found.append(cells(result, new[["votes", "weight"]], truth))
        found = pd.concat(found, ignore_index=True)
        keys = np.zeros(len(found)), pd.cut(found["share"], BANDS), "votes"
        overall, by_share, by_votes = (" ".join(coverage_by(found, each)) for each in keys)
        table.row(name, overall, found["width"].mean(), by_share, by_votes)


def times():
    columns = "all", "1-3 months ahead", "4-12", "13-24", "totals by month at 0.95"
    table = Table("Forecasts at 0.9", "planted data", *columns)
    for name, (per_month, design, options) in TIMES.items():
        found, totals = [], []
        for seed in SEEDS:
            every = planted.table(seed, 120 * per_month, n_times=120, votes=(10_000,), **design)
            model, new = fitted(MODEL, every[: 96 * per_month], **options), every[96 * per_month :]
            new = new.assign(ahead=1 + np.arange(len(new)) // per_month)
            result = ldlkit.predict_table(model, new, coverage=0.9)
            found.append(cells(result, new[["ahead", "weight"]], shares(new)))
            by_month = pd.DataFrame(shares(new)).groupby(new["ahead"].to_numpy()).mean()
            totals.append(holds(ldlkit.predict_table(model, new, by="month"), by_month))
        found = pd.concat(found, ignore_index=True)
        ahead = coverage_by(found, pd.cut(found["ahead"], [0, 3, 12, 24]))
        table.row(name, f"{found['holds'].mean():.3f}", *ahead, f"{np.mean(totals):.3f}")


def totals():
    table = Table("Totals at 0.95", "planted data", "by", "shares", "wins")
    for name, (design, by) in TOTALS.items():
        found = []
        for seed in SEEDS:
            model, new = halves(seed, design)
            is_latent = name.endswith("probability")
            votes = None if is_latent else "votes"
            result = ldlkit.predict_table(model, new, by=by, weight="weight", votes=votes)
            truth = new[TRUE].to_numpy() if is_latent else shares(new)
            keys = pd.factorize(new.get(by, np.zeros(len(new))))[0]
            members = keys == np.arange(keys.max() + 1)[:, None]
            weights = members * new["weight"].to_numpy()
            ties = np.random.default_rng(seed).random(truth.shape) * 1e-9
            wins = members @ np.eye(4)[(truth + ties).argmax(axis=1)]
            means = weights @ truth / weights.sum(axis=1, keepdims=True)
            found.append([holds(result, means).mean(), holds(result, wins, "{}_wins").mean()])
        table.row(name, by, *(f"{each:.3f}" for each in np.mean(found, axis=0)))


def seats():
    """The default model; each seat is predicted once, by a model of the other two thirds."""
    every = pd.read_csv(Path(os.environ["LDLKIT_TABLES"], "uk_seats.csv")).drop(columns="split")
    parties = list(every.loc[:, "con":"other"])
    true = every[parties].div(every[parties].sum(axis=1), axis=0)
    folds = np.random.default_rng(0).permutation(len(every)) % 3
    parts = []
    for fold in range(3):
        model, _ = ldlkit.fit_and_check("auto", ldlkit.read_dataset(every[folds != fold], parties))
        new = every[folds == fold]
        parts.append(ldlkit.predict_table(model, new, coverage=0.9).set_axis(new.index))
    result = pd.concat(parts).sort_index()
    low, high = (result[[f"{p}_{end}" for p in parties]].to_numpy() for end in ("low", "high"))
    held = ((low <= true) & (true <= high))[true > 0].astype(float).mean()
    table = Table("UK seats at 0.9", "", *parties, "width")
    table.row("seats", *(true > 0).sum(), "")
    table.row("coverage", *(f"{each:.2f}" for each in held), f"{(high - low)[true > 0].mean():.3f}")


def widths():
    """One model on half of the rows; the other half is split evenly to calibrate and to test."""
    columns = "each share", "width", "width with one scale", "ratio", "top label", "set size"
    table = Table("Benchmark sets at 0.9", "set", *columns)
    names = "SJAFFE SBU_3DFE Emotion6 Natural_Scene M2B SCUT_FBP Movie Yeast_heat Yeast_spo5"
    for name in names.split():
        X, D = problem(name)
        seen, unseen = np.array_split(np.random.default_rng(0).permutation(len(X)), 2)
        model, found = ldlkit.fit_dataset(MODEL, (X[seen], D[seen])), []
        for seed in SEEDS:
            known, new = np.array_split(np.random.default_rng(seed).permutation(unseen), 2)
            ldlkit.calibrate(model, X[known], D[known])
            (low, high), true = ldlkit.predict_intervals(model, X[new]), D[new]
            sets = ldlkit.predict_sets(model, X[new])
            before = one_scale_widths(D[known], model.predict(X[known]), model.predict(X[new]))
            is_top = (sets * true).max(axis=1) == true.max(axis=1)
            parts = (low <= true) & (true <= high), high - low, before, is_top, sets.sum(axis=1)
            found.append([part.mean() for part in parts])
        held, width, before, top, size = np.mean(found, axis=0)
        table.row(name, held, width, before, f"{width / before:.3f}", top, size)


def one_scale_widths(D, P, new):
    """Of plain split conformal intervals, as model files of formats 1 and 2 give them."""

    def scale(P):
        return np.sqrt(P * (1 - P) + 0.05 / P.shape[1])

    errors = np.sort(np.abs(D - P) / scale(P), axis=0)
    reach = errors[int(np.ceil(0.9 * (len(D) + 1))) - 1] * scale(new)
    return np.minimum(new + reach, 1) - np.maximum(new - reach, 0)


if __name__ == "__main__":
    sections(rows=rows, times=times, totals=totals, seats=seats, widths=widths)
