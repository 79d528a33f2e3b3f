"""Tuning an `Extrapolation`, on forecasts that start at many times among the held-out rows."""

from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from ldlkit import metrics
from ldlkit._support.types import Array
from ldlkit.estimators.base import Learner, TrainingSet
from ldlkit.estimators.forecasting.extrapolation import Extrapolation, history_of, without_time
from ldlkit.estimators.forecasting.trend import Smoothing, Trend
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.simplex import floor_for
from ldlkit.training.forward import block_numbers, cutoffs

_ORIGINS = 12
_BLOCKS_AHEAD = 4
_FEW_VOTES = 30
_MEMORIES = 0, 1 / 512, 1 / 128, 1 / 32, 1 / 8, 1 / 2, 4
"""As shares of the time that the rows span."""
_POOLINGS = 0, 0.3, 3, 30
"""In rows."""
_DRIFTS = (0, 1), *product((0.5, 1), (1, 1 / 4, 1 / 8))
"""With their reaches."""


class _Proof(NamedTuple):
    """What a change has to show."""

    lead: float
    """In standard errors."""
    blocks_ahead: int


_FOR_LEVELS = _Proof(0.5, 1)
"""The very next rows tell noise from real change best."""
_FOR_DRIFT = _Proof(3, _BLOCKS_AHEAD)
"""A random walk often seems to drift, and a wrong drift costs most."""
_FOR_TIME = _Proof(2, _BLOCKS_AHEAD)


class Backtest:
    """It departs from repeating the last result only as far as that pays.

    `kind` is the class of the base, if there is to be one.
    """

    def __init__(self, data: TrainingSet, held_out: HeldOut, kind: type[Learner] | None) -> None:
        assert held_out.starts is not None
        self._data, self._splits, self._kind = data, held_out.splits, kind
        self._bases = [self._base(data.take(train)) for train, _ in self._splits]
        self._times = times = data.roles.time_of(data.X)
        histories = [history_of(base, data) for base in self._bases]
        seen_until = np.array([times[train].max() for train, _ in self._splits])
        origins = np.union1d(
            cutoffs(times, _ORIGINS, len(held_out.rows) / len(data)), held_out.starts
        )
        blocks, self._trials = block_numbers(times, origins), []
        for block, origin in enumerate(origins):
            if (earlier := np.flatnonzero(seen_until < origin)).size:
                history = histories[earlier[seen_until[earlier].argmax()]]
                ahead = (block <= blocks) & (blocks < block + _BLOCKS_AHEAD)
                steps = blocks[ahead] - block
                self._trials.append((history.take(blocks < block), history.take(ahead), steps))
        self._sums, self._losses = cache(self._sums_for), cache(self._losses_of)
        self.smoothing = self._tuned()

    def held_out_shares(self, smoothing: Smoothing) -> Array:
        data = self._data
        return np.concatenate(
            [
                Extrapolation.of(data.take(train), base, smoothing).shares(data.X[test])
                for (train, test), base in zip(self._splits, self._bases, strict=True)
            ]
        )

    def on_all_rows(self) -> Extrapolation:
        return Extrapolation.of(self._data, self._base(self._data), self.smoothing)

    def time_matters(self) -> bool:
        """Whether the best forecast clearly beats one that takes all earlier rows alike."""
        timeless = [Smoothing(np.inf, pooling) for pooling in (0, self._data.weights.sum())]
        return all(self._is_better(self.smoothing, rival, _FOR_TIME) for rival in timeless)

    def _tuned(self) -> Smoothing:
        span, row = np.ptp(self._times), self._data.weights.mean()
        best = Smoothing(float(span / 2) if self._has_few_votes() else 0.0)
        levels = [
            {"memory": float(span * memory), "pooling": float(row * rows)}
            for memory, rows in product(_MEMORIES, _POOLINGS if self._data.roles.series else [0])
        ]
        drifts = [{"drift": drift, "reach": reach} for drift, reach in _DRIFTS]
        for changes, proof in (levels, _FOR_LEVELS), (drifts, _FOR_DRIFT), (levels, _FOR_LEVELS):
            rivals = [best._replace(**change) for change in changes]
            rival = rivals[np.argmin([self._by_origin(each, proof).sum() for each in rivals])]
            best = rival if self._is_better(rival, best, proof) else best
        return best

    def _has_few_votes(self) -> bool:
        """Whether a series' result at one time is so much chance that it is no place to start."""
        data = self._data
        if data.target.votes is None:
            return False
        results = np.unique(np.c_[self._times, data.roles.series_numbers(data.X)], axis=0)
        return data.target.votes.sum() < _FEW_VOTES * len(results)

    def _is_better(self, smoothing: Smoothing, rival: Smoothing, proof: _Proof) -> bool:
        """A single origin has no standard error, and has to be believed."""
        ours, theirs = self._by_origin(smoothing, proof), self._by_origin(rival, proof)
        gains = theirs - ours
        n = len(gains)  # two or three say little of their own spread
        error = gains.std(ddof=1) / np.sqrt(n) * (1 + 6 / (n - 1) ** 2) if n > 1 else 0
        return gains.mean() > max(proof.lead * error, 0.005 * theirs.mean())

    def _by_origin(self, smoothing: Smoothing, proof: _Proof) -> Array:
        return self._losses(smoothing)[:, : proof.blocks_ahead].sum(axis=1)

    def _base(self, rows: TrainingSet) -> Learner | None:
        if self._kind is None:
            return None
        return self._kind()._fit_as_part(
            replace(rows, X=without_time(rows.X, rows.roles), whole=None)
        )

    def _sums_for(self, memory: float, reach: float) -> list[Array]:
        n_series, since = self._data.roles.n_series, Smoothing(reach=reach).since
        return [
            seen.sums(seen.ends(n_series, since(seen.times)), memory) for seen, *_ in self._trials
        ]

    def _losses_of(self, smoothing: Smoothing) -> Array:
        """The summed KL of the forecast from each origin, in each block ahead."""
        losses, floor = [], floor_for(self._data.mean)
        every_sums = self._sums(smoothing.memory, smoothing.reach)
        for sums, (_, ahead, steps) in zip(every_sums, self._trials, strict=True):
            P = Trend.of(sums, smoothing, floor).shares(ahead.series, ahead.times, ahead.expected)
            by_row = ahead.weights * metrics.kl.loss(ahead.D, P)
            losses.append(np.bincount(steps, by_row, _BLOCKS_AHEAD))
        return np.array(losses)
