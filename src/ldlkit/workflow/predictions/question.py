from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ldlkit._support.names import option
from ldlkit._support.rules import check_coverage
from ldlkit.tables.arguments import Names
from ldlkit.tables.formats import Source
from ldlkit.workflow.intervals import uncertainty_of
from ldlkit.workflow.table_model import checks_of
from ldlkit.workflow.uncertainty.uncertainty import Uncertainty


@dataclass(frozen=True)
class Question:
    """The options of `predict_table`, once it is clear that they go together."""

    keep: Names = ()
    coverage: float | None = None
    vote_share: float | None = None
    votes: float | str | None = None
    chances: bool = False
    by: Names = None
    weight: str | None = None
    set: Mapping[str, Any] | None = None
    item: str | None = None
    join: Source | None = None

    def __post_init__(self) -> None:
        if self.coverage is not None:
            check_coverage(self.coverage)
        needs = {
            "vote_share": ["coverage"],
            "weight": ["by"],
            "votes": ["coverage", "chances", "by"],
        }
        for name, others in needs.items():
            if getattr(self, name) is not None and not any(getattr(self, each) for each in others):
                raise ValueError(f"{option(name)} needs {' or '.join(map(option, others))}.")
        for name in "keep", "vote_share", "chances":
            if self.by and getattr(self, name):
                raise ValueError(f"{option(name)} is for rows, and {option('by')} for totals.")
        if not isinstance(self.set, Mapping | None):
            raise TypeError(f"set takes a dict from column to value, not {self.set!r}.")

    def uncertainty(self, model: Any) -> Uncertainty | None:
        """What the answer draws on. Totals make do without, unless it was asked for."""
        if self.coverage is None and self.votes is None and not self.chances:
            known = checks_of(model).uncertainty
            return known if self.by and known and known.sketch else None
        uncertainty = uncertainty_of(model)
        for name in "votes", "chances", "by":
            if getattr(self, name):
                uncertainty.refuse_if_old(option(name))
        return uncertainty
