from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from ldlkit._support.arrays import row_blocks
from ldlkit._support.types import Array, Matrix
from ldlkit.training.scaling import Scaling

# Past this size an eigendecomposition costs more than the iterations that it saves.
_MAX_ROTATION = 2500
_ROTATION_SAMPLE = 30_000


@dataclass(frozen=True)
class Design:
    """Training rows in the coordinates where gradient methods converge fastest.

    Dense features are scaled and rotated onto their principal axes. A rotation keeps ||W||, and
    leaves a curvature that is diagonal and so easy to undo. Sparse features stay sparse and are
    centred on the fly. Parameters are a (k + 1) x m array whose last row is the intercept.
    """

    rows: Matrix
    variances: Array
    scaling: Scaling
    fit_intercept: bool
    axes: Array | None = None
    center: Array | None = None
    n_sloped: int | None = None
    """If given, features act on only so many of the first scores. The rest are intercepts."""

    @classmethod
    def build(
        cls,
        X: Matrix,
        weights: Array,
        scaling: Scaling,
        *,
        fit_intercept: bool = True,
        rotate: bool = True,
        tol: float = 1e-3,
        is_sample: bool = False,
    ) -> Self:
        if sparse.issparse(X):
            X, offset = scaling.near_zero(X)
            rows, center = sparse.csr_array(X * scaling.factor), offset * scaling.factor
            variances = np.maximum(weights @ rows.power(2) / weights.sum() - center**2, 0)
            variances += is_sample * 1e-2 * variances.mean()
            return cls(rows, variances, scaling, fit_intercept, center=center)

        # Single precision halves time and memory, and rounds away the traces of the user's units.
        rows = np.empty(X.shape, np.float32 if tol >= 1e-6 else np.float64, order="F")
        for block in row_blocks(*X.shape):
            rows[block] = scaling.apply(X[block])
        if not rotate:
            return cls(rows, _mean_squares(rows, weights), scaling, fit_intercept)
        axes, variances = _principal_axes(rows, weights, is_sample)
        if axes is not None:
            rotation = axes.astype(rows.dtype)
            for block in row_blocks(*X.shape):
                rows[block, : len(variances)] = rows[block] @ rotation
        return cls(rows[:, : len(variances)], variances, scaling, fit_intercept, axes)

    @property
    def total_variance(self) -> float:
        return float(self.variances.sum())

    def take(self, rows: Array) -> Self:
        """Some of the rows, in the same coordinates."""
        if sparse.issparse(self.rows):
            return replace(self, rows=self.rows[rows])
        return replace(self, rows=self.rows.T.take(rows, axis=1).T)

    def zeros(self, n_outputs: int) -> Array:
        return np.zeros((len(self.variances) + 1, n_outputs))

    def scores(self, parameters: Array) -> Array:
        """The n x m outputs, in column order: sums over a few labels are fastest that way."""
        if self.n_sloped is None:
            return self._sloped_scores(parameters[:-1], parameters[-1])
        scores = np.full((self.rows.shape[0], parameters.shape[1]), parameters[-1], order="F")
        sloped = parameters[:, : self.n_sloped]
        scores[:, : self.n_sloped] = self._sloped_scores(sloped[:-1], sloped[-1])
        return scores

    def _sloped_scores(self, weights: Array, bias: Array) -> Array:
        if self.center is not None:
            return np.add(self.rows @ weights, bias - self.center @ weights, order="F")
        return (weights.T.astype(self.rows.dtype) @ self.rows.T + bias[:, None]).T

    def pull_back(self, slopes: Array) -> Array:
        """The gradient in the parameters, given the gradient in the scores."""
        gradient = np.zeros((self.rows.shape[1] + 1, slopes.shape[1]))
        totals, sloped = slopes.sum(axis=0), slice(self.n_sloped)
        gradient[:-1, sloped] = self.rows.T @ slopes[:, sloped].astype(self.rows.dtype, copy=False)
        if self.center is not None:
            gradient[:-1, sloped] -= np.outer(self.center, totals[sloped])
        gradient[-1] = totals if self.fit_intercept else 0
        return gradient

    def to_user_units(self, parameters: Array) -> tuple[Array, Array]:
        """Coefficients (m x d) and intercepts on the user's features."""
        weights = parameters[:-1] if self.axes is None else self.axes @ parameters[:-1]
        return self.scaling.to_user_units(weights, parameters[-1])


def _mean_squares(rows: Array, weights: Array) -> Array:
    shares = (weights / weights.sum()).astype(rows.dtype)
    return np.sum(
        [shares[block] @ rows[block] ** 2 for block in row_blocks(*rows.shape)], axis=0, dtype=float
    )


def _principal_axes(rows: Array, weights: Array, is_sample: bool) -> tuple[Array | None, Array]:
    """Orthonormal axes (None for the features' own) and the mean square along each."""
    n_rows, n_columns = rows.shape
    if min(n_rows, n_columns) > _MAX_ROTATION:
        return None, _mean_squares(rows, weights)
    step = max(n_rows // _ROTATION_SAMPLE, 1)
    sample = rows[::step] * np.sqrt(weights[::step] / weights[::step].sum())[:, None]
    wide = n_columns > n_rows and not is_sample
    variances, axes = np.linalg.eigh(sample @ sample.T if wide else sample.T @ sample)
    if step > 1 or is_sample:  # other rows may vary along any axis, so keep them all
        return axes, np.maximum(variances, variances.mean() * 1e-6)
    kept = variances > 1e-14 * variances[-1]
    variances, axes = variances[kept], axes[:, kept]
    return (sample.T @ (axes / np.sqrt(variances)) if wide else axes), variances
