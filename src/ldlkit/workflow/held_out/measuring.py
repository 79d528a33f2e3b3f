"""Which measures a data set allows, and their values for predicted shares."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from ldlkit import metrics
from ldlkit._support.names import listing
from ldlkit._support.rules import Number
from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.incomplete import pool_gaps
from ldlkit.relevance import Relevance
from ldlkit.training.target import Target
from ldlkit.workflow.foreign import core_of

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

_FOR_LABEL_SETS = "micro_f1", "macro_f1", "row_f1", "hamming_loss", "subset_accuracy"

HOW_GAPS_COUNT = "missing shares are scored as one label"

_NEED_EVERY_SHARE = {
    *("zero_one_loss", "error_probability", "spearman", "kendall", "dpa", "wasserstein", "mu"),
    *metrics.SET_MEASURES,
}


@dataclass(frozen=True)
class Measuring:
    """Measures by name, with the options of `zero_one_loss`, `kl` and the measures of sets."""

    measures: list[str]
    ties: str = "any"
    kl_floor: float = metrics.KL_FLOOR
    top_k: int | None = field(default=None, kw_only=True)
    share: float | None = field(default=None, kw_only=True)

    @classmethod
    def suiting(
        cls,
        models: Collection[Any],
        sets: Collection[Dataset],
        measures: Sequence[str] = MEASURES,
        *options: Any,
    ) -> Self:
        """Multi-label models bring default measures, and their rule for which labels count."""
        rules = [getattr(core_of(model), "relevance", None) for model in models]
        for data in sets:  # a row with no yes is named here, by its place among all rows
            data.target.to_learn(None, None, allow_gaps=True, allow_empty=all(rules))
        rule, *others = set(filter(None, rules)) or [Relevance()]
        if others:
            raise ValueError(
                "The models differ in top_k or share, and so in which labels are relevant. "
                "Compare them on one task at a time."
            )
        wanted = _FOR_LABEL_SETS if measures is MEASURES and any(rules) else measures
        return cls(usable_measures(sets, wanted), *options, **asdict(rule))

    def __post_init__(self) -> None:
        if self.kl_floor not in (rule := Number(below=1)):
            raise ValueError(f"kl_floor must be {rule}, not {self.kl_floor!r}.")

    @property
    def relevance(self) -> Relevance:
        return Relevance(self.top_k, self.share)

    def of(self, target: Target, P: Array, sets: Array | None = None) -> dict[str, float]:
        """`sets` are the model's own, if it predicts any. Or else the rule finds them in P."""
        options: dict[str, Any] = {
            "zero_one_loss": {"ties": self.ties},
            "kl": {"floor": self.kl_floor},
        }
        D, P = pool_gaps(target.shares, P) if target.has_gaps else (target.shares, P)
        rule = self.relevance

        def compared(measure: metrics.Measure) -> tuple[Array, Array]:
            if not isinstance(measure, metrics.SetMeasure):
                return D, P
            if measure.of_ranks:
                return target.relevant_by(rule), P
            return target.relevant_by(rule), rule.of_shares(P) if sets is None else sets

        return {
            name: measure(*compared(measure), sample_weight=target.weights, **options.get(name, {}))
            for name, measure in zip(self.measures, map(metrics.get, self.measures), strict=True)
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
