"""Columns that give the answer away, since they were computed from the labels.

A rule takes one column's values and the `Outcome` of the same rows, and gives a reason or None.
It must show the computation itself: that a column predicts the labels well is never enough.
"""

import numpy as np
import pandas as pd

from ldlkit.tables.leaks import amounts, levels
from ldlkit.tables.leaks.counts import counts_behind_shares
from ldlkit.tables.leaks.outcome import Outcome

_MOST_CODES = 30
_FOR_NUMBERS = (
    amounts.equals_a_quantity,
    amounts.adds_up_labels,
    amounts.sum_and_a_little,
    amounts.part_of_the_winner,
)
_FOR_LEVELS = levels.names_a_place, levels.recodes_the_top_label, levels.bands_a_quantity


def find_leaks(X: pd.DataFrame, D: pd.DataFrame) -> dict[str, str]:
    """The reason for each column of X that is computed from D, judged on a sample of the rows."""
    if (outcome := Outcome.sampled(X, D)) is None:
        return {}
    with np.errstate(all="ignore"):  # what overflows or is undefined matches nothing
        reasons = {name: _reason(cells, outcome) for name, cells in outcome.features.items()}
        found = {str(name): reason for name, reason in reasons.items() if reason}
        return counts_behind_shares(outcome) | found


def _reason(cells: pd.Series, outcome: Outcome) -> str | None:
    if cells.dtype == float:
        numbers = amounts.Numbers(str(cells.name), cells.to_numpy())
        if len(numbers.known) < 3:
            return None
        if reason := next(filter(None, (rule(numbers, outcome) for rule in _FOR_NUMBERS)), None):
            return reason
        if len(numbers.distinct) > _MOST_CODES:
            return None
    if column := levels.Levels.of(cells):
        return next(filter(None, (rule(column, outcome) for rule in _FOR_LEVELS)), None)
    return None
