"""What the sums of the labels show to be wrong."""

import numpy as np
import pandas as pd

from ldlkit._support.names import counted
from ldlkit._support.types import Array

_ROWS_SEEN = 1000
_MANY_ROWS = 12
_ROUNDING = 0.025  # printed shares stray from their whole by this much


def label_that_is_a_total(D: pd.DataFrame) -> str | None:
    """The label that is the sum of the smaller ones, in too many different rows for chance."""
    rows = _some_rows(D)
    by_size = np.argsort(rows.sum(axis=0), kind="stable")
    # A range of columns may take in an electorate and the votes cast, too.
    for place in range(len(by_size) - 1, max(1, len(by_size) - 4), -1):
        total, parts = rows[:, by_size[place]], rows[:, by_size[:place]]
        is_largest = place == len(by_size) - 1
        if _is_sum(total, parts, 4 if is_largest else _MANY_ROWS):
            return str(D.columns[by_size[place]])
    return None


def _is_sum(total: Array, parts: Array, n_needed: int) -> bool:
    """Exactly; or in many rows with a little more but never less, as with invalid votes."""
    if np.allclose(total, 0.5):
        return False
    sums, are_there = parts.sum(axis=1), total > 0
    may_be_rounded = (total == 1).all() or (total == 100).all()
    fits = np.isclose(sums, total, rtol=_ROUNDING if may_be_rounded else 1e-6)
    if fits.mean() < 0.9 and (total >= sums).all() and np.ptp(total) > 0.2 * total.max():
        fits, n_needed = total <= 1.05 * sums, _MANY_ROWS
    varied = np.unique(parts[fits & are_there], axis=0)
    return bool(fits.mean() >= 0.9 and len(varied) >= n_needed)


def check_row_sums(D: pd.DataFrame, *, in_percent: bool) -> list[str]:
    """Where rows add up to 100%, refuse one that is far above. Those far below get a note."""
    usual = _some_rows(D).sum(axis=1)
    whole = 1 if np.median(usual) < 10 else 100
    are_shares = np.mean(abs(usual / whole - 1) <= _ROUNDING) >= (0.8 if len(D) > 10 else 0.6)
    if not (are_shares or in_percent):
        return []
    values = D.to_numpy(np.float64)
    sums = values.sum(axis=1)
    over = (sums > whole * (1 + 2 * _ROUNDING)) & are_shares
    under = (sums < whole * 0.9) & are_shares
    if in_percent:
        over |= values.max(axis=1) > 1 + _ROUNDING
    elif (over | under).any() and not (values % 1).any():
        # They may be counts, of which an item can have more. A slip of the hand is in one cell.
        top = values.max(axis=1)
        over &= (whole == 100) & (top > 100) & (sums - top < 100)
        under[:] = False
    if over.any():
        row = int(over.argmax())
        label = D.columns[values[row].argmax()]
        unit = 100 if in_percent else 100 / whole
        raise ValueError(
            f"Row {D.index[row]} adds up to {unit * sums[row]:.4g}%, with "
            f"{unit * values[row].max():.4g}% under {label!r}. Shares cannot exceed 100%."
        )
    if not under.any():
        return []
    row = int(under.argmax())
    return [
        f"Scaled up {counted(int(under.sum()), 'row')} whose shares fall well short of 100% "
        f"(row {D.index[row]} has {100 * sums[row] / whole:.3g}%)."
    ]


def _some_rows(D: pd.DataFrame) -> Array:
    return D.iloc[:: len(D) // _ROWS_SEEN + 1].to_numpy(np.float64)
