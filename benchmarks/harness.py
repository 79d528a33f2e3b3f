"""What the benchmarks share: timing, splits, tables, and PyLDL in a process of its own."""

import os
import pickle
import select
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.model_selection import KFold

from ldlkit import datasets


def timed(job, *, budget=1.0, most=15):
    """The median seconds of `job` over as many runs as fit the budget, and its last result."""
    seconds = []
    while len(seconds) < most and sum(seconds) < budget:
        started = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds)), result


# A child's peak memory starts at its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def run_process(*command):
    """Seconds and peak megabytes of a whole process."""
    output = subprocess.check_output([sys.executable, "-c", _LAUNCHER, *map(str, command)])
    return tuple(map(float, output.split()))


def problem(name):
    """(X, D) of a benchmark set, or generated ones for a name such as "3000x50x8"."""
    if name[0].isdigit():
        return datasets.make_distributions(*map(int, name.split("x")), noise=0.6, random_state=2027)
    X, D = datasets.load(name, return_X_y=True)
    return X.astype(float), D


def first_fold(X, D):
    """X and D of the training rows, then of the test rows, in the first of ten folds."""
    train, test = next(KFold(10, shuffle=True, random_state=0).split(X))
    return X[train], D[train], X[test], D[test]


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


class Table:
    """A Markdown table that is printed as its rows come in."""

    def __init__(self, title, *columns):
        print(f"\n### {title}\n")
        self.row(*columns)
        self.row(*["---"] * len(columns))

    def row(self, *cells):
        def text(cell):
            if not isinstance(cell, float):
                return str(cell)
            return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}"

        print("| " + " | ".join(map(text, cells)) + " |", flush=True)


@dataclass
class PeerFit:
    seconds: float
    predictions: np.ndarray | None = None
    """None if the peer failed or ran out of time; `seconds` is then a lower bound."""
    attributes: dict | None = None
    error: str = ""


class PyLDL:
    """PyLDL 0.1.2 under the interpreter in PYLDL_PYTHON. Imports and compilation are not timed."""

    def __init__(self):
        self._process = None

    def fit(self, name, X, D, X_test, *, cap, parameters=None, options=None, attributes=()):
        if self._process is None:
            worker = Path(__file__).with_name("pyldl_worker.py")
            self._process = subprocess.Popen(
                [os.environ["PYLDL_PYTHON"], worker],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                env=os.environ | {"KERAS_BACKEND": "torch"},
            )
        request = name, X, D, X_test, parameters or {}, options or {}, attributes
        with open(self._process.stdin.fileno(), "wb", closefd=False) as pipe:
            pickle.dump(request, pipe)
        self._process.stdout.read(1)  # the worker is warm, and starts its clock
        if not select.select([self._process.stdout], [], [], cap)[0]:
            self.close()
            return PeerFit(float(cap), error="over time")
        with open(self._process.stdout.fileno(), "rb", closefd=False) as pipe:
            return PeerFit(*pickle.load(pipe))

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = None


def sections(**by_name):
    """Run the sections named on the command line, or all of them."""
    for name in sys.argv[1:] or by_name:
        by_name[name]()
