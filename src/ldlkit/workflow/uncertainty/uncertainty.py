from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.workflow.uncertainty.chances import chances
from ldlkit.workflow.uncertainty.errors import Errors
from ldlkit.workflow.uncertainty.rows import Rows
from ldlkit.workflow.uncertainty.sketch import Sketch


@storable("uncertainty", usual="usual", later="later", sketch="sketch", group_column="group_column")
@dataclass(frozen=True)
class Uncertainty:
    """A model's errors on rows like its training rows, and on rows of a later time.

    If only one kind is known, it serves for all rows.
    """

    usual: Errors | None
    later: Errors | None = None
    sketch: Sketch | None = None
    """None in an older file, which knows neither votes nor shared errors."""
    group_column: str | None = None

    def refuse_if_old(self, what: str) -> None:
        if self.sketch is None:
            raise ValueError(f"The model's file is too old for {what}. Fit it again.")

    def errors_for(self, rows: Rows) -> Errors:
        """Those of forecasts, if any row is one."""
        errors = self.later if self._is_later(rows).any() else self.usual
        assert errors is not None
        return errors

    def label_sets(self, rows: Rows, coverage: float, vote_share: float | None = None) -> Array:
        return self.by_time(rows, lambda errors: errors.sets.at(rows, coverage, vote_share))

    def intervals(self, rows: Rows, coverage: float) -> Array:
        return self.by_time(rows, lambda errors: errors.intervals(rows, coverage))

    def deviations(self, rows: Rows) -> Array:
        return self.by_time(rows, lambda errors: errors.deviations(rows))

    def chances(self, rows: Rows, factors: Array | float = 1) -> Array:
        """With the deviations times these `factors`."""
        return chances(rows, factors * self.deviations(rows), self.errors_for(rows).votes(rows))

    def by_time(self, rows: Rows, answer: Callable[[Errors], Any]) -> Array:
        """For each row and label, the answer of the errors that suit the row's time."""
        found, is_later = answer(self.errors_for(rows)), self._is_later(rows)
        if self.usual and is_later.any() and not is_later.all():
            return np.where(is_later[:, None], found, answer(self.usual))
        return found

    def _is_later(self, rows: Rows) -> Array:
        if self.usual and self.later and rows.times is not None:
            return rows.times > self.later.last_time
        return np.full(len(rows), self.usual is None)
