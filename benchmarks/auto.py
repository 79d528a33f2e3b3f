"""AutoLDL beside CatBoost and LightGBM, and its growth with the rows."""

import pickle
import subprocess
import sys
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from clock import measured
from harness import Table, faster_by, geometric_mean, problem, sections
from real_tables import DEVELOPED_ON, UNSEEN
from sklearn.model_selection import KFold

import ldlkit
from ldlkit import AutoLDL, metrics

TABLES = DEVELOPED_ON | UNSEEN
PEERS = "CatBoost", "LightGBM"
SCRATCH = tempfile.TemporaryDirectory()


def job(name):
    """X, D, weights, and as many of five folds as it takes to test 600 rows."""
    X, D, weights = TABLES[name]() if name in TABLES else (*problem(name), None)
    if isinstance(X, pd.DataFrame):  # as plain arrays, which any version of pandas can take
        X = X.fillna(dict.fromkeys(X.select_dtypes(exclude="number"), "none"))
        X = {column: X[column].to_numpy() for column in X}
    D = np.asarray(D, dtype=float)
    splits = list(KFold(5, shuffle=True, random_state=0).split(D))[: -(-3000 // len(D))]
    weights = np.ones(len(D)) if weights is None else weights
    return X, D / D.sum(axis=1, keepdims=True), weights, splits


def results(entrant, jobs):
    """For each job: seconds a fit, KL, megabytes, and seconds to predict 100,000 rows."""
    worker, answer = Path(__file__).with_name("auto_worker.py"), Path(SCRATCH.name, "answer")
    subprocess.run([sys.executable, worker, entrant, answer], input=pickle.dumps(jobs), check=True)
    found = []
    for (_, D, weights, splits), (seconds, P, *rest) in zip(
        jobs, pickle.loads(answer.read_bytes()), strict=True
    ):
        tested = np.concatenate([test for _, test in splits])
        found.append([seconds, metrics.kl(D[tested], P, sample_weight=weights[tested]), *rest])
    return np.array(found)


def constant_kl(_, D, weights, splits):
    means = [
        np.tile(np.average(D[train], 0, weights[train]), (len(test), 1)) for train, test in splits
    ]
    tested = np.concatenate([test for _, test in splits])
    return metrics.kl(D[tested], np.vstack(means), sample_weight=weights[tested])


def side_by_side(title, names):
    jobs = [job(name) for name in names]
    found = np.stack([results(each.lower(), jobs) for each in ("ldlkit", *PEERS)], axis=1)
    found = np.concatenate([found, np.exp(np.log(found).mean(axis=0, keepdims=True))])
    constants = [constant_kl(*each) for each in jobs]
    columns = [
        *(f"{name}: KL" for name in ("constant", "auto", *PEERS)),
        *(f"{name}: file, MB" for name in ("auto", *PEERS)),
        *("fit, s", *(f"fit: faster by, {name}" for name in PEERS)),
        *("predict 100,000 rows, s", *(f"predict: faster by, {name}" for name in PEERS)),
    ]
    table = Table(title, "set", *columns)
    for name, constant, figures in zip(
        [*names, "geometric mean"], [*constants, geometric_mean(constants)], found, strict=True
    ):
        fit, kl, megabytes, predict = figures.T
        times = ([own, *(faster_by(own, s) for s in rest)] for own, *rest in (fit, predict))
        table.row(name, constant, *kl, *megabytes, *chain(*times))


def unseen():
    side_by_side("Unseen tables", UNSEEN)


def developed_on():
    side_by_side("Used in development", [*DEVELOPED_ON, "Emotion6", "M2B", "Yeast_spo"])


def growth():
    X, D = ldlkit.datasets.make_distributions(1_020_000, 20, 5, curvature=0.5, random_state=2027)
    table = Table("Growth", "rows", "seconds", "more MB", "KL", "file MB")
    AutoLDL().fit(X[:200], D[:200])
    for n_rows in 10_000, 100_000, 1_000_000:
        seconds, megabytes, model = measured(partial(AutoLDL().fit, X[:n_rows], D[:n_rows]))
        ldlkit.save(model, path := Path(SCRATCH.name, "model.ldl"))
        kl = metrics.kl(D[-20_000:], model.predict(X[-20_000:]))
        table.row(f"{n_rows:,}", seconds, megabytes, f"{kl:.5f}", path.stat().st_size / 1e6)


if __name__ == "__main__":
    sections(unseen=unseen, developed_on=developed_on, growth=growth)
