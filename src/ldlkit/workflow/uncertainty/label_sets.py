"""Split conformal prediction of the labels that come out on top."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ldlkit._support.rules import check_coverage
from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.workflow.uncertainty.rows import Rows, Trial

_VOTE_SHARES = np.arange(1, 21) / 20
_MOST_KEPT = 4000


@storable("label-sets", top_errors="top_errors", vote_errors="vote_errors")
@dataclass(frozen=True)
class LabelSets:
    """How far down the predicted labels the truth lay, each kind of error in rising order.

    On new rows that are exchangeable with the trial's, a set holds with at least the stated
    coverage. With too few rows for a coverage, it has all labels.
    """

    top_errors: Array
    vote_errors: Array

    @classmethod
    def of(cls, trial: Trial, n_rows: float) -> Self:
        """It keeps the errors that so many rows of equal weight would have."""
        D, P = trial.truth.shares, trial.rows.P
        top = 1 - np.where(D.max(axis=1, keepdims=True) == D, P, 0).max(axis=1)
        order = np.argsort(-P, axis=1, kind="stable")
        held, ahead = np.take_along_axis(D, order, 1).cumsum(axis=1), _mass_ahead(P, order)
        last_needed = np.column_stack([(held < share - 1e-9).sum(axis=1) for share in _VOTE_SHARES])
        errors = np.c_[top, np.take_along_axis(ahead, last_needed, 1)]
        n_kept = min(round(n_rows), _MOST_KEPT)
        levels = (np.arange(1, n_kept + 1) - 1e-6) / n_kept
        kept = np.quantile(errors, levels, axis=0, weights=trial.weights, method="inverted_cdf")
        return cls(kept[:, 0], kept[:, 1:])

    def at(self, rows: Rows, coverage: float, vote_share: float | None = None) -> Array:
        """A mask of labels that holds a true top label, or `vote_share` of the votes."""
        check_coverage(coverage)
        P = rows.P
        if vote_share is not None:
            return self._vote_sets(P, coverage, vote_share) & rows.on_offer
        likely = _quantile(self.top_errors, coverage) >= 1 - P
        return (likely | (P.max(axis=1, keepdims=True) == P)) & rows.on_offer

    def _vote_sets(self, P: Array, coverage: float, vote_share: float) -> Array:
        """`vote_share` is rounded up to a twentieth."""
        if not 0 < vote_share <= 1:
            raise ValueError(f"vote_share must be above 0 and at most 1, not {vote_share!r}.")
        errors = self.vote_errors[:, np.searchsorted(_VOTE_SHARES, vote_share - 1e-9)]
        order, sets = np.argsort(-P, axis=1, kind="stable"), np.empty(P.shape, bool)
        np.put_along_axis(sets, order, _mass_ahead(P, order) <= _quantile(errors, coverage), 1)
        return sets


def _quantile(errors: Array, coverage: float) -> float:
    rank = math.ceil((len(errors) + 1) * coverage - 1e-9)
    return errors[max(rank, 1) - 1] + 1e-12 if rank <= len(errors) else np.inf


def _mass_ahead(P: Array, order: Array) -> Array:
    ranked = np.take_along_axis(P, order, 1)
    return ranked.cumsum(axis=1) - ranked
