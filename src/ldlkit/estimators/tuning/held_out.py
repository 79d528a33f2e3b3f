"""Choosing among candidates on held-out training rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from ldlkit._support.types import Array
from ldlkit.simplex import floored, restricted
from ldlkit.training.forward import LATER_SHARE, block_numbers, forward_splits
from ldlkit.training.rows import TrainingSet
from ldlkit.training.splits import Split
from ldlkit.training.units import MIN_UNITS, Leaving, copy_numbers

Setting = TypeVar("Setting")

# One held-out fold of this many rows tells candidates apart as well as all folds would.
_ENOUGH_HELD_OUT = 8000
_ENOUGH_FOR_WORDS = 1200
_MOST_FORWARD = 3


@dataclass(frozen=True)
class Trial(Generic[Setting]):
    """A setting with its outputs on the held-out rows."""

    setting: Setting
    outputs: Array


class HeldOut:
    """Folds of a training set, and a comparison of what is predicted for them.

    Unless the user gave folds, they follow from the rows' contents. So they need no seed, and do
    not depend on the order of rows or labels, nor on the features' units. A target that
    `is_forward` is split in time.
    """

    def __init__(
        self, data: TrainingSet, n_folds: int = 5, *, enough: int = _ENOUGH_HELD_OUT
    ) -> None:
        units = independent_units(data)
        self.possible = units.max() + 1 >= MIN_UNITS
        """If not, nothing can be tuned, and defaults fall back on the constant."""
        splits = data.splits or _in_time(data, n_folds, enough)
        self.splits = splits or _dealt_out(units, n_folds, enough)
        self.is_forward = bool(splits) and data.target.is_forward
        self.units = _by_test_set(splits, len(data)) if splits and not self.is_forward else units
        """For a model that draws rows by itself: those of one number go together."""
        self.leaving, self.starts, self.earlier_means = Leaving(self.units), None, None
        if self.is_forward and (times := data.target.times) is not None:
            self.starts = np.unique([times[test].min() for _, test in splits])
            self.leaving = Leaving(block_numbers(times, self.starts) + 1, is_forward=True)
            # The constant's predictions, which must not know later rows either.
            means = [floored(data.target.take(train).mean) for train, _ in splits]
            self.earlier_means = np.repeat(means, [len(test) for _, test in splits], axis=0)
        self.rows = np.concatenate([test for _, test in self.splits])
        self.D, self.weights = np.asfortranarray(data.D[self.rows]), data.weights[self.rows]
        self.available = None if data.target.available is None else data.target.available[self.rows]
        self.independent = np.unique(units[self.rows], return_inverse=True)[1]
        """For each held-out row, the number of its group or of its copies."""
        self._shares = self.weights / self.weights.sum()

    def constant(self, mean: Array) -> Array:
        """The constant predictor's shares for the held-out rows."""
        return self.offered(np.broadcast_to(np.maximum(mean, 1e-12), self.D.shape))

    def offered(self, P: Array) -> Array:
        """Shares for the held-out rows, among the labels that were on offer."""
        return restricted(P, self.available)

    def walk(
        self, settings: Iterable[Setting], path: Callable[[Array, Array], Iterable[Array]]
    ) -> Iterable[Trial[Setting]]:
        """Advance all folds together. `path(train, test)` yields test outputs for each setting."""
        paths = [path(train, test) for train, test in self.splits]
        for setting, *outputs in zip(settings, *paths, strict=False):
            yield Trial(setting, np.asfortranarray(np.concatenate(outputs)))

    def best(
        self, loss: Callable[[Array, Array], Array], *paths: Iterable[Trial[Setting]]
    ) -> Trial[Setting]:
        """The trial of least loss, if it is clearly better than the very first one.

        Each path runs from simple to flexible, and is left once it is clearly getting worse.
        """
        winners: list[tuple[Trial[Setting], Array]] = []
        for path in paths:
            scored = ((trial, loss(self.D, trial.outputs)) for trial in path)
            best, setbacks = next(scored), 0
            winners.append(best)
            for entry in scored:
                lead = self.lead(entry[1], best[1])
                best = entry if lead > 0 else best
                setbacks = setbacks + 1 if lead < -1.5 else 0
                if setbacks == 2:
                    break
            winners.append(best)
        first = best = winners[0]
        for entry in winners:
            best = entry if self.lead(entry[1], best[1]) > 0 else best
        return best[0] if self.is_clearly_lower(best[1], first[1]) else first[0]

    def is_clearly_lower(self, losses: Array, rival: Array) -> bool:
        # Halving the loss, and gaining nearly everywhere, is clear however uneven the gains are.
        gains = np.bincount(self.independent, rival - losses)
        if 0 <= 2 * self._shares @ losses < self._shares @ rival and (gains > 0).mean() >= 0.75:
            return True
        # The fewer the rows, the more a lucky candidate would cost, so the more proof it needs.
        return bool(self.lead(losses, rival) > 1 + 6 / np.sqrt(self.independent.max() + 1))

    def lead(self, losses: Array, rival: Array) -> float:
        """By how many standard errors `losses` is lower."""
        gains = rival - losses
        mean = self._shares @ gains
        if abs(mean) <= 1e-9 * abs(self._shares @ rival) + 1e-15:
            return 0.0
        error = np.linalg.norm(np.bincount(self.independent, self._shares * (gains - mean)))
        return float(mean / (error + 1e-6 * abs(mean)))


def independent_units(data: TrainingSet) -> Array:
    """Number the rows so that a group, or the copies of one row, share a number."""
    if data.target.groups is not None:
        groups, numbers = np.unique(data.target.groups, return_inverse=True)
        if len(groups) >= MIN_UNITS:
            return numbers
    return copy_numbers(data.X, data.D, data.spread)


def _in_time(data: TrainingSet, n_folds: int, enough: int) -> list[Split]:
    if not data.target.is_forward or data.target.times is None:
        return []
    share = min(enough / len(data), LATER_SHARE)
    return forward_splits(data.target.times, min(n_folds, _MOST_FORWARD), share)


def _dealt_out(units: Array, n_folds: int, enough: int) -> list[Split]:
    """As many of the folds as it takes to hold out `enough` rows."""
    n_folds = min(n_folds, units.max() + 1)
    folds, n_used = units % n_folds, min(n_folds, -(-enough * n_folds // len(units)))
    return [
        (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(n_used)
    ]


def _by_test_set(splits: list[Split], n_rows: int) -> Array:
    numbers = np.full(n_rows, len(splits))
    for number, (_, test) in enumerate(splits):
        numbers[test] = number
    return numbers


def quick_folds(data: TrainingSet, enough: int = 400) -> HeldOut:
    """As many of three folds as it takes to hold out `enough` rows."""
    return HeldOut(data, 3, enough=enough)


def fewer_folds_for_words(data: TrainingSet) -> HeldOut:
    """For a method that is slow on a text's many features."""
    return HeldOut(data, enough=_ENOUGH_FOR_WORDS if data.roles.blocks else _ENOUGH_HELD_OUT)
