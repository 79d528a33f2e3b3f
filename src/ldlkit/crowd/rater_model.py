"""What each vote says of its item, given who cast it."""

from collections.abc import Iterable

import numpy as np

from ldlkit._support.types import Array
from ldlkit.tables.layouts.votes import SingleVotes
from ldlkit.training.dispersion import overdispersion

_GRID = np.linspace(0, 1, 21)
_PRIOR = 0.5 * (_GRID == 1) + 0.5 * (1 + 3 * _GRID**2) / np.sum(1 + 3 * _GRID**2)
"""Of a rater's reliability. The raters at hand soon outweigh it."""
_PRIOR_RATERS = 3
_ROUNDS = 6
_TINY = 1e-9


class RaterModel:
    """A rater either attends to an item, or gives a habitual label whatever the item is.

    An attentive vote is drawn from the item's shares, tilted by the rater's leaning. So raters
    may disagree, and all be reliable. Each vote is judged by the item's other votes and its
    predicted shares P, and a rater with few votes is taken to be like the others.

    Inside, arrays have a row for each label.
    """

    def __init__(self, votes: SingleVotes, P: Array) -> None:
        self._rows, self._labels, self._raters = votes[:3]
        self._P, n_votes, self._n_raters = P.T.copy(), len(votes.rows), len(votes.rater_names)
        # A lone vote shows nothing of its rater that could not be the item's doing.
        self._is_shared = np.bincount(votes.rows)[votes.rows] > 1
        self._luck = np.random.default_rng(0).random(n_votes)
        self._attention = self._worth = np.ones(n_votes)
        self._tilts, self._tilt_variance = np.zeros((P.shape[1], self._n_raters)), 0.5
        self._chances, self._usual = np.tile(_PRIOR, (self._n_raters, 1)), 1.0
        self._step(judging=False)  # what a leaning explains is not held against a rater
        for _ in range(_ROUNDS):
            self._step(judging=True)

    @property
    def counts(self) -> Array:
        """Items x labels: the votes, worth less if inattentive, or if the item's raters lean so."""
        return self._by_item(self._worth).T

    @property
    def attentive_counts(self) -> Array:
        """Whole votes, each kept with its chance of being attentive."""
        return self._by_item(self._luck < self._attention).T

    @property
    def reliability(self) -> Array:
        """The share of each rater's votes that attend to the item, if the better raters' all do.

        Noise that all raters share cannot be told from honest disagreement, and counts as such.
        """
        return np.minimum(self._chances @ _GRID / self._usual, 1)

    def reliability_interval(self, coverage: float) -> tuple[Array, Array]:
        below, half_step = self._chances.cumsum(axis=1)[:, :-1], _GRID[1] / 2
        low = _GRID[(below < (1 - coverage) / 2).sum(axis=1)] - half_step
        high = _GRID[(below < (1 + coverage) / 2).sum(axis=1)] + half_step
        middle = self.reliability
        return np.clip(low / self._usual, 0, middle), np.clip(high / self._usual, middle, 1)

    def _step(self, *, judging: bool) -> None:
        counts, own = self._by_item(self._worth), (self._labels, np.arange(len(self._rows)))
        expected = (self._prior_votes() * self._P + counts).take(self._rows, axis=1)
        expected[own] -= self._worth
        expected /= expected.sum(axis=0)
        tilted = expected * self._factors(expected)
        if judging:
            self._judge(np.maximum(tilted[own], _TINY) / self._habits())
        shares = (counts / np.maximum(counts.sum(axis=0), _TINY)).take(self._rows, axis=1)
        self._lean(tilted, shares + tilted - expected)
        # How much likelier than usual the item's own raters were to give each label.
        exposure = _sums(self._rows, self._factors(expected) * self._attention, counts.shape[1])
        usual = np.bincount(self._rows, self._attention)[self._rows]
        self._worth = self._attention * usual / exposure[self._labels, self._rows]

    def _prior_votes(self) -> float:
        """The number of votes that a prediction is worth."""
        counts = self.attentive_counts
        votes = np.maximum(counts.sum(axis=1), 1)
        rho = overdispersion(counts / votes[:, None], self._P.T, votes, np.ones(len(votes)))
        return 1 / np.clip(rho, 1e-4, 0.99) - 1

    def _factors(self, shares: Array) -> Array:
        """By which each vote's rater changes these shares."""
        factors = np.exp(self._tilts).take(self._raters, axis=1)
        return factors / np.einsum("kv,kv->v", factors, shares)

    def _habits(self) -> Array:
        """The chance of each vote if it is inattentive, as the rater's other such votes show."""
        weights = (1.01 - self._attention) * self._is_shared
        habits = self._by_rater(weights) + 1 / len(self._P)
        totals = habits.sum(axis=0)[self._raters]
        return (habits[self._labels, self._raters] - weights) / (totals - weights)

    def _judge(self, odds: Array) -> None:
        """From how much likelier each vote is if attentive than if not."""
        gains = (odds - 1) * self._is_shared
        logs = _sums(self._raters, (np.log(1 + r * gains) for r in _GRID), self._n_raters).T
        likelihood = np.exp(logs - logs.max(axis=1, keepdims=True))
        for _ in range(10):
            others = self._chances.sum(axis=0) - self._chances + _PRIOR_RATERS * _PRIOR
            self._chances = likelihood * others / np.sum(likelihood * others, axis=1)[:, None]
        means = self._chances @ _GRID
        self._usual = max(np.quantile(means, 0.75), _GRID[1])
        lapses = (1 - self.reliability)[self._raters] / (1 + means[self._raters] * (odds - 1))
        self._attention = np.maximum(1 - lapses, _TINY)

    def _lean(self, tilted: Array, explained: Array) -> None:
        """A damped Newton step toward the tilts that explain how raters differ on one item."""
        weights = self._attention * self._is_shared
        slopes = self._by_rater(weights) - _sums(self._raters, explained * weights, self._n_raters)
        information = _sums(self._raters, tilted * (1 - tilted) * weights, self._n_raters)
        precision = information + 1 / self._tilt_variance
        step = (slopes - self._tilts / self._tilt_variance) / precision
        self._tilts += np.clip(0.7 * step, -1, 1)
        self._tilt_variance = (np.sum(self._tilts**2) + 0.1) / (np.sum(information / precision) + 1)

    def _by_item(self, weights: Array) -> Array:
        return self._tally(self._rows, weights, self._P.shape)

    def _by_rater(self, weights: Array) -> Array:
        return self._tally(self._raters, weights, self._tilts.shape)

    def _tally(self, index: Array, weights: Array, shape: tuple[int, ...]) -> Array:
        cells = self._labels * shape[1] + index
        return np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)


def _sums(index: Array, values: Iterable[Array], length: int) -> Array:
    return np.array([np.bincount(index, each, length) for each in values])
