"""Time and memory of a job. PyLDL's environment runs this file too."""

import ctypes
import re
import statistics
import time
from pathlib import Path


def timed(job, *, budget=1.0, most=15):
    """The median seconds of `job` over as many runs as fit the budget, and its last result."""
    seconds = []
    while len(seconds) < most and sum(seconds) < budget:
        started = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def _megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measured(job, *, budget=0.3):
    """Median seconds, the rise in peak resident megabytes (on Linux), and the last result."""
    ctypes.CDLL(None).malloc_trim(0)  # or the job would hide in memory that was freed before
    Path("/proc/self/clear_refs").write_text("5")
    before, peaks = _megabytes("VmRSS"), []

    def watched():
        result = job()
        if not peaks:
            peaks.append(_megabytes("VmHWM") - before)
        return result

    seconds, result = timed(watched, budget=budget)
    return seconds, peaks[0], result


def fit_and_predict(fit, X_test):
    """Measure `fit`, which gives a function that predicts, and then that function."""
    seconds, megabytes, predict = measured(fit)
    predict_seconds, predictions = timed(lambda: predict(X_test), budget=0.1)
    return seconds, predict_seconds, megabytes, predictions
