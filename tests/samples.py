"""A small generated table of towns' votes, with every kind of column."""

import numpy as np
import pandas as pd

LABELS = ["yes", "no", "maybe"]


def towns(n=60):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": [f"{index:03d}" for index in range(7, 7 + n)],
            "region": random.choice(["Nörth", "South", "East side"], n),
            "income": random.uniform(500, 3000, n).round(2),
            "polled": pd.Timestamp("2021-01-13") + pd.to_timedelta(random.integers(0, 900, n), "D"),
            "coastal": random.choice(["yes", "no"], n),
        }
    )
    lean = (table["income"] - 1750) / 10_000 + 0.1 * (table["region"] == "South")
    shares = np.column_stack([0.4 + lean, 0.4 - lean, np.full(n, 0.2)])
    table[LABELS] = random.multinomial(3000, shares)
    table.loc[3, "income"] = np.nan
    return table
