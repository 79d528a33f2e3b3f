"""The two papers' experiments at their numbers of splits, with less tuning. Nothing is timed.

python benchmarks/papers.py [ldlm] [ldlsf]

The reports go to the folder REPRODUCTIONS (default: reproductions), where a stopped run resumes.
"""

import os
from functools import partial
from pathlib import Path

import pandas as pd
from harness import Table, sections

from ldlkit.reproduction import reproduce

SETTINGS_TRIED = {"ldlm": 16, "ldlsf": 32}  # 16 is all of LDLM's grid


def mean_scores(paper):
    folder = Path(os.environ.get("REPRODUCTIONS", "reproductions"), paper)
    reproduce(paper, folder, n_jobs=-1, inner_folds=2, max_candidates=SETTINGS_TRIED[paper])
    folds = pd.read_csv(folder / "folds.csv").query("experiment == 'tables'")
    measures = folds.loc[:, "status":"seconds"].columns[1:-1]
    means = folds.groupby(["setting", "data", "model"], sort=False)[measures].mean().reset_index()
    table = Table(paper, *means)
    for row in means.itertuples(index=False):
        table.row(*row)


if __name__ == "__main__":
    sections(**{paper: partial(mean_scores, paper) for paper in SETTINGS_TRIED})
