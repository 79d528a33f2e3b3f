"""All that least squares needs of the rows: X'X, X'D and D'D, centred."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse

from ldlkit._support.arrays import column_squares, dense, row_blocks
from ldlkit._support.types import Array, Matrix
from ldlkit.training.scaling import Scaling

_ALWAYS_STORED = 600
MAX_STORED = 4000
_CELLS_WORTH_COPYING = 2**22


class Gram(Protocol):
    """X'X of the scaled, weighted rows."""

    def times(self, weights: Array) -> Array: ...

    def of_features(self, features: Array) -> "Gram": ...

    def dense(self) -> Array: ...

    def diagonal(self) -> Array: ...

    def column(self, feature: int) -> Array: ...


@dataclass(frozen=True)
class StoredGram:
    matrix: Array

    def times(self, weights: Array) -> Array:
        return self.matrix @ weights

    def of_features(self, features: Array) -> Gram:
        return StoredGram(self.matrix.take(features, axis=0).take(features, axis=1))

    def dense(self) -> Array:
        return self.matrix

    def diagonal(self) -> Array:
        return self.matrix.diagonal()

    def column(self, feature: int) -> Array:
        return self.matrix[feature]


@dataclass(frozen=True)
class ImplicitGram:
    """F (R'R - c c') F with F diagonal, never formed whole: for wide or sparse R."""

    rows: Matrix
    correction: Array
    factor: Array

    def times(self, weights: Array) -> Array:
        scaled = weights * self.factor[:, None]
        centring = np.outer(self.correction, self.correction @ scaled)
        return (self.rows.T @ (self.rows @ scaled) - centring) * self.factor[:, None]

    def of_features(self, features: Array) -> Gram:
        rows = self.rows.T[features].T
        part = ImplicitGram(rows, self.correction[features], self.factor[features])
        return StoredGram(part.dense()) if 4 * len(features) ** 2 < rows.size else part

    def dense(self) -> Array:
        return _centred(dense(self.rows.T @ self.rows), self.correction, self.factor)

    def diagonal(self) -> Array:
        return (column_squares(self.rows) - self.correction**2) * self.factor**2

    def column(self, feature: int) -> Array:
        products = self.rows.T @ dense(self.rows[:, [feature]])[:, 0]
        products -= self.correction * self.correction[feature]
        return products * self.factor * self.factor[feature]


def _centred(products: Array, correction: Array, factor: Array) -> Array:
    products -= correction[:, None] * correction
    if (factor != 1).any():
        products *= np.outer(factor, factor)
    return products


@dataclass(frozen=True)
class Moments:
    """Weighted sums of products of the scaled features and of D, each about its own centre."""

    total_weight: float
    feature_center: Array
    label_center: Array
    gram: Gram
    cross: Array
    label_mean: Array
    label_covariance: Array

    @classmethod
    def of(
        cls, X: Matrix, D: Array, weights: Array, scaling: Scaling, *, center: bool = True
    ) -> Self:
        """Without `center`, features are taken about zero and D about the uniform row."""
        total, roots = weights.sum(), np.sqrt(weights)[:, None]
        mean = weights @ D / total
        targets = _weighted(D - mean, roots)
        covariance = targets.T @ targets / total
        label_center = mean if center else np.full_like(mean, 1 / len(mean))
        if not center:
            targets = _weighted(D - label_center, roots)
        products = _sparse_products if sparse.issparse(X) else _dense_products
        feature_center, gram, cross = products(X, targets, roots, scaling, center)
        return cls(total, feature_center, label_center, gram, cross, mean, covariance)

    def __add__(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows together."""
        total = self.total_weight + other.total_weight
        share = other.total_weight / total
        pull = self.total_weight * share
        features, labels = (
            other.feature_center - self.feature_center,
            other.label_center - self.label_center,
        )
        means = other.label_mean - self.label_mean
        return Moments(
            total,
            self.feature_center + share * features,
            self.label_center + share * labels,
            StoredGram(
                self.gram.dense() + other.gram.dense() + pull * np.outer(features, features)
            ),
            self.cross + other.cross + pull * np.outer(features, labels),
            self.label_mean + share * means,
            (1 - share) * (self.label_covariance + share * np.outer(means, means))
            + share * other.label_covariance,
        )

    def stored(self) -> Self:
        """With X'X formed, and so without any row."""
        return replace(self, gram=StoredGram(self.gram.dense()))


def _weighted(rows: Matrix, roots: Array) -> Matrix:
    return rows * roots if (roots != 1).any() else rows


def _sparse_products(
    X: Matrix, targets: Array, roots: Array, scaling: Scaling, center: bool
) -> tuple[Array, Gram, Array]:
    X, offset = scaling.near_zero(X)
    rows, total = sparse.csc_array(_weighted(X, roots)), np.vdot(roots, roots)
    mean = (roots[:, 0] @ rows) / total * center
    gram = ImplicitGram(rows, mean * np.sqrt(total), scaling.factor)
    cross = rows.T @ targets * scaling.factor[:, None]
    return (mean - offset) * scaling.factor, gram, cross


def _dense_products(
    X: Matrix, targets: Array, roots: Array, scaling: Scaling, center: bool
) -> tuple[Array, Gram, Array]:
    (n_rows, n_features), total = X.shape, np.vdot(roots, roots)
    stored = n_features <= _ALWAYS_STORED or n_features <= min(n_rows, MAX_STORED)
    stored = stored and not _sweeps_beat_storing(X, targets.shape[1], scaling)
    # Centring and scaling are cheaper on the sums than on the rows, if no digits are lost.
    sums: Any = 0
    cross = products = sums
    for block in row_blocks(n_rows, n_features, 2**20) if stored else [slice(None)]:
        rows, offset = scaling.near_zero(X[block])
        rows = _weighted(np.asarray(rows, dtype=float), roots[block])
        sums, cross = sums + roots[block, 0] @ rows, cross + rows.T @ targets[block]
        if stored:
            products += rows.T @ rows
    mean, factor = sums / total * center, scaling.factor
    correction = mean * np.sqrt(total)
    gram: Gram = (
        StoredGram(_centred(products, correction, factor))
        if stored
        else ImplicitGram(rows, correction, factor)
    )
    return (mean - offset) * factor, gram, cross * factor[:, None]


def _sweeps_beat_storing(X: Array, n_labels: int, scaling: Scaling) -> bool:
    """Whether the features look as uncorrelated as principal components, judging by two of them.

    Coordinate descent then ends within a few passes over X, which cost less than X'X.
    """
    n_features = X.shape[1]
    if n_features < 25 * n_labels or X.size > _CELLS_WORTH_COPYING:
        return False
    for k in 0, n_features // 2:
        covariances = (X[:, k] - scaling.offset[k]) @ X * scaling.factor
        if covariances @ covariances >= 1.01 * covariances[k] ** 2:
            return False
    return True
