"""Krippendorff's alpha: 1 if the votes on an item always agree, 0 if only as often as by chance."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ldlkit._support.types import Array


def alphas(counts: Array, positions: Array | None, coverage: float) -> pd.DataFrame:
    """Nominal alpha, and the ordinal and interval ones for labels at `positions` on a scale.

    Items with one vote do not count. The intervals are a jackknife's over the items.
    """
    counts = counts[counts.sum(axis=1) > 1]
    totals = counts.sum(axis=0)
    distances = {"nominal": 1 - np.eye(len(totals))}
    if positions is not None:
        places = {"ordinal": totals.cumsum() - totals / 2, "interval": positions}
        distances |= {level: np.subtract.outer(at, at) ** 2 for level, at in places.items()}
    found = {level: _alpha(counts, each, coverage) for level, each in distances.items()}
    return pd.DataFrame(found, ["alpha", "low", "high"]).T.rename_axis("level")


def _alpha(counts: Array, distances: Array, coverage: float) -> Array:
    votes, totals = counts.sum(axis=1), counts.sum(axis=0)
    within = np.einsum("ik,ik->i", counts @ distances, counts)
    observed, expected = within / (votes - 1), totals @ distances @ totals
    expected_without = expected - 2 * counts @ (distances @ totals) + within
    with np.errstate(divide="ignore", invalid="ignore"):  # with one label left, there is no alpha
        alpha = 1 - observed.sum() * (votes.sum() - 1) / expected
        without = 1 - (observed.sum() - observed) * (votes.sum() - votes - 1) / expected_without
        n_others = len(counts) - 1
        margin = stdtrit(n_others, (1 + coverage) / 2) * np.sqrt(n_others * without.var())
    return np.clip([alpha, alpha - margin, alpha + margin], -1, 1)
