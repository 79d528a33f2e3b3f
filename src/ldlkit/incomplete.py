"""Distributions with gaps: shares that nobody observed, written as NaN."""

import numpy as np

from ldlkit._support.arrays import as_floats
from ldlkit._support.types import Array, Data
from ldlkit.simplex import as_distributions, clip, floor_for

__all__ = ["as_incomplete", "fill_gaps", "hide_degrees", "observed_mean", "pool_gaps"]

# Printed shares are rounded, so their totals stray by this much.
_SLACK = 0.05


def as_incomplete(D: Data, row_names: Data = None) -> Array:
    """Shares with NaN at the gaps. Complete rows are rescaled to sum to one; the others are not.

    So if there are gaps, D must hold shares or percentages. Counts raise a ValueError, as a row
    with a gap does not say what they are out of.

    They are percentages if the complete rows add up to 100 within 5%, or, where no row is complete,
    if the labels' observed means add up to more than 85.

    Examples
    --------
    >>> as_incomplete([[50, 30, 20], [40, np.nan, np.nan]]).tolist()
    [[0.5, 0.3, 0.2], [0.4, nan, nan]]
    """
    given = as_floats(D, "D")
    gaps = np.isnan(given)
    if given.ndim != 2 or not gaps.any():
        return as_distributions(D)
    if gaps.all():
        raise ValueError("D has no observed share: every value is missing (NaN).")
    shares = as_distributions(D.fillna(1) if hasattr(D, "fillna") else np.where(gaps, 1, given))
    rows = gaps.any(axis=1)
    names = range(len(given)) if row_names is None else row_names
    shares[rows] = given[rows] / _whole(given, gaps, names)
    return shares


def _whole(given: Array, gaps: Array, row_names: Data) -> float:
    """What a whole row adds up to: 1 or 100."""
    totals, complete = np.nansum(given, axis=1), ~gaps.any(axis=1)
    partial = ~complete & ~gaps.all(axis=1)
    if not partial.any():
        return 1
    if complete.any():
        whole = 1 if np.median(totals[complete]) < 10 else 100
    else:  # the labels' observed means add up to about a whole row
        whole = 100 if _column_means(given).sum() > 85 else 1
    wrong = (totals > whole * (1 + _SLACK)) | complete & (totals < whole * (1 - _SLACK))
    if wrong.any():
        raise ValueError(
            f"Row {row_names[partial.argmax()]} has a missing share, so the labels must be shares "
            f"of 1 or of 100, but row {row_names[wrong.argmax()]} adds up to "
            f"{totals[wrong.argmax()]:g}. Counts beside a gap are ambiguous: divide each row by "
            "its full total first."
        )
    return whole


def _column_means(D: Array, weights: Array | None = None) -> Array:
    """Of the observed cells; 0 for a column that has none."""
    weights = np.ones(len(D)) if weights is None else weights
    return weights @ np.nan_to_num(D) / (weights @ ~np.isnan(D) + 1e-300)


def observed_mean(D: Array, weights: Array | None = None) -> Array:
    """The constant prediction, from shares with gaps. Labels never seen split what is left."""
    means, unseen = _column_means(D, weights), np.isnan(D).all(axis=0)
    means[unseen] = (1 - means.sum()) / max(unseen.sum(), 1)
    return clip(means[None], floor_for(means))[0]


def fill_gaps(D: Array, P: Array) -> Array:
    """Share out what each row of D lacks among its gaps, in proportion to P.

    Examples
    --------
    >>> fill_gaps(np.array([[0.4, np.nan, np.nan]]), np.array([[0.7, 0.1, 0.2]])).round(2).tolist()
    [[0.4, 0.2, 0.4]]
    """
    gaps = np.isnan(D)
    observed, parts = np.where(gaps, 0, D), gaps * (P + 1e-100)
    lacking = np.maximum(1 - observed.sum(axis=1), 0)
    return observed + parts * (lacking / (parts.sum(axis=1) + 1e-300))[:, None]


def pool_gaps(D: Array, P: Array) -> tuple[Array, Array]:
    """D and P with each row's gaps merged into one label, whose true share is known: the rest.

    The merged label stands in the row's first gap, and the other gaps hold zeros.
    """
    gaps = np.isnan(D)
    first = gaps & (gaps.cumsum(axis=1) == 1)
    true, predicted = np.where(gaps, 0, D), np.where(gaps, 0, P)
    true += first * np.maximum(1 - true.sum(axis=1, keepdims=True), 0)
    return true, predicted + first * (gaps * P).sum(axis=1, keepdims=True)


def hide_degrees(D: Data, fraction: float, random_state: int | None = None) -> Data:
    """The shares of D with that fraction of all cells, drawn at random, replaced by NaN.

    This is the papers' protocol: train on the result, and score on complete rows.

    Examples
    --------
    >>> int(np.isnan(hide_degrees(np.ones((10, 5)), 0.4, random_state=0)).sum())
    20
    """
    if not 0 <= fraction < 1:
        raise ValueError(f"The fraction to hide must be at least 0 and below 1, not {fraction!r}.")
    shares = as_incomplete(D)
    hidden = np.random.default_rng(random_state).permutation(shares.size)
    shares.flat[hidden[: round(fraction * shares.size)]] = np.nan
    return type(D)(shares, D.index, D.columns) if hasattr(D, "iloc") else shares
