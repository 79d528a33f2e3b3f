"""Predictions, with all else that decides how far off they are."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ldlkit._support.arrays import sums_by
from ldlkit._support.types import Array
from ldlkit.training.dispersion import COUNTLESS
from ldlkit.training.target import Target

_MOST_TRIED = 8000


@dataclass(frozen=True)
class Rows:
    """n rows, and the n x m shares that a model predicts for them."""

    P: Array
    on_offer: Array
    position: Array
    """Where each row lies among the training rows: see `Sketch`."""
    times: Array | None = None
    groups: Array | None = None
    is_unknown: Array | None = None
    """In a panel, whether the model has no level for the row's series."""
    votes: Array | None = None
    """The number of votes whose shares are meant, if not the usual one."""
    relevant: Array | None = None
    """The n x m mask of the relevant labels, from a model that predicts those."""

    def __len__(self) -> int:
        return len(self.P)

    def take(self, rows: Array | slice) -> Self:
        return replace(self, **{name: each[rows] for name, each in self._known().items()})

    def joined(self, *others: Self) -> Self:
        parts = self, *others
        known = {n: np.concatenate([getattr(each, n) for each in parts]) for n in self._known()}
        return replace(self, **known)

    def _known(self) -> dict[str, Array]:
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: each for name, each in parts.items() if each is not None}

    def kin(self, origins: Array | None) -> dict[str, Array]:
        """For each way in which rows may share an error, a number that such rows have in common.

        Forecasts share errors only if they were made at the same time, their origin.
        """
        if origins is None:
            return {} if self.groups is None else {"group": numbered(self.groups)}
        ways = {"time": self.times, "group": self.groups}
        return {"origin": numbered(origins)} | {
            way: numbered(origins, each) for way, each in ways.items() if each is not None
        }


@dataclass(frozen=True)
class Trial:
    """Rows that a model had not seen, with what came true."""

    rows: Rows
    truth: Target
    n_trained: int
    """The number of rows that the model in use has learned from."""
    origins: Array | None = None
    """For forecasts, the last time that the model had seen when it predicted each row."""
    in_use: Array | None = None
    """If copies predicted the rows, what the model in use predicts, which has seen them."""

    @classmethod
    def of(cls, rows: Rows, truth: Target, n_trained: int, **by_row: Array) -> Self:
        """Without rows of weight 0, and with a sample standing in for very many."""
        used = np.flatnonzero(truth.weights)
        used = np.sort(np.random.default_rng(0).permutation(used)[:_MOST_TRIED])
        rows = rows if truth.groups is None else replace(rows, groups=truth.groups)
        by_row = {name: each[used] for name, each in by_row.items()}
        return cls(rows.take(used), truth.take(used), n_trained, **by_row)

    @cached_property
    def errors(self) -> Array:
        return self.truth.shares - self.rows.P

    @cached_property
    def weights(self) -> Array:
        return self.truth.weights / self.truth.weights.sum()

    @cached_property
    def votes(self) -> Array:
        return votes_of(self.truth)

    @cached_property
    def usual_votes(self) -> float:
        """The size of the row that the middle vote is in. Tiny rows do not drag it down."""
        weights = self.weights * self.votes
        middle = np.quantile(self.votes, 0.5, weights=weights, method="inverted_cdf")
        return float(f"{middle:.3g}")  # not one row's own number

    @cached_property
    def ahead(self) -> Array:
        if self.origins is None or self.rows.times is None:
            return np.zeros(len(self.rows))
        return self.rows.times - self.origins

    @cached_property
    def kin(self) -> dict[str, Array]:
        return self.rows.kin(self.origins)


def votes_of(truth: Target) -> Array:
    if truth.votes is not None:
        return truth.votes
    return np.full(len(truth), 1 if (truth.shares.max(axis=1) == 1).all() else COUNTLESS)


def numbered(*keys: Array) -> Array:
    """From 0 on, the same number for rows that agree in all keys, in order of appearance."""
    frame = pd.DataFrame(dict(enumerate(keys)))
    return frame.groupby(list(frame), sort=False, dropna=False).ngroup().to_numpy()


def within(by: Array, weights: Array) -> Array:
    """A column of each row's part of the weight of those with its number."""
    return (weights / sums_by(by, weights)[by])[:, None]


def mean_shares(P: Array, by: Array, weights: Array) -> Array:
    return sums_by(by, within(by, weights) * P)


def pair_sums(numbers: Array, values: Array) -> Array:
    """For each number, the sum of the products of any two different rows that have it."""
    return sums_by(numbers, values) ** 2 - sums_by(numbers, values**2)


def correlation(errors: Array, sd: Array, kin: Array, but_not: Array | None = None) -> float:
    """From 0 to 1, of the errors of two rows with one number in `kin`, but not in the finer one."""
    found, possible = (
        pair_sums(kin, each).sum() - (0 if but_not is None else pair_sums(but_not, each).sum())
        for each in (errors, sd)
    )
    return float(np.clip(found / possible, 0, 1)) if possible > 1e-9 * np.vdot(sd, sd) else 0.0
