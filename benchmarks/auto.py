"""AutoLDL beside release 0.2.0, CatBoost and LightGBM, and its growth with the rows.

LDLKIT_TABLES names the folder of real tables, and LDLKIT_OLD_PYTHON a Python with ldlkit 0.2.0.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from clock import measured
from harness import Table, geometric_mean, problem, run_process, sections
from sklearn.model_selection import KFold

import ldlkit
from ldlkit import AutoLDL, metrics

DEVELOPED_ON = "counties", "survey", "EmoBank", "Emotion6"
NOT_DEVELOPED_ON = "books", "UK seats", "M2B", "Yeast_spo"
SCRATCH = tempfile.TemporaryDirectory()


def read(name, **options):
    return pd.read_csv(Path(os.environ["LDLKIT_TABLES"], name), **options)


def counties():
    table, labels = read("county_votes.csv"), ["trump16", "clinton16", "otherpres16"]
    table = table[table[labels].sum(axis=1) > 0]
    return table[["state", *table.loc[:, "total_population":]]], table[labels].fillna(0), None


def survey():
    table = read("survey.csv").query("Q3_1 > 0")
    return table.loc[:, "ppage":], pd.get_dummies(table["Q3_1"]), table["weight"].to_numpy()


def emobank():
    ratings, items = read("emobank_ratings.csv"), read("emobank_items.tsv", sep="\t", index_col=0)
    items, votes = items.align(pd.crosstab(ratings["id"], ratings["V"]), "inner", axis=0)
    return items, votes, None


def books():
    table = read("books.csv")
    features = "authors", "original_publication_year", "language_code", "books_count"
    return table[[*features, "work_text_reviews_count"]], table.loc[:, "ratings_1":], None


def uk_seats():
    table = read("uk_seats.csv")
    votes = table.loc[:, "con":"other"]
    return table.drop(columns=[*votes, "ons_id", "split"]), votes, None


TABLES = {
    "counties": counties,
    "survey": survey,
    "EmoBank": emobank,
    "books": books,
    "UK seats": uk_seats,
}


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


def results(python, entrant, jobs):
    """For each job: seconds a fit, KL, megabytes, and seconds to predict 100,000 rows."""
    worker, answer = Path(__file__).with_name("auto_worker.py"), Path(SCRATCH.name, "answer")
    own_path = {} if python == sys.executable else {"PYTHONPATH": ""}
    command = python, worker, entrant, answer
    subprocess.run(command, input=pickle.dumps(jobs), env=os.environ | own_path, check=True)
    found = []
    for (_, D, weights, splits), (seconds, P, *rest) in zip(
        jobs, pickle.loads(answer.read_bytes()), strict=True
    ):
        tested = np.concatenate([test for _, test in splits])
        found.append([seconds, metrics.kl(D[tested], P, sample_weight=weights[tested]), *rest])
    return np.array(found)


def side_by_side():
    names = DEVELOPED_ON + NOT_DEVELOPED_ON
    jobs = [job(name) for name in names]
    found = {
        "auto": results(sys.executable, "ldlkit", jobs),
        "0.2.0": results(os.environ["LDLKIT_OLD_PYTHON"], "ldlkit", jobs),
        "CatBoost": results(sys.executable, "catboost", jobs),
        "LightGBM": results(sys.executable, "lightgbm", jobs),
    }
    titles = "Seconds a fit", "KL", "File, MB", "Seconds to predict 100,000 rows"
    for title, figures in zip(titles, np.array(list(found.values())).T, strict=True):
        table, digits = Table(title, "set", *found), 5 if title == "KL" else 3
        for name, row in zip(names, figures, strict=True):
            table.row(name, *(f"{figure:.{digits}g}" for figure in row))
        ratios = figures / figures[:, :1]
        table.row("over auto, geometric mean", *(f"{geometric_mean(r):.3f}" for r in ratios.T))


def evaluate():
    """The whole command, on the counties."""
    features, votes, _ = counties()
    pd.concat([features, votes], axis=1).to_csv(path := Path(SCRATCH.name, "c.csv"), index=False)
    command = "-m", "ldlkit", "evaluate", path, "--labels", ",".join(votes), "--model", "auto"
    ours = run_process(sys.executable, *command)[0]
    old = run_process("env", "PYTHONPATH=", os.environ["LDLKIT_OLD_PYTHON"], *command)[0]
    Table("Seconds for `ldlkit evaluate`", "auto", "0.2.0", "ratio").row(ours, old, old / ours)


def growth():
    X, D = ldlkit.datasets.make_distributions(1_020_000, 20, 5, curvature=0.5, random_state=2027)
    table = Table("AutoLDL on 20 features, 5 labels", "rows", "seconds", "more MB", "KL", "file MB")
    AutoLDL().fit(X[:200], D[:200])
    for n_rows in 10_000, 100_000, 1_000_000:
        seconds, megabytes, model = measured(partial(AutoLDL().fit, X[:n_rows], D[:n_rows]))
        ldlkit.save(model, path := Path(SCRATCH.name, "model.ldl"))
        kl = metrics.kl(D[-20_000:], model.predict(X[-20_000:]))
        table.row(f"{n_rows:,}", seconds, megabytes, f"{kl:.5f}", path.stat().st_size / 1e6)


if __name__ == "__main__":
    sections(side_by_side=side_by_side, evaluate=evaluate, growth=growth)
