from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ldlkit._support.arrays import RowError
from ldlkit._support.types import Array, Matrix
from ldlkit.simplex import restricted
from ldlkit.training.blocks import Blocks, LocalBlocks
from ldlkit.training.roles import Roles
from ldlkit.training.scaling import RunningSpread
from ldlkit.training.splits import Folds, Split, Splitting
from ldlkit.training.target import Target
from ldlkit.training.units import MIN_UNITS


@dataclass(frozen=True)
class Whole:
    """All the rows behind a sample, as blocks of `TrainingSet`s."""

    blocks: Blocks
    spread: RunningSpread
    mean: Array
    n_sampled: int
    """The size that was asked of `even_sample`."""


@dataclass(frozen=True)
class TrainingSet:
    """Checked rows: finite features X, and their target."""

    X: Matrix
    target: Target
    positions: Array | None = None
    """Where these rows stand in the user's input, if some were left out."""
    splits: list[Split] | None = None
    """What tuning is to hold out, if the user said."""
    whole: Whole | None = None
    """Set if these rows are only a sample. `mean` and `spread` are then those of the whole."""
    roles: Roles = field(default_factory=Roles)
    feature_names: Array | None = None

    def __len__(self) -> int:
        return len(self.target)

    @property
    def D(self) -> Array:
        """The n x m shares."""
        return self.target.shares

    @property
    def weights(self) -> Array:
        """Each row's weight, above zero."""
        return self.target.weights

    @property
    def groups(self) -> Array | None:
        return self.target.groups

    @property
    def n_labels(self) -> int:
        return self.D.shape[1]

    @property
    def mean(self) -> Array:
        """The constant prediction."""
        return self.whole.mean if self.whole and self.target.available is None else self.target.mean

    @cached_property
    def spread(self) -> RunningSpread:
        spread = self.whole.spread if self.whole else RunningSpread.of(self.X, self.weights)
        return replace(spread, blocks=tuple(self.roles.blocks.values()))

    @property
    def blocks(self) -> Blocks:
        """All rows, also if these are only a sample."""
        return self.whole.blocks if self.whole else LocalBlocks([lambda: self], spill=False)

    @property
    def share_of_whole(self) -> float:
        return float(self.weights.sum() / self.whole.spread.total_weight) if self.whole else 1.0

    def input_rows(self, rows: Array) -> Array:
        return rows if self.positions is None else self.positions[rows]

    def take(self, rows: Array) -> "TrainingSet":
        X, target, positions = self.X[rows], self.target.take(rows), self.input_rows(rows)
        return replace(self, X=X, target=target, positions=positions, splits=None, whole=None)

    def of_features(self, features: Array) -> "TrainingSet":
        """With only these columns of X, which have no roles or names."""
        data = self.changed(
            lambda rows: replace(rows, X=rows.X[:, features], roles=Roles(), feature_names=None)
        )
        if not data.whole:
            return data
        whole = data.whole.spread
        spread = RunningSpread(whole.total_weight, whole.mean[features], whole.deviations[features])
        return replace(data, whole=replace(data.whole, spread=spread))

    def changed(self, change: Callable[["TrainingSet"], "TrainingSet"]) -> "TrainingSet":
        """With a change to these rows, and to every block of the whole."""
        sample = change(self)
        if not self.whole:
            return sample
        return replace(sample, whole=replace(self.whole, blocks=self.whole.blocks.map(change)))

    def reweighted(self, change: Callable[["TrainingSet"], "TrainingSet"]) -> "TrainingSet":
        """As `changed`, for a change to weights or shares, which the whole's moments follow."""
        data = self.changed(change)
        if not data.whole:
            return data
        parts = data.whole.blocks.map(lambda rows: (rows.spread, rows.weights @ rows.D))
        spreads, sums = zip(*parts.results(), strict=True)
        spread = sum(spreads[1:], spreads[0])
        whole = replace(data.whole, spread=spread, mean=sum(sums) / spread.total_weight)
        return replace(data, whole=whole)

    def with_roles(self, roles: Roles) -> Self:
        """And with what the features then tell of the target."""
        available = roles.on_offer(self.X)
        has_votes = self.D > 0 if self.target.relevant is None else self.target.relevant
        if available is not None and (wrong := has_votes & ~available).any():
            row, label = np.argwhere(wrong)[0]
            problem = f"Label {str(self.target.labels[label])!r} has votes but is not on offer"
            raise RowError(problem, int(self.input_rows(row)))
        times = self.target.times if roles.time is None else roles.times(self.X)
        shares = self.D if self.target.relevant is None else restricted(self.D, available)
        known = self.with_target(shares=shares, available=available, times=times)
        return replace(known, roles=roles)

    def with_target(self, **changes: Any) -> Self:
        """The same rows with, say, other `shares` or `weights`."""
        return replace(self, target=replace(self.target, **changes))

    def labels_only(self) -> Self:
        """The same rows without their features, which are then cheap to take."""
        return replace(self, X=np.empty((len(self), 0)))

    def split_by(self, folds: Folds) -> Self:
        if folds is None:
            return self
        splits = Splitting(folds).of(self.target)
        tested = np.concatenate([test for _, test in splits])
        if np.bincount(tested).max() > 1 or len(tested) < MIN_UNITS:
            raise ValueError(
                f"Tuning needs folds that test {MIN_UNITS} rows or more, and each row at most once."
            )
        return replace(self, splits=splits)

    def with_weight(self) -> "TrainingSet":
        """Without the rows of weight zero."""
        if (counts := self.weights > 0).all():
            return self
        data, places = self.take(np.flatnonzero(counts)), counts.cumsum() - 1
        splits = [
            (places[train[counts[train]]], places[test[counts[test]]])
            for train, test in self.splits or ()
            if counts[train].any() and counts[test].any()
        ]
        return replace(data, splits=splits or None)
