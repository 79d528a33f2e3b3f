"""Tables whose true probabilities are known, for measuring how often intervals hold."""

import numpy as np
import pandas as pd

import ldlkit
from ldlkit.simplex import softmax

LABELS = ["a", "b", "c", "d"]
TRUE = [f"true_{label}" for label in LABELS]
FEATURES = ["x0", "x1", "x2", "region"]


def table(
    seed,
    n_rows=1200,
    *,
    votes=(200,),
    noise=0.3,
    rho=0,
    bend=0,
    n_groups=0,
    weighted=False,
    n_times=0,
    walk=0.06,
    effects=True,
):
    """Votes from a softmax of three numbers and a region, with the probabilities in `TRUE`.

    Scores have normal `noise`, or shares a Dirichlet's with `rho`. `bend` adds what no linear
    model can fit. Rows of a group, or of a time, share an effect; that of time is a random `walk`.
    Weights are 9 on a tenth of the rows, whose noise is three times as large.
    """
    random = np.random.default_rng(seed)
    X, region = random.normal(size=(n_rows, 3)), random.integers(4, size=n_rows)
    scores = X @ random.normal(0, 0.5, (3, 4)) + random.normal(0, 0.3, (4, 4))[region]
    scores *= effects
    scores += [0.7, 0.3, 0, -1] + bend * np.outer(X[:, 0] * X[:, 1], [1, -1, 0, 0])
    frame = pd.DataFrame(X, columns=FEATURES[:3]).assign(region=np.array(list("NESW"))[region])
    frame["weight"] = np.where(weighted & (random.random(n_rows) < 0.1), 9, 1)
    scores += noise * np.sqrt(frame[["weight"]].to_numpy()) * random.normal(size=scores.shape)
    if n_groups:
        frame["group"] = group = np.arange(n_rows) * n_groups // n_rows
        scores += random.normal(0, 0.4, (n_groups, 4))[group]
    if n_times:
        time = np.arange(n_rows) * n_times // n_rows
        frame["month"] = pd.date_range("2000-01-01", periods=n_times, freq="MS")[time]
        scores += random.normal(0, walk, (n_times, 4)).cumsum(axis=0)[time]
    true = softmax(scores)
    if rho:
        true = random.gamma(true * (1 / rho - 1)) + 1e-12
    frame[TRUE] = true = true / true.sum(axis=1, keepdims=True)
    frame["votes"] = random.choice(votes, n_rows)
    frame[LABELS] = random.multinomial(frame["votes"], true)
    return frame


def fitted(model, rows, features=FEATURES, **options):
    """As `ldlkit fit` would, with each role that the table has."""
    roles = {"weight": "weight"} if rows["weight"].nunique() > 1 else {}
    roles |= {"group": "group"} if "group" in rows else {}
    data = ldlkit.read_dataset(rows, LABELS, features=features, **roles, **options)
    return ldlkit.fit_and_check(model, data)[0]


def ends(result, pattern="{}"):
    """The lower and the upper ends in a table of predictions."""
    names = [pattern.format(label) for label in LABELS]
    return (result[[f"{name}_{end}" for name in names]].to_numpy() for end in ("low", "high"))


def holds(result, truth, pattern="{}"):
    low, high = ends(result, pattern)
    return (low - 1e-12 <= np.asarray(truth)) & (np.asarray(truth) <= high + 1e-12)


def shares(rows):
    return rows[LABELS].to_numpy() / rows[["votes"]].to_numpy()
