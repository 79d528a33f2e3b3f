"""Rows of yes and no: checking them, making them, and what they say about shares."""

import numpy as np

from ldlkit._support.arrays import RowError, as_floats
from ldlkit._support.types import Array, Data
from ldlkit.relevance import fewest_above
from ldlkit.simplex import as_distributions, softmax

_NEWTON_STEPS = 30


def as_logical(L: Data) -> Array:
    """L as zeros and ones, with at least one 1 in each row."""
    labels = as_floats(L, "L")
    if labels.ndim != 2 or not labels.size:
        raise ValueError(
            f"L must have rows, and one column per label, but its shape is {labels.shape}."
        )
    if (wrong := (labels != 0) & (labels != 1)).any():
        row, column = np.argwhere(wrong)[0]
        advice = (
            ", but a label must be yes or no (1 or 0). `binarize` makes such labels from shares."
        )
        raise RowError.in_cell(f"L has {labels[row, column]:g}", L, row, column, advice)
    if not (has_yes := labels.any(axis=1)).all():
        raise ValueError(f"L has no yes in row {has_yes.argmin()}; every row needs one.")
    return np.ascontiguousarray(labels)


def binarize(D: Data, threshold: float = 0.5) -> Data:
    """1 for the fewest largest shares of each row that together exceed `threshold`, else 0.

    Of equal shares the first column is taken first.

    Examples
    --------
    >>> binarize([[0.6, 0.3, 0.1], [0.5, 0.2, 0.3]]).tolist()
    [[1, 0, 0], [1, 0, 1]]
    """
    if not 0 <= threshold < 1:
        raise ValueError(f"threshold must be at least 0 and below 1, not {threshold!r}.")
    labels = fewest_above(as_distributions(D), threshold).astype(int)
    return type(D)(labels, D.index, D.columns) if hasattr(D, "iloc") else labels


def implied_shares(labels: Array, threshold: float) -> Array:
    """A guess at the rows that `binarize` would turn into these labels.

    The k yes labels hold at least the threshold, and at least k / m. The last of them overshoots
    that by less as k grows: we take 1 / (2k) of what is left.
    """
    n_yes, n_labels = labels.sum(axis=1, keepdims=True), labels.shape[1]
    least = np.maximum(threshold, n_yes / n_labels)
    held = least + (1 - least) / (2 * n_yes)
    return np.where(labels, held / n_yes, (1 - held) / np.maximum(n_labels - n_yes, 1))


def best_sharpness(scores: Array, targets: Array) -> float:
    """The s >= 0 for which softmax(s * scores) has the least KL from the targets."""
    scores, sharpness = np.asfortranarray(scores), 0.0
    wanted, too_low, too_high = np.vdot(targets, scores), 0.0, np.inf
    for _ in range(_NEWTON_STEPS):
        weighted = softmax(sharpness * scores) * scores
        means = weighted.sum(axis=1)
        slope, bend = means.sum() - wanted, np.vdot(weighted.T, scores.T) - means @ means
        if bend <= 1e-12 * np.vdot(means, means) or abs(slope) <= 1e-4 * bend * sharpness:
            break
        too_low, too_high = (too_low, sharpness) if slope > 0 else (sharpness, too_high)
        newton = sharpness - slope / bend
        sharpness = newton if too_low <= newton <= too_high else (too_low + too_high) / 2
    return float(sharpness)
