"""Where the labels are shares: the counts from which they were worked out."""

import numpy as np

from ldlkit._support.types import Array
from ldlkit.tables.leaks.amounts import Numbers, lies_between
from ldlkit.tables.leaks.outcome import Outcome

_MOST_COLUMNS = 100
_FIRST_LOOK = 30


def counts_behind_shares(outcome: Outcome) -> dict[str, str]:
    """These show only together: as a part of another column, or in the labels' proportion."""
    columns = _whole_numbers(outcome)
    if outcome.counts.max() > 100 or len(columns) < 2:
        return {}
    whole = 1 if outcome.counts.max() <= 1 else 100
    shares = outcome.counts / whole
    step = max(Numbers("", outcome.counts.ravel().round(9)).last_digit / whole, 1e-6)
    if (
        step > 0.01
        or (totals := _totals(np.column_stack([*columns.values()]), shares, step)) is None
    ):
        return {}
    second, first = np.sort(shares, axis=1)[:, -2:].T
    parts = {f"the count behind {label!r}": shares[:, i] for i, label in enumerate(outcome.labels)}
    parts["the winner's margin"] = first - second
    reasons = {}
    for name, values in columns.items():
        ratio = values / totals
        known = np.isfinite(ratio)
        ratio = ratio[known]
        slack = step * (0.51 + ratio)  # the total may itself come from rounded shares
        for reason, part in parts.items():
            if lies_between(part[known], ratio - slack, ratio + slack, 0.97, outcome):
                reasons[name] = reason
    # A small share that hardly varies can match by itself, even if the counts are last month's.
    largest = [[*parts][place] for place in np.argsort(shares.sum(axis=0))[-2:]]
    return reasons if set(largest) & set(reasons.values()) else {}


def _whole_numbers(outcome: Outcome) -> dict[str, Array]:
    numbers = outcome.features.select_dtypes("float")
    values = numbers.to_numpy()
    are_counts = ~((values < 0) | (values % 1 > 0)).any(axis=0) & (values > 1).any(axis=0)
    places = np.flatnonzero(are_counts)[:_MOST_COLUMNS]
    return {str(numbers.columns[place]): values[:, place] for place in places}


def _totals(values: Array, shares: Array, step: float) -> Array | None:
    """Each row's number of votes, if two columns and the two largest labels agree on it."""
    second, first = shares[:, np.argsort(shares.sum(axis=0))[-2:]].T
    ones = np.ones(len(values))
    one, other = values[:_FIRST_LOOK, :, None], values[:_FIRST_LOOK, None, :]
    # The other column is the total, or else the count of the second label.
    for share, covered in (first, ones), (second, ones), (first, first + second):
        adds_one = covered is not ones
        share_of_one = covered[:_FIRST_LOOK, None, None] * one / (adds_one * one + other)
        fits = (abs(share_of_one - share[:_FIRST_LOOK, None, None]) <= step).mean(axis=0)
        np.fill_diagonal(fits, 0)
        if fits.max() > 0.8:
            i, j = np.unravel_index(fits.argmax(), fits.shape)
            return (adds_one * values[:, i] + values[:, j]) / covered
    return None
