"""Whether a table's numbers count votes."""

import re

import numpy as np
import pandas as pd

PERCENT_NAME = re.compile(
    r"%|pct|p[eo]u?r ?cent|pro[cz]ent|(?<![a-z])share(?![a-z])", re.IGNORECASE
)
_LEAST_OF_100 = 85  # "don't know" is often left out of published percentages


def are_whole(D: pd.DataFrame) -> bool:
    """A gap is not."""
    values = D.to_numpy(np.float64)
    return np.array_equal(values, values.round())


def are_counts(D: pd.DataFrame, columns: list[str]) -> bool:
    """Whole numbers are, unless they are rounded percentages, or ticks for all that applies.

    They are percentages if most rows add up to 85 or more and hardly any to much over 100, or if
    every label's name says so. They are ticks if all are 0 or 1, and some row has several.
    """
    if not are_whole(D):
        return False
    totals, largest = D.to_numpy().sum(axis=1), D.to_numpy().max()
    if largest == 1:
        return bool((totals == 1).all())
    rounding = max(2, np.sqrt(D.shape[1]))
    reach_100 = np.median(totals) >= _LEAST_OF_100 and np.quantile(totals, 0.95) <= 100 + rounding
    are_named_so = largest <= 100 and all(map(PERCENT_NAME.search, columns))
    return not (reach_100 or are_named_so)
