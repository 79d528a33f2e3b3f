"""Each baseline at its defaults, tuning included, beside its peer at the peer's defaults.

    python benchmarks/baselines.py [MODEL ...] [--sets SJAFFE,Emotion6]

Times are of `fit`. Quality is on the first of ten folds: KL, or 0/1 loss for a classifier.
"""

import argparse
import warnings
from functools import partial

import numpy as np
from harness import PeerFit, PyLDL, Table, first_fold, problem, timed
from sklearn.base import is_classifier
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


def compare(name, X, D, X_test, D_test, pyldl):
    """The cells of one row."""
    model, peer = create(name), PEERS[name]
    create(name).fit(X[:40, :3], D[:40])  # compile
    seconds, _ = timed(partial(model.fit, X, D), budget=0.3)
    trivial = create("majority" if is_classifier(model) else "mean").fit(X, D)
    constant, ours = (
        quality(model, D_test, predict_distribution(m, X_test)) for m in (trivial, model)
    )
    if peer is None:
        return "none", seconds, "", "", constant, ours, "", ""
    if callable(peer):
        peer, fit = peer.__name__, peer(X, D, X_test)
    else:
        fit = pyldl.fit(peer, X, D, X_test, cap=PEER_SECONDS)
    speed_up = fit.seconds / seconds
    if fit.predictions is None:
        return peer, seconds, f">{fit.seconds:.3g}", f">{speed_up:.0f}", constant, ours, fit.error, ""
    theirs = quality(model, D_test, fit.predictions)
    misses = ["time"] * (speed_up < 2) + ["quality"] * (ours > theirs)
    return peer, seconds, fit.seconds, speed_up, constant, ours, theirs, ", ".join(misses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(PEERS))
    parser.add_argument("--sets", default="SJAFFE,Emotion6,Yeast_alpha")
    arguments, pyldl = parser.parse_args(), PyLDL()
    warnings.simplefilter("ignore")
    for data in arguments.sets.split(","):
        split = first_fold(*problem(data))
        table = Table(
            f"{data}: {len(split[0])} rows, {split[0].shape[1]} features, {split[1].shape[1]} labels",
            *("model", "peer", "seconds", "peer seconds", "speed-up"),
            *("constant's loss", "loss", "peer's loss", "missed"),
        )
        for name in arguments.models:
            table.row(name, *compare(name, *split, pyldl))
    pyldl.close()


if __name__ == "__main__":
    main()
