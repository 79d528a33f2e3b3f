"""What a user would write with pandas and scikit-learn in place of each command.

python peer_script.py COMMAND ridge|lasso DATA MODEL_FILE
"""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import MultiTaskLassoCV, RidgeCV
from sklearn.model_selection import KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

command, learner, data, stored = sys.argv[1:]
LABELS, stored = ["a", "b", "c"], Path(stored)

table = pd.read_csv(data, parse_dates=["day"], nrows=1000 if command == "explain" else None)
X = table.drop(columns=["id", *LABELS]).assign(day=table["day"].astype("int64"))
D = table[LABELS].to_numpy() / table[LABELS].to_numpy().sum(axis=1, keepdims=True)
preparation = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["region"]),
    remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    sparse_threshold=0,
)
model = make_pipeline(
    preparation, RidgeCV() if learner == "ridge" else MultiTaskLassoCV(alphas=20, cv=3)
)


def shares(model, X):
    P = np.maximum(model.predict(X), 0.005)
    return P / P.sum(axis=1, keepdims=True)


def minus_kl(model, X, D):
    return -np.mean(np.sum(D * np.log(np.maximum(D, 1e-300) / shares(model, X)), axis=1))


def bars(values):
    from matplotlib.figure import Figure

    figure = Figure()
    figure.subplots().bar(range(len(values)), values)
    figure.savefig(stored.with_suffix(".svg"))


if command == "fit":
    stored.write_bytes(pickle.dumps(model.fit(X, D)))
elif command == "predict":
    P = pd.DataFrame(shares(pickle.loads(stored.read_bytes()), X), table["id"], LABELS)
    P.assign(top_label=P.idxmax(axis=1)).to_csv(sys.stdout)
elif command == "explain":
    from sklearn.inspection import permutation_importance

    fitted = pickle.loads(stored.read_bytes())
    bars(permutation_importance(fitted, X, D, scoring=minus_kl, n_repeats=1).importances_mean)
else:
    folds = KFold(3, shuffle=True, random_state=0)
    scores = [
        -cross_validate(each, X, D, cv=folds, scoring=minus_kl)["test_score"].mean()
        for each in (model, DummyRegressor())
    ]
    print(scores[0])
    if command == "compare":
        bars(scores)
