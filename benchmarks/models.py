"""Every method at its defaults, tuning included, beside its peer, on one core.

    python benchmarks/models.py [MODEL ...] [--sets small,SJAFFE]

Losses are on 1,000 further rows, or on the first of ten folds of a real set: KL, or 0/1 loss for
a classifier. The incomplete learners train with 40% of the shares hidden. Enhancement recovers
the training rows from yes/no labels. "given_s" is the fit with the settings that tuning chose.

A peer in capitals is PyLDL's class or its nearest relative, which does not tune. The others are in
general_peers.py. A peer is stopped at three times our time or 4 s, and its loss is then unknown.
"""

import argparse
import os
import warnings
from functools import partial
from itertools import product

import numpy as np
from clock import fit_and_predict, timed
from harness import Peer, Run, Table, faster_by, first_fold, problem
from scipy import sparse
from sklearn.base import clone, is_classifier
from threadpoolctl import threadpool_limits

from ldlkit import metrics, predict_distribution
from ldlkit.enhancement import ENHANCERS, binarize
from ldlkit.estimators.base import Learner
from ldlkit.estimators.registry import registered
from ldlkit.estimators.scoring import takes_gaps
from ldlkit.incomplete import hide_degrees
from ldlkit.simplex import clip

MODELS = registered(Learner)
TEST_ROWS = 1000
INPUTS = {
    "small": (200, "x10x4"),
    "long": (8000, "x20x5"),
    "wide": (150, "x1000x4"),
    "many labels": (500, "x10x50"),
    "sparse": (1000, "x1000x4 at 0.01"),
}
PYLDL = {
    "aa-bp": "AA_BP",
    "bcpnn": "BCPNN",
    "cpnn": "CPNN",
    "delta-ldl": "Delta_LDL",
    "duo-ldl": "Duo_LDL",
    "incom-ldl": "IncomLDL",
    "ldl-dpa": "LDL_DPA",
    "ldl-hr": "LDL_HR",
    "ldl-lclr": "LDL_LCLR",
    "ldl-lrr": "LDL_LRR",
    "ldl-scl": "LDL_SCL",
    "ldl-svr": "LDSVR",
    "ldl4c": "LDL4C",
    "ldlf": "LDLF",
    "ldllc": "LDLLC",
    "ldlm": "LDLM",
    "ldlsf": "LDLSF",
    "pt-bayes": "PT_Bayes",
    "pt-svm": "PT_SVM",
    "rknn-ldl": "RKNN_LDL",
    "sa-bfgs": "SA_BFGS",
    "sa-iis": "SA_IIS",
    "win-ldl": "WInLDL",
    # PyLDL lacks these, so its nearest relative stands in.
    "edl-lrl": "LDL_LCLR",
    "ldl-ldm": "LDLLC",
    "svr-rho": "LDLM",
    "svrm": "LDLM",
} | {name: name.upper() for name in ("fcm", "km", "lp", "ml", "glle")}
GENERAL = {
    "aa-knn": "k_neighbors",
    "auto": "boosted_search",
    "boosting": "boosted_folds",
    "dirichlet": "dirichlet_by_scipy",
    "forest": "extra_trees",
    "kernel-ridge": "kernel_ridge",
    "kernel-softmax": "nystroem_logistic",
    "llsf-ldl": "lasso",
    "logit": "mnlogit",
    "majority": "dummy_classifier",
    "mean": "dummy_regressor",
    "network": "boosted_folds",
    "ordered-logit": "ordered_model",
    "svm": "svc",
    "svr": "linear_svr",
}
pyldl, general = Peer.pyldl(), Peer.general()


def split(key):
    if key not in INPUTS:
        return first_fold(*problem(key))
    n_rows, rest = INPUTS[key]
    X, D = problem(f"{n_rows + TEST_ROWS}{rest}")
    return X[:n_rows], D[:n_rows], X[n_rows:], D[n_rows:]


def seconds_if_given(model, X, seen):
    automatic = [name for name, value in model.get_params().items() if value == "auto"]
    chosen = {name: getattr(model, f"{name}_", None) for name in automatic}
    given = {
        name: int(value) if name.startswith("n_") else value
        for name, value in chosen.items()
        if np.isscalar(value) and value != np.inf
    }
    model = clone(model).set_params(**given)
    return timed(lambda: model.fit(X, seen), budget=0.1)[0] if given else np.nan


def fitted(model, X, seen):
    if hasattr(model, "fit_transform"):
        recovered = model.fit_transform(X, seen)
        return lambda _: recovered
    return partial(predict_distribution, model.fit(X, seen))


def side_by_side(name, X, D, X_test, D_test):
    model = (ENHANCERS | MODELS)[name]()
    seen, options, measure = D, {}, metrics.kl
    if name in ENHANCERS:
        seen, D_test = binarize(D).astype(float), D
    elif takes_gaps(model):
        seen = hide_degrees(D, 0.4, random_state=0)
        options = {"mask": np.isnan(seen)}
    elif is_classifier(model):
        measure = metrics.zero_one_loss

    fitted(model, X[:40], seen[:40])(X[:40])  # compiles
    ours = Run(*fit_and_predict(partial(fitted, model, X, seen), X_test))
    given = np.nan if name in ENHANCERS else seconds_if_given(model, X, seen)
    peer, method = (pyldl, PYLDL[name]) if name in PYLDL else (general, GENERAL[name])
    if peer is pyldl and sparse.issparse(X):
        X, X_test = X.toarray(), X_test.toarray()
    cap = max(4.0, 3 * ours.seconds)
    theirs = peer.run(method, X, np.nan_to_num(seen), X_test, cap=cap, options=options)

    row = {"peer": method, "peer_error": theirs.error, "given_s": given}
    for side, run in ("", ours), ("peer_", theirs):
        P = run.predictions
        finite = P is not None and np.isfinite(P).all()
        row |= {
            f"{side}fit_s": run.seconds,
            f"{side}predict_s": np.nan if name in ENHANCERS else run.predict_seconds,
            f"{side}mb": round(run.megabytes, 1),
            f"{side}loss": measure(D_test, clip(P, 1e-300)) if finite else np.nan,
        }
    return row


def with_ratios(row):
    fit = faster_by(row["fit_s"], row["peer_fit_s"], stopped=bool(row["peer_error"]))
    return row | {
        "fit: faster by": fit if row["peer_error"] in ("", "over time") else "",
        "predict: faster by": row["peer_predict_s"] / row["predict_s"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=sorted(PYLDL | GENERAL))
    parser.add_argument("--sets", default=",".join([*INPUTS, "SJAFFE", "Emotion6"]))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    # On jobs this short, waking threads would make both sides slower and the figures noisy.
    threadpool_limits(1)
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    sets = {key: split(key) for key in arguments.sets.split(",")}
    table = None
    for name, key in product(arguments.models, sets):
        row = with_ratios({"model": name, "set": key} | side_by_side(name, *sets[key]))
        table = table or Table("Beside a peer", *row)
        table.row(*row.values())
    pyldl.close()
    general.close()


if __name__ == "__main__":
    main()
