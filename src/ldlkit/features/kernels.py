"""Distances between rows, and the Gaussian kernel as features for a linear model."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg, sparse

from ldlkit._support.arrays import row_blocks
from ldlkit._support.records import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.features.design import Design
from ldlkit.features.scaling import RunningSpread, Scaling

_JITTER = 1e-7


@storable
@dataclass(frozen=True)
class Space:
    """Scaled features for a method that is blind to translation, so sparse rows can stay sparse."""

    offset: Array
    factor: Array

    @classmethod
    def of(cls, X: Matrix, spread: RunningSpread, standardize: bool) -> Self:
        scaling = spread.scaling(scale=standardize)
        return cls(scaling.offset * (not sparse.issparse(X)), scaling.factor)

    def place(self, X: Matrix) -> Matrix:
        if sparse.issparse(X) and not self.offset.any():
            return sparse.csr_array(X * self.factor)
        return Scaling(self.offset, self.factor).apply(X)


def dense(rows: Matrix) -> Array:
    return rows.toarray() if sparse.issparse(rows) else rows


def squared_distances(rows: Matrix, others: Matrix) -> Array:
    """From each of the rows to each of the others; either may be sparse."""
    squares = dense(rows @ (-2 * others).T)
    squares += (rows * rows).sum(axis=1)[:, None]
    squares += (others * others).sum(axis=1)
    return np.maximum(squares, 0, out=squares)


def mean_distance(rows: Matrix) -> float:
    """The mean Euclidean distance over all pairs of rows, or 1 if they all coincide."""
    n_rows = rows.shape[0]
    distances = np.sqrt(squared_distances(rows, rows))
    return float(distances.sum() - distances.trace()) / max(n_rows * (n_rows - 1), 1) or 1.0


def gaussian(rows: Matrix, others: Matrix, gamma: float) -> Array:
    """exp(-gamma ||x - z||^2) for each row x and each other row z."""
    exponents = squared_distances(rows, others)
    exponents *= -gamma
    return np.exp(exponents, out=exponents)


def choose_landmarks(rows: Matrix, most: int) -> Matrix:
    """Distinct rows, evenly spaced along a fixed direction, so that row order does not matter."""
    direction = np.random.default_rng(0).normal(size=rows.shape[1])
    _, distinct = np.unique((rows @ direction).astype(np.float32), return_index=True)
    count = min(most, len(distinct))
    return rows[distinct[((np.arange(count) + 0.5) * len(distinct) / count).astype(int)]]


@storable
@dataclass(frozen=True)
class GaussianKernel:
    """Each row's likeness to some landmarks. It is the exact kernel if every row is one."""

    space: Space
    landmarks: Matrix
    gamma: float

    @classmethod
    def of(cls, X: Matrix, space: Space, n_landmarks: int, gamma: float | None = None) -> Self:
        """By default gamma is 1 / (2 s^2), with s the mean distance between the landmarks."""
        landmarks = choose_landmarks(space.place(X), n_landmarks)
        return cls(space, landmarks, gamma or 0.5 / mean_distance(landmarks) ** 2)

    def times(self, X: Matrix, coefficients: Array) -> Array:
        """K(X, landmarks) @ coefficients, without holding all of K."""
        return np.concatenate(
            [
                gaussian(self.space.place(X[block]), self.landmarks, self.gamma) @ coefficients
                for block in row_blocks(X.shape[0], len(coefficients))
            ]
        )

    def design(self, X: Matrix, weights: Array, *, tol: float) -> Design:
        """Nystroem features, on which ||W|| is the kernel's norm.

        The design's `to_user_units` gives one coefficient for each landmark.
        """
        inner = gaussian(self.landmarks, self.landmarks, self.gamma)
        inner[np.diag_indices_from(inner)] += _JITTER
        root = linalg.cholesky(inner, check_finite=False)
        whitening = linalg.lapack.dtrtri(root)[0]
        features = self.times(X, whitening)
        center, ones = weights @ features / weights.sum(), np.ones(len(root))
        design = Design.build(features, weights, Scaling(center, ones), tol=tol)
        axes = whitening if design.axes is None else whitening @ design.axes
        return replace(design, axes=axes, scaling=Scaling(center @ root, ones))
