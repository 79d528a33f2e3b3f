"""Which labels of a row are relevant: as yes/no labels say, or by a rule for shares."""

from dataclasses import dataclass

import numpy as np

from ldlkit._support.arrays import as_floats
from ldlkit._support.rules import Number, Rule, check_parameters
from ldlkit._support.types import Array, Data
from ldlkit.simplex import as_distributions

RULES: dict[str, Rule] = {
    "top_k": Number(least=1, whole=True, also=(None,)),
    "share": Number(positive=True, below=1, also=(None,)),
}
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Relevance:
    """The labels above the uniform share; or the `top_k`; or the fewest that hold a `share`.

    A label with no share never is relevant. In an exactly uniform row, all count as above it.
    """

    top_k: int | None = None
    share: float | None = None

    def __post_init__(self) -> None:
        check_parameters(self, RULES)
        if self.top_k and self.share:
            raise ValueError("Choose the relevant labels by top_k or by share, not by both.")

    def of(self, D: Data, name: str = "D") -> Array:
        """The n x m mask for rows of shares or counts. Yes/no labels stay as they are."""
        numbers = as_floats(D, name)
        if is_yes_no(numbers):
            return numbers == 1
        return self.of_shares(as_distributions(D, name))

    def of_shares(self, shares: Array) -> Array:
        if self.top_k:
            return largest(shares, self.top_k) & (shares > 0)
        if self.share:
            return fewest_above(shares, self.share - 2 * _ROUNDING)
        above = shares > 1 / shares.shape[1] + _ROUNDING
        return above | ~above.any(axis=1, keepdims=True)


def is_yes_no(numbers: Array) -> bool:
    """Whether this is a matrix of zeros and ones."""
    return numbers.ndim == 2 and numbers.size > 0 and bool(((numbers == 0) | (numbers == 1)).all())


def ranks(scores: Array) -> Array:
    """0 for the largest of each row. Of equal scores, the first column comes first."""
    return np.argsort(np.argsort(-scores, axis=1, kind="stable"), axis=1)


def largest(scores: Array, sizes: Array | int) -> Array:
    """The mask of so many largest scores in each row."""
    return ranks(scores) < np.reshape(sizes, (-1, 1))


def fewest_above(shares: Array, total: float) -> Array:
    """The mask of the fewest largest shares of each row that together exceed `total`."""
    descending = -np.sort(-shares, axis=1)
    is_needed = descending.cumsum(axis=1) - descending <= total + _ROUNDING
    return largest(shares, (is_needed & (descending > 0)).sum(axis=1))
