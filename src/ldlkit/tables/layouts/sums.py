"""What the sums of the labels show to be wrong."""

import numpy as np
import pandas as pd

from ldlkit._support.names import counted
from ldlkit._support.types import Array

_ROWS_SEEN = 1000
_ROUNDING = 0.025  # printed shares stray from their whole by this much


def label_that_is_a_total(D: pd.DataFrame) -> str | None:
    """The label that is the sum of the others, in too many different rows for chance."""
    rows = _some_rows(D)
    largest = int(rows.sum(axis=0).argmax())
    total, others = rows[:, largest], np.delete(rows, largest, axis=1)
    may_be_rounded = (total == 1).all() or (total == 100).all()
    fits = np.isclose(others.sum(axis=1), total, rtol=_ROUNDING if may_be_rounded else 1e-6)
    is_half_of_shares = np.allclose(total, 0.5)
    if others.shape[1] < 2 or fits.mean() < 0.9 or is_half_of_shares:
        return None
    return str(D.columns[largest]) if len(np.unique(rows[fits], axis=0)) >= 4 else None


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
