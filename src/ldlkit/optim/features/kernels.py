"""Distances between rows, and kernels as features for a linear model."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg

from ldlkit._support.arrays import dense, row_blocks
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.optim.features.design import Design
from ldlkit.optim.features.spaces import AnySpace
from ldlkit.training.scaling import Scaling

_JITTER = 1e-7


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
    return likeness(squared_distances(rows, others), "rbf", gamma)


def likeness(squares: Array, family: str, gamma: float) -> Array:
    """From squared distances, exp(-gamma r^2) for "rbf" or exp(-gamma r) for "exponential"."""
    exponents = (squares if family == "rbf" else np.sqrt(squares)) * squares.dtype.type(-gamma)
    return np.exp(np.maximum(exponents, -40, out=exponents), out=exponents)  # no slow subnormals


def choose_landmarks(rows: Matrix, most: int) -> Matrix:
    """Distinct rows, evenly spaced along a fixed direction, so that row order does not matter."""
    direction = np.random.default_rng(0).normal(size=rows.shape[1])
    _, distinct = np.unique((rows @ direction).astype(np.float32), return_index=True)
    count = min(most, len(distinct))
    return rows[distinct[((np.arange(count) + 0.5) * len(distinct) / count).astype(int)]]


@storable("kernel", space="space", landmarks="landmarks", gamma="gamma", family="family")
@dataclass(frozen=True)
class Kernel:
    """Each row's likeness to some landmarks. It is the exact kernel if every row is one."""

    space: AnySpace
    landmarks: Matrix
    gamma: float
    family: str = "rbf"

    @classmethod
    def of(cls, X: Matrix, space: AnySpace, n_landmarks: int, gamma: float | None = None) -> Self:
        """By default gamma is 1 / (2 s^2), with s the mean distance between the landmarks."""
        landmarks = choose_landmarks(space.place(X), n_landmarks)
        return cls(space, landmarks, gamma or 0.5 / mean_distance(landmarks) ** 2)

    def of_placed(self, rows: Matrix) -> Array:
        return likeness(squared_distances(rows, self.landmarks), self.family, self.gamma)

    def times(self, X: Matrix, coefficients: Array) -> Array:
        """K(X, landmarks) @ coefficients, without holding all of K."""
        return np.concatenate(
            [
                self.of_placed(self.space.place(X[block])) @ coefficients
                for block in row_blocks(X.shape[0], len(coefficients))
            ]
        )

    def design(self, X: Matrix, weights: Array, *, tol: float) -> Design:
        """Nystroem features, on which ||W|| is the kernel's norm.

        The design's `to_user_units` gives one coefficient for each landmark.
        """
        inner = self.of_placed(self.landmarks)
        inner[np.diag_indices_from(inner)] += _JITTER
        root = linalg.cholesky(inner, check_finite=False)
        whitening = linalg.lapack.dtrtri(root)[0]
        features = self.times(X, whitening)
        center, ones = weights @ features / weights.sum(), np.ones(len(root))
        design = Design.build(features, weights, Scaling(center, ones), tol=tol)
        axes = whitening if design.axes is None else whitening @ design.axes
        return replace(design, axes=axes, scaling=Scaling(center @ root, ones))
