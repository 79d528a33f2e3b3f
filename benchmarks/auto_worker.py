"""Fits one entrant on the splits that auto.py sends."""

import pickle
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

N_PREDICTED = 100_000
PATIENCE = 50


def ldlkit(X, D, weights):
    """Each entrant gives a function that predicts, and one that saves."""
    from sklearn.pipeline import make_pipeline

    import ldlkit
    from ldlkit.tables import TablePreparation

    if isinstance(X, pd.DataFrame):
        model = make_pipeline(TablePreparation(), ldlkit.AutoLDL())
        model.fit(X, D, autoldl__sample_weight=weights)
    else:
        model = ldlkit.AutoLDL().fit(X, D, weights)
    return model.predict, lambda path: ldlkit.save(model, path)


def _row_for_each_label(X, D, weights):
    """Four fifths to learn from and the rest to stop by, as (features, label, weight)."""
    for part in train_test_split(np.arange(len(D)), test_size=0.2, random_state=0):
        rows, labels = np.nonzero(D[part])
        yield X.take(part[rows], axis=0), labels, weights[part[rows]] * D[part[rows], labels]


def _texts(X):
    return list(X.select_dtypes(exclude="number")) if isinstance(X, pd.DataFrame) else []


def catboost(X, D, weights):
    from catboost import CatBoostClassifier, Pool

    # Its target statistics ignore weights and leak among a row's copies, so it gets flags.
    levels = {name: X[name].value_counts().index[:254] for name in _texts(X)}

    def common(rows):
        kept = {name: rows[name].where(rows[name].isin(top), "") for name, top in levels.items()}
        return rows.assign(**kept) if kept else rows

    seen, unseen = (
        Pool(rows, labels, weight=weight, cat_features=_texts(X))
        for rows, labels, weight in _row_for_each_label(common(X), D, weights)
    )
    model = CatBoostClassifier(
        loss_function="MultiClass",
        classes_count=D.shape[1],
        one_hot_max_size=255,
        early_stopping_rounds=PATIENCE,
        allow_writing_files=False,
        verbose=False,
    ).fit(seen, eval_set=unseen)
    return lambda new: model.predict_proba(common(new)), model.save_model


def lightgbm(X, D, weights):
    import lightgbm

    levels = {name: pd.CategoricalDtype(X[name].unique()) for name in _texts(X)}

    def coded(rows):
        return rows.astype(levels) if levels else rows

    seen, unseen = (
        lightgbm.Dataset(rows, labels, weight=weight)
        for rows, labels, weight in _row_for_each_label(coded(X), D, weights)
    )
    settings = {"objective": "multiclass", "num_class": D.shape[1], "learning_rate": 0.05}
    stopping = lightgbm.early_stopping(PATIENCE, verbose=False)
    model = lightgbm.train(settings | {"verbose": -1}, seen, 1000, [unseen], callbacks=[stopping])
    return lambda new: model.predict(coded(new)), model.save_model


def seconds_of(job, *arguments):
    started = time.perf_counter()
    result = job(*arguments)
    return time.perf_counter() - started, result


def run(fit, X, D, weights, splits):
    """Mean seconds a fit, the test predictions, and the last model's size and prediction time."""
    X = pd.DataFrame(X) if isinstance(X, dict) else X
    seconds, predictions = [], []
    for train, test in splits:
        took, (predict, save) = seconds_of(fit, X.take(train, axis=0), D[train], weights[train])
        seconds.append(took)
        predictions.append(np.asarray(predict(X.take(test, axis=0))))
    with tempfile.TemporaryDirectory() as folder:
        save(str(path := Path(folder, "model")))
        megabytes = path.stat().st_size / 1e6
    many = X.take(np.arange(N_PREDICTED) % len(D), axis=0)
    return np.mean(seconds), np.vstack(predictions), megabytes, seconds_of(predict, many)[0]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    entrant, problems = globals()[sys.argv[1]], pickle.load(sys.stdin.buffer)
    features = np.random.default_rng(0).normal(size=(200, 3))
    shares = 0.1 + 0.8 * np.eye(2)[(features[:, 0] > 0).astype(int)]
    entrant(features, shares, np.ones(200))[0](features)  # imports and compilation are not timed
    Path(sys.argv[2]).write_bytes(pickle.dumps([run(entrant, *each) for each in problems]))
