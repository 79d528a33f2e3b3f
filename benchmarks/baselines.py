"""Each baseline at its defaults, tuning included, beside its peer at the peer's defaults.

    python benchmarks/baselines.py [MODEL ...] [--sets SJAFFE,Emotion6]

Times are of `fit`; "untuned" is given the setting that tuning chose. Losses are on the first of
ten folds: KL, or 0/1 loss for a classifier.
"""

import argparse
import warnings
from functools import partial

import numpy as np
from harness import PeerFit, PyLDL, Table, first_fold, problem, timed
from sklearn.base import clone, is_classifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ldlkit import metrics, predict_distribution
from ldlkit.estimators.catalogue import create
from ldlkit.simplex import clip, one_hot

PEER_SECONDS = 15


def linear_svc(X, D, X_test):
    model = make_pipeline(StandardScaler(), SVC(kernel="linear"))
    seconds, _ = timed(partial(model.fit, X, D.argmax(axis=1)))
    return PeerFit(seconds, one_hot(model.predict(X_test), D.shape[1]))


# The name of a PyLDL class, a function like `linear_svc`, or None where there is no peer.
PEERS = {
    "pt-bayes": "PT_Bayes",
    "pt-svm": "PT_SVM",
    "aa-knn": "AA_KNN",
    "aa-bp": "AA_BP",
    "sa-iis": "SA_IIS",
    "sa-bfgs": "SA_BFGS",
    "cpnn": "CPNN",
    "ldl-svr": "LDSVR",
    "ldl-scl": "LDL_SCL",
    "edl-lrl": None,
    "ldlf": "LDLF",
    "ldl4c": "LDL4C",
    "llsf-ldl": None,
    "svm": linear_svc,
    "svr": None,
}


def quality(model, D, P):
    measure = metrics.zero_one_loss if is_classifier(model) else metrics.kl
    return measure(D, clip(P, 1e-300)) if np.isfinite(P).all() else np.inf


def untuned(model):
    """The same model with the settings that tuning chose."""
    automatic = [name for name, value in model.get_params().items() if value == "auto"]
    chosen = {name: getattr(model, f"{name}_", None) for name in automatic}
    chosen = {name: value for name, value in chosen.items() if np.isscalar(value)}
    whole = {name: int(value) for name, value in chosen.items() if name.startswith("n_")}
    return clone(model).set_params(**chosen | whole) if chosen else None


def compare(name, X, D, X_test, D_test, pyldl):
    """The cells of one row."""
    model, peer = create(name), PEERS[name]
    create(name).fit(X[:40, :3], D[:40])  # compile
    seconds, _ = timed(partial(model.fit, X, D), budget=0.3)
    fixed = untuned(model)
    times = seconds, timed(partial(fixed.fit, X, D), budget=0.1)[0] if fixed else ""
    trivial = create("majority" if is_classifier(model) else "mean").fit(X, D)
    losses = [quality(model, D_test, predict_distribution(m, X_test)) for m in (trivial, model)]
    if peer is None:
        return "none", *times, "", "", *losses, "", ""
    if callable(peer):
        peer, fit = peer.__name__, peer(X, D, X_test)
    else:
        fit = pyldl.fit(peer, X, D, X_test, cap=PEER_SECONDS)
    speed_up = fit.seconds / seconds
    if fit.predictions is None:
        return peer, *times, f">{fit.seconds:.3g}", f">{speed_up:.0f}", *losses, fit.error, ""
    theirs = quality(model, D_test, fit.predictions)
    misses = ["time"] * (speed_up < 2) + ["quality"] * (losses[1] > theirs)
    return peer, *times, fit.seconds, speed_up, *losses, theirs, ", ".join(misses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(PEERS))
    parser.add_argument("--sets", default="SJAFFE,Emotion6,Yeast_alpha")
    arguments, pyldl = parser.parse_args(), PyLDL()
    warnings.simplefilter("ignore")
    for data in arguments.sets.split(","):
        split = first_fold(*problem(data))
        (n_rows, n_features), n_labels = split[0].shape, split[1].shape[1]
        table = Table(
            f"{data}: {n_rows} rows, {n_features} features, {n_labels} labels",
            *("model", "peer", "seconds", "untuned", "peer seconds", "speed-up"),
            *("constant's loss", "loss", "peer's loss", "missed"),
        )
        for name in arguments.models:
            table.row(name, *compare(name, *split, pyldl))
    pyldl.close()


if __name__ == "__main__":
    main()
