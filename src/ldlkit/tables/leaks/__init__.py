"""Columns that give the answer away, since they were computed from the labels.

A rule takes one column's values and the `Outcome` of the same rows, and gives a reason or None.
It must show the computation itself: that a column predicts the labels well is never enough.

These are found, in up to 2,000 rows, also where they are rounded or in per cent:

- The labels' sum or up to 5% more, also as a share of another column or taken from it.
- The count or share of a label, the winner or the runner-up, also against another column.
- The margin, some labels less others, the two largest labels' ratio, entropy and agreement.
- The mean, median, lowest, highest, sum or spread of ratings.
- The name of the winner or runner-up, a recoding of it, and bands of any share, margin or mean.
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
