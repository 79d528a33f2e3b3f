from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ldlkit._support.arrays import column_squares, dense, row_blocks
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix

_FEW_COLUMNS = 400
_SPARSE_DENSITY = 0.08
_FAR = 30  # deviations between zero and the mean, at which a square loses three digits


def best_storage(X: Matrix) -> Matrix:
    """X as a CSR array if it is wide and mostly zeros, else as a dense array.

    Contents decide and not the container, so dense and sparse input take the same path.
    """
    n_rows, n_columns = X.shape
    if sparse.issparse(X):
        small = n_columns <= _FEW_COLUMNS and n_rows * n_columns <= 2**25
        return X.toarray() if small or X.nnz > _SPARSE_DENSITY * n_rows * n_columns else X
    if n_columns <= _FEW_COLUMNS:
        return X
    sample = X[:: max(n_rows // 200, 1)]
    if np.count_nonzero(sample != 0) > _SPARSE_DENSITY * sample.size:
        return X
    if X.flags.f_contiguous:
        return _compressed(X.T).T.tocsr()
    return _compressed(X)


def _compressed(X: Array) -> Matrix:
    """Several times faster than csr_array(X)."""
    cells, (n_rows, n_columns) = np.flatnonzero(X != 0), X.shape
    starts = np.searchsorted(cells, np.arange(n_rows + 1) * n_columns)
    return sparse.csr_array((X.take(cells), cells % n_columns, starts), shape=X.shape)


def is_far(offset: Array, spread: Array) -> Array:
    return np.abs(offset) > _FAR * spread


def shifted(X: Matrix, offset: Array) -> Matrix:
    """X - offset. A sparse X stays sparse: a far feature has hardly any zeros to lose."""
    if not offset.any():
        return X
    if sparse.issparse(X):
        return X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(offset[None])
    return X - offset


@dataclass(frozen=True)
class Scaling:
    """The map from the user's features x to the solver's, (x - offset) * factor."""

    offset: Array
    factor: Array
    far: Array | bool = False
    """The features whose products would lose digits if the offset were taken off afterwards."""

    def apply(self, X: Matrix) -> Array:
        """The scaled rows, dense."""
        scaled = dense(X) - self.offset
        scaled *= self.factor
        return scaled

    def near_zero(self, X: Matrix) -> tuple[Matrix, Array]:
        """X with only the far features centred, and the offset that remains."""
        return shifted(X, self.offset * self.far), np.where(self.far, 0, self.offset)

    def to_user_units(self, weights: Array, bias: Array) -> tuple[Array, Array]:
        """Coefficients (m x d) and intercepts on the user's features, from weights (d x m)."""
        coef = weights.T * self.factor
        return coef, bias - coef @ self.offset


@storable(
    "spread", total_weight="total_weight", mean="mean", deviations="deviations", blocks="blocks"
)
@dataclass
class RunningSpread:
    """Each feature's mean and squared deviations over all the batches so far."""

    total_weight: float
    mean: Array
    deviations: Array
    blocks: tuple[tuple[int, int], ...] = ()
    """From start to stop, features that are standardised as one: to a total variance of 1."""

    @classmethod
    def of(cls, X: Matrix, weights: Array, blocks: tuple[tuple[int, int], ...] = ()) -> Self:
        mean = (weights @ X) / weights.sum()
        return cls(float(weights.sum()), mean, _squared_deviations(X, weights, mean), blocks)

    def __add__(self, other: "RunningSpread") -> "RunningSpread":
        total, gap = self.total_weight + other.total_weight, other.mean - self.mean
        share = other.total_weight / total
        deviations = self.deviations + other.deviations + self.total_weight * share * gap**2
        return RunningSpread(total, self.mean + share * gap, deviations, self.blocks)

    @property
    def std(self) -> Array:
        return np.sqrt(self.deviations / self.total_weight)

    def for_selection(self) -> "RunningSpread":
        """For a penalty that selects features, under which a word must compete with any other.

        Each spread in a block becomes its geometric mean with the block's widest.
        """
        deviations = self.deviations.copy()
        for start, stop in self.blocks:
            deviations[start:stop] = np.sqrt(deviations[start:stop] * deviations[start:stop].max())
        return RunningSpread(self.total_weight, self.mean, deviations)

    def scaling(self, *, center: bool = True, scale: bool = True) -> Scaling:
        offset = self.mean * center
        spread = np.sqrt(self.deviations / self.total_weight + (self.mean - offset) ** 2)
        if not np.isfinite(spread).all():
            raise ValueError(f"X is too large to square in column {np.argmax(spread)}.")
        far = is_far(offset, spread)
        if not scale:
            return Scaling(offset, np.ones_like(offset), far)
        # What a constant column shows of spread is the rounding error of its mean.
        varies = spread > 1e-12 * np.abs(offset)
        for start, stop in self.blocks:  # or a rare word would be all but free of the penalty
            spread[start:stop] = np.linalg.norm(spread[start:stop])
        return Scaling(offset, varies / np.where(varies, spread, 1), far)


def _squared_deviations(X: Matrix, weights: Array, offset: Array) -> Array:
    if sparse.issparse(X):
        cell_weights = np.repeat(weights, np.diff(X.indptr))
        deviations = cell_weights * (X.data - offset[X.indices]) ** 2
        stored = np.bincount(X.indices, deviations, X.shape[1])
        has_zeros = np.bincount(X.indices, minlength=X.shape[1]) < X.shape[0]
        weight_of_zeros = weights.sum() - np.bincount(X.indices, cell_weights, X.shape[1])
        return stored + has_zeros * weight_of_zeros * offset**2
    sums, unweighted = np.zeros(X.shape[1]), (weights == 1).all()
    with np.errstate(over="ignore", invalid="ignore"):
        if unweighted:  # one pass and no copy, unless a feature lies far from zero
            squares = column_squares(X)
            deviations = squares - len(X) * offset**2
            if (squares / _FAR**2 <= deviations).all():
                return deviations
        for rows in row_blocks(X.shape[0], X.shape[1], 2**16):
            gaps = X[rows] - offset
            sums += column_squares(gaps) if unweighted else weights[rows] @ gaps**2
    return sums
