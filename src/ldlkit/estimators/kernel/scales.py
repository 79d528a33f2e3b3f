"""Scales on which shares can be fitted by least squares, and the way back to distributions."""

import numpy as np

from ldlkit._support.types import Array
from ldlkit.simplex import clip, floor_for

LINKS = ["identity", "sqrt", "log"]


def to_targets(link: str, D: Array, mean: Array) -> Array:
    if link == "log":
        return np.log(D + _offset(mean))
    return np.sqrt(D) if link == "sqrt" else D


def from_targets(link: str, T: Array, mean: Array) -> Array:
    if link == "log":
        T = np.exp(np.minimum(T, 1)) - _offset(mean)
    elif link == "sqrt":
        T = np.maximum(T, 0) ** 2
    return clip(np.asfortranarray(T), floor_for(mean))


def _offset(mean: Array) -> float:
    """Keeps the logarithm of a zero share within reach of the others."""
    return 0.1 / len(mean)
