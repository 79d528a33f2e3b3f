"""The later methods, incomplete labels and label enhancement, in the table of baselines.py.

    python benchmarks/later.py [MODEL ...] [--sets SJAFFE,Movie]

The incomplete learners train with 40% of the degrees hidden; the constant sees them all.
Enhancement recovers the training rows from their yes/no labels, and its constant is uniform.
"""

from functools import partial

import baselines
import numpy as np
from baselines import against, measure, quality
from harness import timed

from ldlkit.enhancement import ENHANCERS, binarize
from ldlkit.estimators.catalogue import create
from ldlkit.estimators.incomplete import takes_gaps
from ldlkit.incomplete import hide_degrees

PEERS = {
    "ldllc": "LDLLC",
    "ldl-lclr": "LDL_LCLR",
    "ldl-lrr": "LDL_LRR",
    "ldl-dpa": "LDL_DPA",
    "ldl-hr": "LDL_HR",
    "ldl-ldm": None,
    "delta-ldl": "Delta_LDL",
    "bcpnn": "BCPNN",
    "rknn-ldl": "RKNN_LDL",
    "duo-ldl": "Duo_LDL",
    "incom-ldl": "IncomLDL",
    "win-ldl": "WInLDL",
    "fcm": "FCM",
    "km": "KM",
    "lp": "LP",
    "ml": "ML",
    "glle": "GLLE",
}


def with_gaps(name, peer, X, D, X_test, D_test, ask_pyldl):
    seen = hide_degrees(D, 0.4, random_state=0)
    model, times, losses = measure(name, X, D, X_test, D_test, seen=seen)
    fit = ask_pyldl(peer, X, np.nan_to_num(seen), X_test, options={"mask": np.isnan(seen)})
    return against(peer, times, losses, fit, partial(quality, model, D_test))


def recovery(name, peer, X, D, X_test, D_test, ask_pyldl):
    method, labels = ENHANCERS[name](), binarize(D).astype(float)
    seconds, recovered = timed(partial(method.fit_transform, X, labels), budget=0.3)
    loss = partial(quality, method, D)
    fit = ask_pyldl(peer, X, labels, None)
    return against(peer, (seconds, ""), [loss(np.ones_like(D)), loss(recovered)], fit, loss)


def compare(name, *arguments):
    if name in ENHANCERS:
        return recovery(name, *arguments)
    return (with_gaps if takes_gaps(create(name)) else baselines.compare)(name, *arguments)


if __name__ == "__main__":
    baselines.main(__doc__, PEERS, compare, "SJAFFE,Movie", peer_seconds=10)
