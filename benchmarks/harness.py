"""What the benchmarks share: inputs, tables, and peers in processes of their own."""

import csv
import os
import pickle
import re
import select
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.model_selection import KFold

from ldlkit import datasets

# A child's peak memory starts at its parent's, so a small process stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[2:], stdout=open(sys.argv[1], "wb"), check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def run_process(*command, output=os.devnull):
    """Seconds and peak megabytes of a whole process; with children, those of the largest."""
    arguments = map(str, [output, *command])
    return tuple(
        map(float, subprocess.check_output([sys.executable, "-c", _LAUNCHER, *arguments]).split())
    )


def problem(name):
    """(X, D) of a benchmark set, or generated ones for a name such as "3000x50x8".

    "3000x50x8 at 0.01" is sparse, with that density.
    """
    if name[0].isdigit():
        shape, _, density = name.partition(" at ")
        return datasets.make_distributions(
            *map(int, shape.split("x")), noise=0.6, density=float(density or 1), random_state=2027
        )
    X, D = datasets.load(name, return_X_y=True)
    return X.astype(float), D


def first_fold(X, D):
    """X and D of the training rows, then of the test rows, in the first of ten folds."""
    train, test = next(KFold(10, shuffle=True, random_state=0).split(X))
    return X[train], D[train], X[test], D[test]


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def faster_by(ours, theirs, *, stopped=False):
    """The cell of a ratio of seconds. It is a lower bound if the peer was stopped."""
    return f"{'> ' * stopped}{theirs / ours:.2f}"


class Table:
    """A table that is printed as its rows come in.

    Where LDLKIT_RESULTS names a folder, it is also written there, as SCRIPT-TITLE.csv. Name a
    column of speed ratios "... faster by", so that targets.py finds it.
    """

    def __init__(self, title, *columns):
        self._rows, self._name = [], "-".join(re.findall(r"[a-z0-9.]+", title.lower()))
        print(f"\n### {title}\n")
        self.row(*columns)
        print("|" + " --- |" * len(columns))

    def row(self, *cells):
        def text(cell):
            if not isinstance(cell, float):
                return str(cell)
            return "" if np.isnan(cell) else f"{cell:.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"

        self._rows.append(list(map(text, cells)))
        print("| " + " | ".join(self._rows[-1]) + " |", flush=True)
        if folder := os.environ.get("LDLKIT_RESULTS"):
            with Path(folder, f"{Path(sys.argv[0]).stem}-{self._name}.csv").open("w") as file:
                csv.writer(file, lineterminator="\n").writerows(self._rows)


@dataclass
class Run:
    """A fit and a prediction. After an `error`, only `seconds` is known, as a lower bound."""

    seconds: float
    predict_seconds: float = np.nan
    megabytes: float = np.nan
    predictions: np.ndarray | None = None
    attributes: dict | None = None
    error: str = ""


class Peer:
    """A library in a process that can be stopped. Imports and compilation are not timed."""

    def __init__(self, interpreter, library):
        self._command = interpreter, Path(__file__).with_name("peer_worker.py"), library
        self._process = None

    @classmethod
    def pyldl(cls):
        return cls(os.environ["PYLDL_PYTHON"], "pyldl.algorithms")

    @classmethod
    def general(cls):
        return cls(sys.executable, "general_peers")

    def run(self, name, X, D, X_test, *, cap, options=None, attributes=()):
        if self._process is None:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                env=os.environ | {"KERAS_BACKEND": "torch"},
            )
        with open(self._process.stdin.fileno(), "wb", closefd=False) as pipe:
            pickle.dump((name, X, D, X_test, cap, options or {}, attributes), pipe)
        self._process.stdout.read(1)  # the worker is warm, and starts its clock
        # The worker stops itself at the cap, unless it is inside compiled code.
        if not select.select([self._process.stdout], [], [], cap + 3)[0]:
            self.close()
            return Run(cap, error="over time")
        with open(self._process.stdout.fileno(), "rb", closefd=False) as pipe:
            answer = pickle.load(pipe)
        if not isinstance(answer, str):
            return Run(*answer)
        if name.startswith("boosted"):  # LightGBM does not survive being interrupted
            self.close()
        return Run(cap, error=answer)

    def close(self):
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = None


def sections(**by_name):
    """Run the sections named on the command line, or all of them."""
    for name in sys.argv[1:] or by_name:
        by_name[name]()
