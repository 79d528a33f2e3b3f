from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ldlkit._support.types import Array, Matrix
from ldlkit.training.blocks import Blocks
from ldlkit.training.scaling import RunningSpread


@dataclass(frozen=True)
class Whole:
    """All the rows behind a sample, as blocks of `TrainingSet`s."""

    blocks: Blocks
    spread: RunningSpread
    mean: Array


@dataclass(frozen=True)
class TrainingSet:
    """Checked rows: finite X, distributions D and positive weights."""

    X: Matrix
    D: Array
    weights: Array
    groups: Array | None = None
    """Rows of one group are related, and tuning holds them out together."""
    positions: Array | None = None
    """Where these rows stand in the user's input, if some were left out."""
    whole: Whole | None = None
    """Set if these rows are only a sample. `mean` and `spread` are then those of the whole."""

    def __len__(self) -> int:
        return len(self.D)

    @property
    def n_labels(self) -> int:
        return self.D.shape[1]

    @cached_property
    def mean(self) -> Array:
        """The constant prediction."""
        return self.whole.mean if self.whole else self.weights @ self.D / self.weights.sum()

    @cached_property
    def spread(self) -> RunningSpread:
        return self.whole.spread if self.whole else RunningSpread.of(self.X, self.weights)

    @property
    def share_of_whole(self) -> float:
        return float(self.weights.sum() / self.whole.spread.total_weight) if self.whole else 1.0

    def input_rows(self, rows: Array) -> Array:
        return rows if self.positions is None else self.positions[rows]

    def take(self, rows: Array) -> "TrainingSet":
        groups = None if self.groups is None else self.groups[rows]
        D = np.asfortranarray(self.D[rows])
        return TrainingSet(self.X[rows], D, self.weights[rows], groups, self.input_rows(rows))

    def labels_only(self) -> "TrainingSet":
        """The same rows without their features, which are then cheap to take."""
        return replace(self, X=np.empty((len(self), 0)))
