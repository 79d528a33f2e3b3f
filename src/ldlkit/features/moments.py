"""All that least squares needs of the rows: X'X, X'D and D'D, centred."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from scipy import sparse

from ldlkit._support.arrays import dense, row_blocks
from ldlkit._support.types import Array, Matrix
from ldlkit.features.scaling import Scaling

_ALWAYS_STORED = 600
MAX_STORED = 4000


class Gram(Protocol):
    """X'X of the scaled, weighted rows."""

    def times(self, weights: Array) -> Array: ...

    def of_features(self, features: Array) -> "Gram": ...

    def dense(self) -> Array: ...


@dataclass(frozen=True)
class StoredGram:
    matrix: Array

    def times(self, weights: Array) -> Array:
        return self.matrix @ weights

    def of_features(self, features: Array) -> Gram:
        return StoredGram(self.matrix.take(features, axis=0).take(features, axis=1))

    def dense(self) -> Array:
        return self.matrix


@dataclass(frozen=True)
class ImplicitGram:
    """R'R - c c' for wide or sparse R, never formed whole."""

    rows: Matrix
    correction: Array

    def times(self, weights: Array) -> Array:
        centring = np.outer(self.correction, self.correction @ weights)
        return self.rows.T @ (self.rows @ weights) - centring

    def of_features(self, features: Array) -> Gram:
        return ImplicitGram(self.rows[:, features], self.correction[features])

    def dense(self) -> Array:
        product = self.rows.T @ self.rows
        product = dense(product)
        return product - np.outer(self.correction, self.correction)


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
        targets = (D - mean) * roots
        covariance = targets.T @ targets / total
        label_center = mean if center else np.full_like(mean, 1 / len(mean))
        if not center:
            targets = (D - label_center) * roots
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


def _sparse_products(
    X: Matrix, targets: Array, roots: Array, scaling: Scaling, center: bool
) -> tuple[Array, Gram, Array]:
    rows, total = sparse.csc_array(X * scaling.factor * roots), np.vdot(roots, roots)
    mean = (roots[:, 0] @ rows) / total * center
    gram = ImplicitGram(rows, mean * np.sqrt(total))
    return mean - scaling.offset * scaling.factor, gram, rows.T @ targets


def _dense_products(
    X: Matrix, targets: Array, roots: Array, scaling: Scaling, center: bool
) -> tuple[Array, Gram, Array]:
    (n_rows, n_features), total = X.shape, np.vdot(roots, roots)
    stored = n_features <= _ALWAYS_STORED or n_features <= min(n_rows, MAX_STORED)
    sums: Any = 0
    cross = products = sums
    factor = scaling.factor
    for block in row_blocks(n_rows, n_features, 2**19) if stored else [slice(None)]:
        rows = X[block] - scaling.offset  # the factor is cheaper to apply to the sums
        if (roots[block] != 1).any():
            rows *= roots[block]
        sums, cross = sums + roots[block, 0] @ rows, cross + rows.T @ targets[block]
        if stored:
            products = products + rows.T @ rows
    sums, cross = sums * factor, cross * factor[:, None]
    mean = sums / total * center
    correction = mean * np.sqrt(total)
    if not stored:
        rows *= factor
        return mean, ImplicitGram(rows, correction), cross
    products *= factor
    products *= factor[:, None]
    products -= np.outer(correction, correction)
    return mean, StoredGram(products), cross
