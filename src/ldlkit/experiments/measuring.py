"""Which measures a data set allows, and their values for predicted shares."""

from collections.abc import Sequence
from typing import Any

from ldlkit import metrics
from ldlkit._support.names import listing
from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.incomplete import pool_gaps

MEASURES = (
    "kl",
    "chebyshev",
    "clark",
    "canberra",
    "cosine",
    "intersection",
    "sorensen",
    "zero_one_loss",
    "error_probability",
)

_NEED_EVERY_DEGREE = {
    *("zero_one_loss", "error_probability", "spearman", "kendall", "dpa", "wasserstein", "mu")
}


def usable_measures(measures: Sequence[str], *sets: Dataset) -> list[str]:
    """The measures' names. Those that gaps rule out are dropped from the default, else refused."""
    listed = [measures] if isinstance(measures, str | metrics.Measure) else measures
    if not listed:
        raise ValueError("There is no measure to compare by.")
    names = list(dict.fromkeys(metrics.get(measure).__name__ for measure in listed))
    with_gaps = [data.name for data in sets if data.has_gaps]
    unusable = [name for name in names if name in _NEED_EVERY_DEGREE and with_gaps]
    if unusable and tuple(names) != MEASURES:
        raise ValueError(f"{with_gaps[0]} has missing degrees, so {listing(unusable)} is unknown.")
    return [name for name in names if name not in unusable]


def score(
    data: Dataset,
    P: Array,
    measures: Sequence[str],
    ties: str = "any",
    kl_floor: float = metrics.KL_FLOOR,
) -> dict[str, float]:
    options: dict[str, Any] = {"zero_one_loss": {"ties": ties}, "kl": {"floor": kl_floor}}
    D, P = pool_gaps(data.shares, P) if data.has_gaps else (data.shares, P)
    return {
        name: metrics.get(name)(D, P, sample_weight=data.weights, **options.get(name, {}))
        for name in measures
    }
