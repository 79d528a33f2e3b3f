"""The margins of Wang & Geng (ICML 2021), and what they guarantee about a prediction."""

import numpy as np

from ldlkit._support.arrays import as_floats
from ldlkit._support.types import Array, Data
from ldlkit.simplex import as_distributions

__all__ = ["certify_top", "certify_top_two", "label_margin", "second_margin"]

# The theorems need a strict inequality, and rounding must not turn a tie into one.
_SLACK = 1e-12


def label_margin(D: Data) -> Array:
    """Each row's largest share minus its second largest (Definition 1).

    >>> label_margin([[0.5, 0.25, 0.25]]).tolist()
    [0.25]
    """
    first, second, _ = _three_largest(as_distributions(D))
    return first - second


def second_margin(D: Data) -> Array:
    """Each row's second largest share minus its third (Definition 2); a missing third is 0."""
    _, second, third = _three_largest(as_distributions(D))
    return second - third


def next_margin(D: Array, relevant: Array) -> Array:
    """The largest share outside each row's relevant labels minus the next; a missing one is 0."""
    first, second, _ = _three_largest(np.where(relevant, 0, D))
    return first - second


def certify_top(D: Data, scores: Data) -> Array:
    """Where Theorem 1 proves that the largest score is at the true top label.

    That is where the L1 distance from the scores to D is below `label_margin`. The scores may be
    any real numbers. A row that is not certified can still be right.
    """
    return _distances(D, scores).sum(axis=1) < label_margin(D) - _SLACK


def certify_top_two(D: Data, scores: Data) -> Array:
    """Where Theorem 2 proves that the largest score is at one of the two true top labels.

    That is where the L1 distance over all labels but the top one is below `second_margin`.
    """
    distances = _distances(D, scores)
    distances[np.arange(len(distances)), as_distributions(D).argmax(axis=1)] = 0
    return distances.sum(axis=1) < second_margin(D) - _SLACK


def certify_ranking(targets: Array, relevant: Array, scores: Array) -> Array:
    """Where Theorem 1, for sets, proves that every relevant label outscores every other.

    That is where the L1 distance from the scores to the targets is below the last relevant target
    minus the first other one. The proof is in `MultiLabelLDLM.certify`.
    """
    last = np.where(relevant, targets, np.inf).min(axis=1)
    first_other = np.where(relevant, -np.inf, targets).max(axis=1)
    return np.abs(scores - targets).sum(axis=1) < last - first_other - _SLACK


def _three_largest(D: Array) -> tuple[Array, Array, Array]:
    first, second, third = np.zeros((3, len(D)))
    for share in D.T:  # many times faster than sorting rows of a few labels
        third = np.maximum(third, np.minimum(second, share))
        second = np.maximum(second, np.minimum(first, share))
        first = np.maximum(first, share)
    return first, second, third


def _distances(D: Data, scores: Data) -> Array:
    true, predicted = as_distributions(D), as_floats(scores, "scores")
    if true.shape != predicted.shape:
        raise ValueError(f"D has shape {true.shape} but scores has shape {predicted.shape}.")
    unusable = np.flatnonzero(~np.isfinite(predicted).all(axis=1))
    if unusable.size:
        raise ValueError(f"scores has a missing or infinite value in row {unusable[0]}.")
    return np.abs(true - predicted)
