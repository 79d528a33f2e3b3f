"""Small generated tables, with every kind of column."""

import numpy as np
import pandas as pd

LABELS = ["yes", "no", "maybe"]
STARS = ["stars_1", "stars_2", "stars_3"]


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


def polls(n_waves=13, n_shops=10):
    """Ratings of shops that drift over the waves, in which the top rating is not always shown."""
    random, n = np.random.default_rng(0), n_waves * n_shops
    wave, shop = np.divmod(np.arange(n), n_shops)
    verdict, things = random.integers(2, size=n), ["tea", "cake", "bread", "soup", "milk", "rice"]
    first, second = random.choice(things, (2, n))
    table = pd.DataFrame({"wave": wave, "shop": [f"shop {number}" for number in shop]})
    table["question"] = "how was the " + table["shop"] + " for " + first
    table["note"] = np.array(["stale and dear ", "fresh and cheap "], object)[verdict] + second
    table["note"] += " and " + first
    table["shown_stars_3"] = random.random(n) < 0.7
    sizes, before = random.normal(size=(n, 3)).round(2), random.integers(5, 50, (n, 3))
    table[[f"size_{label}" for label in STARS]] = sizes
    table[[f"was_{label}" for label in STARS]] = before
    walks = random.normal(0, 0.2, (n_waves, n_shops)).cumsum(axis=0).ravel()
    appeal = before * np.exp(0.3 * sizes + np.outer(verdict + walks - 0.5, [-1, 0, 1]))
    appeal[:, 2] *= table["shown_stars_3"]
    shares = appeal / appeal.sum(axis=1, keepdims=True)
    table[STARS] = random.multinomial(random.integers(20, 200, n), shares)
    return table
