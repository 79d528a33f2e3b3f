"""Fits what `harness.Peer` sends: PyLDL's classes, or the functions of `general_peers`."""

import contextlib
import importlib
import pickle
import signal
import sys
import warnings

import numpy as np
from clock import fit_and_predict

warnings.simplefilter("ignore")
replies, sys.stdout = sys.stdout.buffer, sys.stderr
library, warm, last = importlib.import_module(sys.argv[1]), set(), {}


class OverTime(BaseException):
    pass


def stop(*_):
    raise OverTime


def reply(content):
    replies.write(content)
    replies.flush()


def fit(name, X, D, options):
    method = getattr(library, name)
    if not isinstance(method, type):
        return method(X, D)
    model = last["model"] = method()
    model.fit(X, D, **options)
    if hasattr(model, "transform"):  # label enhancement
        return lambda _: model.transform()
    return getattr(model, "predict_proba", None) or model.predict


signal.signal(signal.SIGALRM, stop)
while sys.stdin.buffer.peek(1):
    name, X, D, X_test, cap, options, attributes = pickle.load(sys.stdin.buffer)
    if name not in warm:
        warm.add(name)
        with contextlib.suppress(Exception):
            few = {key: value[:40] for key, value in options.items()}
            fit(name, X[:40, :3].copy(), D[:40], few)(X[:40, :3].copy())
    reply(b".")

    def capped():
        signal.setitimer(signal.ITIMER_REAL, cap)
        try:
            return fit(name, X, D, options)
        finally:
            if not signal.setitimer(signal.ITIMER_REAL, 0)[0]:
                stop()  # compiled code may have turned the signal into another error

    try:
        *figures, predictions = fit_and_predict(capped, X_test)
        found = {key: np.asarray(getattr(last["model"], key)) for key in attributes}
        reply(pickle.dumps((*figures, np.asarray(predictions, dtype=float), found)))
    except OverTime:
        reply(pickle.dumps("over time"))
    except Exception as error:
        reply(pickle.dumps(type(error).__name__))
