"""Rows that are non-negative and sum to one: checking them and making them."""

import numpy as np

from ldlkit._support.arrays import RowError, as_floats, describe
from ldlkit._support.types import Array, Data

__all__ = [
    "as_distributions",
    "as_predictions",
    "clip",
    "floor_for",
    "one_hot",
    "project",
    "softmax",
    "spread",
]

# Loose enough for single precision and for shares printed with five decimals.
_SUM_TOLERANCE = 1e-4
_ADVICE_ON_GAPS = " IncomLDL and WInLDL (incom-ldl, win-ldl) learn from and score rows with gaps."


def as_distributions(D: Data, name: str = "D") -> Array:
    """Rescale rows of shares, counts or percentages to sum to one.

    A negative, missing or infinite value, or a row of zeros, raises a ValueError that names it.

    Examples
    --------
    >>> as_distributions([[90, 10], [0, 2]]).tolist()
    [[0.9, 0.1], [0.0, 1.0]]
    """
    numbers, totals = _with_totals(D, name)
    if not totals.all():
        raise RowError(f"{name} has only zeros", int(totals.argmin()))
    return np.divide(numbers, totals[:, None], order="F")


def as_predictions(P: Data, name: str = "P") -> Array:
    """Check that each row already is a distribution; only rounding error is rescaled away."""
    numbers, totals = _with_totals(P, name)
    off = np.flatnonzero(np.abs(totals - 1) > _SUM_TOLERANCE)
    if off.size:
        raise ValueError(
            f"{name} sums to {totals[off[0]]:g} in row {off[0]}; a prediction must sum to 1."
        )
    return np.divide(numbers, totals[:, None], order="F")


def _with_totals(values: Data, name: str) -> tuple[Array, Array]:
    numbers = as_floats(values, name)
    if numbers.ndim != 2 or not numbers.size:
        raise ValueError(
            f"{name} must have rows, and one column per label, but its shape is {numbers.shape}."
        )
    with np.errstate(invalid="ignore", over="ignore"):
        totals = numbers @ np.ones(numbers.shape[1])
    if numbers.min() >= 0 and np.isfinite(totals).all():
        return numbers, totals
    bad = np.argwhere(~np.isfinite(numbers) | (numbers < 0))
    if not bad.size:
        raise RowError(f"{name} is too large to add up", totals.argmax())
    row, column = bad[0]
    advice = _ADVICE_ON_GAPS if name == "D" and np.isnan(numbers[row, column]) else ""
    fault = f"{name} has {describe(numbers[row, column])}"
    raise RowError.in_cell(fault, values, row, column, f".{advice}")


def one_hot(labels: Array, n_labels: int) -> Array:
    """Distributions that put everything on the given columns."""
    rows = np.zeros((len(labels), n_labels), order="F")
    rows[np.arange(len(labels)), labels] = 1
    return rows


def softmax(scores: Array) -> Array:
    """Distributions in proportion to the exponentials of each row."""
    shares = scores - scores.max(axis=1, keepdims=True)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def project(scores: Array) -> Array:
    """The nearest distribution to each row, by Euclidean distance.

    Examples
    --------
    >>> project(np.array([[1.0, 0.5, -1.0]])).tolist()
    [[0.75, 0.25, 0.0]]
    """
    descending = -np.sort(-scores, axis=1)
    shifts = (descending.cumsum(axis=1) - 1) / np.arange(1, scores.shape[1] + 1)
    return np.maximum(scores - shifts.max(axis=1, keepdims=True), 0)


def floor_for(mean: Array) -> Array:
    """The least share to predict for each label, given its mean share in training.

    An exact zero makes KL infinite, so no model predicts one. The floor is a twentieth of the
    label's mean, and at most 0.005.
    """
    return np.clip(mean / 20, 1e-9, 0.005)


def restricted(P: Array, allowed: Array | None) -> Array:
    """The shares among the `allowed` labels of each row; all others are exactly zero."""
    if allowed is None:
        return P
    shares = np.where(allowed, np.maximum(P, 1e-300), 0)
    return shares / shares.sum(axis=1, keepdims=True)


def floored(mean: Array) -> Array:
    """The mean row as a prediction: with no share below its floor."""
    return clip(mean[None], floor_for(mean))[0]


def clip(scores: Array, floor: Array | float) -> Array:
    """Raise scores to a positive floor and rescale each row to sum to one."""
    shares = np.maximum(scores, floor)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def spread(values: Data, grid: Data, width: Data) -> Array:
    """Spread each value over an ordered scale, as a Gaussian cut to the grid.

    Parameters
    ----------
    values : number or array of shape (n,)
        For example ages. Each must lie within the grid.
    grid : array of shape (m,)
        The increasing positions of the labels.
    width : number or array of shape (n,)
        The standard deviation, in the units of the grid.

    Returns
    -------
    Array
        Of shape (n, m), or (m,) for a single value.

    Examples
    --------
    >>> spread(0, grid=range(70), width=3).argmax().item()
    0
    """
    centres, positions = as_floats(values, "values"), as_floats(grid, "grid")
    widths = as_floats(width, "width")
    if positions.ndim != 1 or not positions.size or not (np.diff(positions) > 0).all():
        raise ValueError("grid must be a list of increasing numbers.")
    if not (widths > 0).all():
        raise ValueError("width must be above 0.")
    outside = np.flatnonzero(~((centres >= positions[0]) & (centres <= positions[-1])))
    if outside.size:
        raise ValueError(
            f"values has {centres.flat[outside[0]]:g} in row {outside[0]}, "
            f"outside the grid from {positions[0]:g} to {positions[-1]:g}."
        )
    distances = (positions - centres[..., None]) / widths[..., None]
    return softmax(np.atleast_2d(-(distances**2) / 2)).reshape(distances.shape)
