"""Where rows are placed before distances between them are taken."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from ldlkit._support.arrays import dense
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.training.scaling import RunningSpread, Scaling, is_far, shifted

_KNOTS = 50
_RANKED_ROWS = 20_000


@storable("scaled-space", offset="offset", factor="factor")
@dataclass(frozen=True)
class Space:
    """Scaled features for a method that is blind to translation, so sparse rows can stay sparse."""

    offset: Array
    factor: Array

    @classmethod
    def of(cls, X: Matrix, spread: RunningSpread, standardize: bool) -> Self:
        scaling = spread.scaling(scale=standardize)
        return cls(scaling.offset * (scaling.far | (not sparse.issparse(X))), scaling.factor)

    def place(self, X: Matrix) -> Matrix:
        if sparse.issparse(X) and 2 * np.count_nonzero(self.offset) < len(self.offset):
            return sparse.csr_array(shifted(X, self.offset) * self.factor)
        return Scaling(self.offset, self.factor).apply(X)


@storable("rank-space", knots="knots", ranks="ranks")
@dataclass(frozen=True)
class RankSpace:
    """Each feature as its rank in training, so that outliers and rare flags do not dominate."""

    knots: Array
    ranks: Array

    @classmethod
    def of(cls, X: Matrix) -> "AnySpace":
        """Ranks would fill in the zeros of sparse rows, so those are divided by their range."""
        if sparse.issparse(X):
            lows = X.min(axis=0).toarray()
            ranges = X.max(axis=0).toarray() - lows
            return Space(
                lows * is_far(lows, ranges), (ranges > 0) / np.where(ranges > 0, ranges, 1)
            )
        ordered = np.sort(X[:: len(X) // _RANKED_ROWS + 1].T)
        knots = ordered[:, np.linspace(0, ordered.shape[1] - 1, _KNOTS).round().astype(int)]
        ranks = [
            (values.searchsorted(at, "left") + values.searchsorted(at, "right")) / len(values) - 1
            for values, at in zip(ordered, knots, strict=True)
        ]
        return cls(knots.astype(np.float64), np.array(ranks))

    def place(self, X: Matrix) -> Array:
        columns = dense(X).T
        return np.array(list(map(np.interp, columns, self.knots, self.ranks))).T


@storable("stretched-space", base="base", stretch="stretch")
@dataclass(frozen=True)
class StretchedSpace:
    """Another space under a linear map."""

    base: "AnySpace"
    stretch: Array

    def place(self, X: Matrix) -> Array:
        return self.base.place(X) @ self.stretch


AnySpace: TypeAlias = Space | RankSpace | StretchedSpace
