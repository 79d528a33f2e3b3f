"""What a perfect model would score against so few votes."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ldlkit._support.types import Array
from ldlkit.training.dispersion import excess_errors
from ldlkit.training.share_prior import SharePrior
from ldlkit.training.target import Target

Score = TypeVar("Score")

_FEWEST_REPEATS = 50
_CELLS_DRAWN = 2**19
_MOST_DRAWS_OF_A_ROW = 50


def noise_floor(
    target: Target, predictions: Array, score: Callable[[Target, Array], Score]
) -> Score | None:
    """The `score` of a model that knew each row's true shares, against as many votes as it has.

    True shares are drawn from what the votes and the held-out `predictions` say of them, and
    new votes from those. It is None unless enough rows have more than one vote: a single vote
    does not show whether a second would agree. It is also None if the predictions are clearly
    nearer than chance allows, since the counts are then no independent votes.
    """
    if target.votes is None or target.has_gaps:
        return None
    counted = target.weights > 0
    votes = np.maximum(target.votes[counted].round(), 1).astype(np.int64)
    target, P = target.take(counted), predictions[counted]
    if np.sum(votes - 1) < _FEWEST_REPEATS:
        return None
    counts = target.shares * votes[:, None]
    if counts[P == 0].any():  # so a zero does not mean that the label was not on offer
        P = P + 1e-6
    if _beats_chance(target.shares, P, votes):
        return None
    prior, rng = SharePrior.of(counts, P), np.random.default_rng(0)

    n_draws = min(_CELLS_DRAWN // P.shape[1], _MOST_DRAWS_OF_A_ROW * len(P))
    rows = rng.choice(len(P), n_draws, p=target.weights / target.weights.sum())
    distinct, which = np.unique(rows, return_inverse=True)
    truth = prior.given(counts[distinct], P[distinct]).draw(which, rng)
    shares = rng.multinomial(votes[rows], truth) / votes[rows, None]
    return score(replace(target.take(rows), shares=shares, weights=np.ones(n_draws)), truth)


def _beats_chance(D: Array, P: Array, votes: Array) -> bool:
    """Pearson's statistic, less what independent votes add to it, is not negative on average."""
    D, P, n = D[votes > 1], P[votes > 1], votes[votes > 1]
    excess = excess_errors(D, P, n) / np.maximum(P, 1e-12)
    variance = 2 * (np.count_nonzero(P, axis=1) - 1) @ (n / (n - 1))
    return bool(n @ excess.sum(axis=1) < -3 * np.sqrt(variance))
