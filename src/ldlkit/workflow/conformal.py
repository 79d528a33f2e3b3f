"""Split conformal prediction for distributions: label sets, and intervals for each share."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ldlkit._support.state import storable
from ldlkit._support.types import Array

_VOTE_SHARES = np.arange(1, 21) / 20
_MOST_ROWS = 4000


@storable(
    "held-out-errors",
    top_errors="top_errors",
    vote_errors="vote_errors",
    share_errors="share_errors",
    is_one_hot="is_one_hot",
)
@dataclass(frozen=True)
class Conformal:
    """How wrong a model was on rows that it had not seen, each kind of error in rising order.

    On new rows that are exchangeable with those, every answer holds with at least the stated
    coverage. With too few rows for a coverage, the answer is all labels, or 0 to 1.
    """

    top_errors: Array
    vote_errors: Array
    share_errors: Array
    is_one_hot: bool

    @classmethod
    def of(cls, D: Array, P: Array) -> Self:
        rows = np.random.default_rng(0).permutation(len(D))[:_MOST_ROWS]
        D, P = D[rows], P[rows]
        top = 1 - np.where(D.max(axis=1, keepdims=True) == D, P, 0).max(axis=1)
        order = np.argsort(-P, axis=1, kind="stable")
        held, ahead = np.take_along_axis(D, order, 1).cumsum(axis=1), _mass_ahead(P, order)
        last_needed = np.column_stack([(held < share - 1e-9).sum(axis=1) for share in _VOTE_SHARES])
        votes = np.take_along_axis(ahead, last_needed, 1)
        top, votes, shares = (
            np.sort(each, axis=0) for each in (top, votes, _rounded_up(np.abs(D - P) / _scale(P)))
        )
        return cls(top, votes, shares, is_one_hot=bool((D.max(axis=1) == 1).all()))

    def label_sets(self, P: Array, coverage: float, vote_share: float | None = None) -> Array:
        """A mask of labels that holds a true top label, or `vote_share` of the votes."""
        if vote_share is not None:
            return self._vote_sets(P, coverage, vote_share)
        likely = _quantile(self.top_errors, coverage) >= 1 - P
        return likely | (P.max(axis=1, keepdims=True) == P)

    def _vote_sets(self, P: Array, coverage: float, vote_share: float) -> Array:
        """`vote_share` is rounded up to a twentieth."""
        if not 0 < vote_share <= 1:
            raise ValueError(f"vote_share must be above 0 and at most 1, not {vote_share!r}.")
        errors = self.vote_errors[:, np.searchsorted(_VOTE_SHARES, vote_share - 1e-9)]
        order, sets = np.argsort(-P, axis=1, kind="stable"), np.empty(P.shape, bool)
        np.put_along_axis(sets, order, _mass_ahead(P, order) <= _quantile(errors, coverage), 1)
        return sets

    def intervals(self, P: Array, coverage: float) -> tuple[Array, Array]:
        """Lower and upper ends; each label's interval has the coverage by itself."""
        if self.is_one_hot:  # a share is 0 or 1, and only the label set can tell which
            sets = self.label_sets(P, coverage)
            return 1.0 * (sets & (sets.sum(axis=1, keepdims=True) == 1)), 1.0 * sets
        reach = _quantile(self.share_errors, coverage) * _scale(P)
        return np.maximum(P - reach, 0), np.minimum(P + reach, 1)

    @property
    def highest_coverage(self) -> float:
        return len(self.top_errors) / (len(self.top_errors) + 1)


def _quantile(errors: Array, coverage: float) -> Array | float:
    if not 0 < coverage < 1:
        raise ValueError(f"coverage must lie between 0 and 1, such as 0.9, not {coverage!r}.")
    rank = math.ceil((len(errors) + 1) * coverage - 1e-9)
    return errors[max(rank, 1) - 1] + 1e-12 if rank <= len(errors) else np.inf


def _rounded_up(errors: Array) -> Array:
    """To three digits. Exact errors of a constant would give the rows' shares away."""
    steps = 10 ** (np.floor(np.log10(errors + 1e-12)) - 2)
    return np.ceil(errors / steps) * steps


def _mass_ahead(P: Array, order: Array) -> Array:
    ranked = np.take_along_axis(P, order, 1)
    return ranked.cumsum(axis=1) - ranked


def _scale(P: Array) -> Array:
    """Shares near 0 and 1 vary least, as sampled votes do."""
    return np.sqrt(P * (1 - P) + 0.05 / P.shape[1])
