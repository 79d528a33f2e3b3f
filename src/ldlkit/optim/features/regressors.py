from dataclasses import dataclass

import numpy as np

from ldlkit._support.compiled import compiled
from ldlkit._support.types import Array


@dataclass(frozen=True)
class Regressors:
    """Some rows as Newton's method sees them, along the last axis.

    The parameters are a vector: d x r weights of the features, which act on the first r scores,
    then q effects that those scores share, and then an intercept for each of the s scores.
    """

    features: Array
    """d x n"""
    per_label: Array
    """q x r x n"""

    @property
    def _layout(self) -> tuple[int, slice]:
        """r, and the places of the shared effects."""
        n_shared, n_sloped, _ = self.per_label.shape
        n_weights = len(self.features) * n_sloped
        return n_sloped, slice(n_weights, n_weights + n_shared)

    def scores(self, parameters: Array) -> Array:
        r, shared = self._layout
        scores = parameters[shared.stop :, None].repeat(self.features.shape[1], axis=1)
        scores[:r] += parameters[: shared.start].reshape(-1, r).T @ self.features
        if len(self.per_label):
            scores[:r] += np.tensordot(parameters[shared], self.per_label, axes=1)
        return scores

    def row_gradients(self, slopes: Array) -> Array:
        """p x n, from s x n slopes in the scores."""
        sloped = slopes[: self._layout[0]]
        weights = (self.features[:, None] * sloped).reshape(-1, slopes.shape[1])
        return np.concatenate([weights, (self.per_label * sloped).sum(axis=1), slopes])

    def derivatives(self, slopes: Array, curvature: Array) -> tuple[Array, Array]:
        """The gradient and the Hessian, given s x s x n second derivatives in the scores too."""
        r, shared = self._layout
        slopes, curvature = np.ascontiguousarray(slopes), np.ascontiguousarray(curvature)
        gradient, hessian = _of_weights(self.features, slopes, curvature, r, shared.stop)
        for place, values in enumerate(self.per_label, shared.start):
            bends = np.einsum("jn,jkn->kn", values, curvature[:r])
            gradient[place] = np.vdot(values, slopes[:r])
            hessian[place] = hessian[:, place] = self.row_gradients(bends).sum(axis=1)
        return gradient, hessian


@compiled
def _of_weights(X: Array, slopes: Array, curvature: Array, r: int, end: int) -> tuple[Array, Array]:
    """And of the intercepts. By both symmetries, it takes a quarter of a matrix product's sums."""
    n_scores, n_rows = slopes.shape
    gradient, hessian = np.zeros(end + n_scores), np.zeros((end + n_scores, end + n_scores))
    weighted, ones = np.empty(n_rows), np.ones(n_rows)

    def dot(values: Array, others: Array) -> float:
        total = 0.0
        for i in range(n_rows):
            total += values[i] * others[i]
        return total

    for j in range(n_scores):
        gradient[end + j] = dot(slopes[j], ones)
        for k in range(n_scores):
            hessian[end + j, end + k] = dot(curvature[j, k], ones)
    for j in range(r):
        for a in range(len(X)):
            gradient[a * r + j] = dot(X[a], slopes[j])
            for k in range(n_scores):
                for i in range(n_rows):
                    weighted[i] = X[a, i] * curvature[j, k, i]
                hessian[a * r + j, end + k] = hessian[end + k, a * r + j] = dot(weighted, ones)
                for b in range(a + 1 if k <= j else 0):
                    total = dot(weighted, X[b])
                    hessian[a * r + j, b * r + k] = hessian[b * r + k, a * r + j] = total
                    hessian[a * r + k, b * r + j] = hessian[b * r + j, a * r + k] = total
    return gradient, hessian
