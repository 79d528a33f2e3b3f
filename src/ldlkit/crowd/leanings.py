"""How a rater's votes differ from those of the others who rated the same items."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import stdtrit

from ldlkit._support.types import Array
from ldlkit.tables.layouts.votes import SingleVotes

_BORROWED_VOTES = 4


@dataclass(frozen=True)
class Leanings:
    """Raters x scores. They are NaN for a rater who shares no item with another."""

    means: Array
    errors: Array
    n_compared: Array

    @classmethod
    def of(cls, votes: SingleVotes, counts: Array, scores: Array) -> Self:
        """`scores` has a row for each label, and a column for each way to score a vote."""
        n_others = counts.sum(axis=1)[votes.rows] - 1
        rows, labels, raters = (each[n_others > 0] for each in votes[:3])
        n_others, n_raters = n_others[n_others > 0], len(votes.rater_names)
        n = np.bincount(raters, minlength=n_raters)
        means, squares = np.full((2, scores.shape[1], n_raters), np.nan)
        for k, (score, of_items) in enumerate(zip(scores.T, scores.T @ counts.T, strict=True)):
            gaps = score[labels] - (of_items[rows] - score[labels]) / n_others
            np.divide(np.bincount(raters, gaps, n_raters), n, out=means[k], where=n > 0)
            squares[k] = np.bincount(raters, (gaps - means[k, raters]) ** 2, n_raters)
            squares[k] += _BORROWED_VOTES * gaps.var()  # a few votes may be alike by chance
        variances = squares / (n - 1 + _BORROWED_VOTES)
        errors = np.sqrt(variances / np.where(n > 0, n, np.nan))
        # Beside one who leans, all others seem to lean the other way. The typical rater does not.
        typical = np.median(means[:, n >= np.median(n[n > 0]) / 2], axis=1, keepdims=True)
        return cls((means - typical).T * (1 - 1 / np.count_nonzero(n)), errors.T, n)

    def margins(self, coverage: float) -> Array:
        quantiles = stdtrit(self.n_compared - 1 + _BORROWED_VOTES, (1 + coverage) / 2)
        return self.errors * quantiles[:, None]
