"""How often the error bars of effects hold on planted data. Nothing is timed.

python benchmarks/effects.py [intervals] [folds]
"""

import numpy as np
import pandas as pd
from harness import Table, sections
from scipy import special

from ldlkit import explain, fit_dataset
from ldlkit.datasets import Dataset

N_ROWS, N_GROUPS = 400, 25
DESIGNS = "overdispersed", "weighted", "clustered", "one answer"


def true_shares(X, is_ordered):
    scores = 0.6 * X["amount"] + 0.15 * X["skewed"] - 0.7 * X["flag"]
    if is_ordered:
        below = special.expit(np.array([-0.8, 0.7]) - scores.to_numpy()[:, None])
        return np.diff(below, prepend=0, append=1)
    return special.softmax(np.c_[scores, 0.4 * X["flag"] - 0.3 * X["amount"], 0 * scores], axis=1)


def planted(design, is_ordered, seed):
    random = np.random.default_rng(seed)
    groups = random.integers(0, N_GROUPS, N_ROWS)
    amount = 0.7 * (random.normal(size=N_GROUPS)[groups] + random.normal(size=N_ROWS))
    skewed, flag = random.lognormal(0, 0.8, N_ROWS), random.integers(0, 2, N_ROWS)
    X = pd.DataFrame({"amount": amount, "skewed": skewed, "flag": flag})
    P, weights = true_shares(X, is_ordered), None
    votes = np.ones(N_ROWS, int) if design == "one answer" else random.integers(5, 100, N_ROWS)
    if design == "clustered":  # a group's votes lean together, and each keeps its own odds
        leanings = 0.3 * random.normal(size=N_GROUPS)[groups, None]
        cuts = special.ndtri(P.cumsum(axis=1)[:, :-1])
        P = np.diff(special.ndtr((cuts - leanings) / np.sqrt(1 - 0.3**2)), prepend=0, append=1)
    elif design != "one answer":
        P = np.array([random.dirichlet(10 * row) for row in P])
    if design == "weighted":
        weights = random.lognormal(0.5 * flag, 0.6)
    D, groups = random.multinomial(votes, P), groups if design == "clustered" else None
    return Dataset(design, X, D, weights, groups, votes=votes, is_ordered=is_ordered)


def true_effects(explanation, data):
    X, found = data.X, {}
    for name, feature in explanation.features.iterrows():
        before = X.assign(**{name: 0}) if feature["is_flag"] else X
        after = before.assign(**{name: before[name] + feature["step"]})
        changes = true_shares(after, data.is_ordered) - true_shares(before, data.is_ordered)
        found[name] = np.average(changes, axis=0, weights=data.weights)
    return np.array(list(found.values()))


def coverage(model, design, n_seeds, folds=None):
    held = []
    for seed in range(n_seeds):
        data = planted(design, model == "ordered-logit", seed)
        fitted = fit_dataset(model, data)
        explanation = explain(fitted, data, folds=folds) if folds else explain(fitted)
        misses = np.abs(explanation.effects - true_effects(explanation, data))
        held += (misses <= explanation.margin).to_numpy().ravel().tolist()
    return f"{np.mean(held):.3f}"


def intervals(n_seeds=150):
    table = Table("Coverage at 0.95", "model", *DESIGNS)
    for model in "logit", "ordered-logit", "dirichlet":
        table.row(model, *(coverage(model, design, n_seeds) for design in DESIGNS))


def folds(n_seeds=10):
    table = Table("Within two fold errors", "model", "overdispersed")
    for model in "sa-bfgs", "ldlsf", "forest", "auto":
        table.row(model, coverage(model, "overdispersed", n_seeds, folds=5))


if __name__ == "__main__":
    sections(intervals=intervals, folds=folds)
