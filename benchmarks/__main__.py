"""Runs the benchmarks, and writes each of their tables to `results` as CSV.

    python benchmarks [timed | untimed | SCRIPT ...]

The timed ones need a quiet machine with Linux. A script that is run alone only prints.
"""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
RUNS = {
    "timed": [
        "core",
        "auto",
        "models",
        "interfaces",
        "reading",
        "scale",
        "classical",
        "text",
        "encoders",
        "raters speed",
        "multilabel",
        "sparse_softmax",
        "losses",
        "targets",
    ],
    "untimed": [
        "accuracy",
        "leaderboard",
        "papers",
        "selection",
        "terms",
        "intervals",
        "effects",
        "votes",
        "weak_labels",
        "raters hidden coverage findings priority floor",
    ],
}

(HERE / "results").mkdir(exist_ok=True)
os.environ["LDLKIT_RESULTS"] = str(HERE / "results")
for name in sys.argv[1:] or RUNS:
    for run in RUNS.get(name, [name]):
        script, *sections = run.split()
        print(f"\n## {run}", flush=True)
        subprocess.run([sys.executable, HERE / f"{script}.py", *sections], check=True)
