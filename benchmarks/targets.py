"""Every ratio of speed in `results` that is under its target.

The target is 50 against PyLDL for LDLM and LDLSF, and 2 elsewhere. A ratio with ">" is a lower
bound, as the peer was stopped, so whether it meets the target is unknown.
"""

from pathlib import Path

import pandas as pd
from harness import Table

table = Table("Missed", "file", "job", "column", "ratio", "target")
for path in sorted(Path(__file__).with_name("results").glob("*.csv")):
    found = pd.read_csv(path, dtype=str, keep_default_na=False)
    target = 50 if path.stem.endswith("against-pyldl") else 2
    names = [found.columns[0], *found.columns[1:].intersection(["set", "rows", "rows x features"])]
    for column in found.filter(like="faster by"):
        ratios = pd.to_numeric(found[column].str.replace(r"[>,x ]", "", regex=True))
        for _, row in found[ratios < target].iterrows():
            table.row(path.name, ", ".join(row[names]), column, row[column], target)
