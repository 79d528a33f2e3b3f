"""Which measures a data set allows, and their values for predicted shares."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ldlkit import metrics
from ldlkit._support.names import listing
from ldlkit._support.rules import Number
from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.incomplete import pool_gaps
from ldlkit.training.target import Target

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

HOW_GAPS_COUNT = "missing shares are scored as one label"

_NEED_EVERY_SHARE = {
    *("zero_one_loss", "error_probability", "spearman", "kendall", "dpa", "wasserstein", "mu")
}


@dataclass(frozen=True)
class Measuring:
    """Measures by name, with the options of `zero_one_loss` and `kl`."""

    measures: list[str]
    ties: str = "any"
    kl_floor: float = metrics.KL_FLOOR

    def __post_init__(self) -> None:
        if self.kl_floor not in (rule := Number(below=1)):
            raise ValueError(f"kl_floor must be {rule}, not {self.kl_floor!r}.")

    def of(self, target: Target, P: Array) -> dict[str, float]:
        options: dict[str, Any] = {
            "zero_one_loss": {"ties": self.ties},
            "kl": {"floor": self.kl_floor},
        }
        D, P = pool_gaps(target.shares, P) if target.has_gaps else (target.shares, P)
        return {
            name: metrics.get(name)(D, P, sample_weight=target.weights, **options.get(name, {}))
            for name in self.measures
        }


def usable_measures(sets: Collection[Dataset], measures: Sequence[str] = MEASURES) -> list[str]:
    """The measures' names. Those that gaps rule out are dropped from the default, else refused.

    For ordered labels, the default gains the Wasserstein distance.
    """
    listed = [measures] if isinstance(measures, str | metrics.Measure) else measures
    if not listed:
        raise ValueError("There is no measure to compare by.")
    names = list(dict.fromkeys(metrics.get(measure).__name__ for measure in listed))
    with_gaps = [data.name for data in sets if data.has_gaps]
    unusable = [name for name in names if name in _NEED_EVERY_SHARE and with_gaps]
    if unusable and tuple(names) != MEASURES:
        raise ValueError(f"{with_gaps[0]} has missing shares, so {listing(unusable)} is unknown.")
    if measures is MEASURES and not with_gaps and all(data.is_ordered for data in sets):
        names.append("wasserstein")
    return [name for name in names if name not in unusable]
