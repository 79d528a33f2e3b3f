"""Runs in PyLDL's environment, and fits what `harness.PyLDL` sends."""

import contextlib
import pickle
import sys
import time
import warnings

import numpy as np
from pyldl import algorithms

warnings.simplefilter("ignore")
replies, sys.stdout = sys.stdout.buffer, sys.stderr
warm = set()


def reply(content):
    replies.write(content)
    replies.flush()


while sys.stdin.buffer.peek(1):
    name, X, D, X_test, parameters, options, attributes = pickle.load(sys.stdin.buffer)
    X, D = np.ascontiguousarray(X), np.ascontiguousarray(D)
    method = getattr(algorithms, name)
    if name not in warm:
        warm.add(name)
        with contextlib.suppress(Exception):
            few = {key: value[:40] if np.ndim(value) else value for key, value in options.items()}
            method(**parameters).fit(X[:40, :3].copy(), D[:40], **few)
    reply(b".")
    started = time.perf_counter()
    try:
        model = method(**parameters)
        model.fit(X, D, **options)
        seconds = time.perf_counter() - started
        if X_test is None:  # label enhancement
            predictions = model.transform()
        else:
            predictions = getattr(model, "predict_proba", model.predict)(X_test)
        found = {attribute: np.asarray(getattr(model, attribute)) for attribute in attributes}
        reply(pickle.dumps((seconds, np.asarray(predictions, dtype=float), found)))
    except Exception as error:
        reply(pickle.dumps((time.perf_counter() - started, None, None, repr(error))))
