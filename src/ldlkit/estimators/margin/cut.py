"""From each row's scores to its set of labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.optim.solvers.lbfgs import minimize
from ldlkit.relevance import ranks

_SURE = 1e100
_RIDGE = 1e-3
_ROUNDING = 1e-9


@storable("cut", effects="effects", threshold="threshold", fewest="fewest", most="most")
@dataclass(frozen=True)
class Cut:
    """Takes the labels whose odds of being relevant are above a threshold.

    A margin fixes only the differences within a row. So a label's log odds come from its own
    score, an offset, and a level that is linear in all scores of the row.
    """

    effects: Array
    """Of a label's own score; then of each score on the level; then each label's offset."""
    threshold: float
    fewest: int
    """So many of the highest scores are always taken."""
    most: int
    """None beyond so many of the highest scores is."""

    @classmethod
    def fit(
        cls,
        scores: Array,
        relevant: Array,
        weights: Array,
        leeway: float,
        on_offer: Array | None = None,
    ) -> Self:
        """Of the best F1, among those with at most `leeway` more wrong cells than the fewest."""
        offered, shares = True if on_offer is None else on_offer, weights / weights.sum()
        effects, relevant = _effects(scores, relevant, shares), relevant & offered
        sizes = relevant.sum(axis=1)
        cut = cls(effects, 0.0, int(sizes.min()), int(sizes.max()))
        odds = cut._odds(scores, offered).ravel()
        order, cells = np.argsort(-odds), np.repeat(shares, scores.shape[1])
        levels = np.r_[_SURE, odds[order], -_SURE]
        taken, found = (np.r_[0, np.cumsum(c[order])] for c in (cells, cells * relevant.ravel()))
        wrong, f1 = taken + found[-1] - 2 * found, 2 * found / (taken + found[-1] + _ROUNDING)
        wrong[levels[:-1] <= levels[1:] + _ROUNDING] = np.inf  # no threshold parts equal odds
        best = np.where(wrong <= (1 + leeway) * wrong.min() + _ROUNDING, f1, -1).argmax()
        return replace(cut, threshold=float(levels[best : best + 2].mean()))

    def apply(self, scores: Array, on_offer: Array | None = None) -> Array:
        """The n x m mask."""
        return self._odds(scores, True if on_offer is None else on_offer) > self.threshold

    def _odds(self, scores: Array, on_offer: Array | bool) -> Array:
        places = ranks(np.where(on_offer, scores, -np.inf))
        never, always = np.logical_not(on_offer) | (places >= self.most), places < self.fewest
        return np.select([never, always], [-_SURE, _SURE], _log_odds(self.effects, scores))


def squared_errors(scores: Array, relevant: Array, weights: Array) -> Array:
    """Each row's error when a straight line takes the scores to the labels' chances.

    It is a quick stand-in for a cut's mistakes, and far less noisy than their count.
    """
    shares = weights / weights.sum()
    centred, chances = scores - shares @ scores, shares @ relevant
    level = np.broadcast_to(centred.mean(axis=1, keepdims=True), scores.shape)
    for part in centred - level, level:
        covariance, variance = (shares @ (part * each).sum(axis=1) for each in (relevant, part))
        chances = chances + part * max(covariance, 0) / (variance + _ROUNDING)
    return np.square(np.clip(chances, 0, 1) - relevant).mean(axis=1)


def _log_odds(effects: Array, scores: Array) -> Array:
    on_level, offsets = effects[1:].reshape(2, -1)
    return effects[0] * scores + (scores @ on_level)[:, None] + offsets


def _effects(scores: Array, relevant: Array, shares: Array) -> Array:
    """By one logistic regression over all cells."""
    n_labels, centre = scores.shape[1], shares @ scores
    unit = np.sqrt(shares @ np.square(scores - centre).mean(axis=1)) + _ROUNDING
    standard = (scores - centre) / unit

    def objective(effects: Array) -> tuple[float, Array]:
        odds = _log_odds(effects, standard)
        slopes = shares[:, None] * (expit(odds) - relevant)
        gradient = np.r_[np.vdot(slopes, standard), slopes.sum(axis=1) @ standard, slopes.sum(0)]
        losses = np.logaddexp(0, odds) - relevant * odds
        value = shares @ losses.sum(axis=1) + _RIDGE / 2 * effects @ effects
        return value, gradient + _RIDGE * effects

    scales = np.repeat([4 / n_labels, 4], [1 + n_labels, n_labels])
    effects = minimize(objective, 0 * scales, tol=1e-4, max_iter=200, patience=3, scales=scales).x
    effects[: 1 + n_labels] /= unit
    effects[1 + n_labels :] = _log_odds(effects, -centre[None])[0]
    return effects
