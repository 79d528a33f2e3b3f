from dataclasses import dataclass

import numpy as np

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
    def _ends(self) -> tuple[int, int, int]:
        """r, and where the weights and the shared effects end."""
        n_shared, n_sloped, _ = self.per_label.shape
        n_weights = len(self.features) * n_sloped
        return n_sloped, n_weights, n_weights + n_shared

    def scores(self, parameters: Array) -> Array:
        r, weights, shared = self._ends
        scores = parameters[shared:, None].repeat(self.features.shape[1], axis=1)
        scores[:r] += parameters[:weights].reshape(-1, r).T @ self.features
        if shared > weights:
            scores[:r] += np.tensordot(parameters[weights:shared], self.per_label, axes=1)
        return scores

    def gradient(self, slopes: Array) -> Array:
        """From s x n slopes in the scores, or from a stack of such."""
        sloped, stack = slopes[..., : self._ends[0], :], slopes.shape[:-2]
        weights = (sloped @ self.features.T).swapaxes(-1, -2).reshape(*stack, -1)
        shared = np.einsum("...jn,qjn->...q", sloped, self.per_label)
        return np.concatenate([weights, shared, slopes.sum(axis=-1)], axis=-1)

    def row_gradients(self, slopes: Array) -> Array:
        """p x n"""
        sloped = slopes[: self._ends[0]]
        weights = (self.features[:, None] * sloped).reshape(-1, slopes.shape[1])
        return np.vstack([weights, (self.per_label * sloped).sum(axis=1), slopes])

    def hessian(self, curvature: Array) -> Array:
        """From s x s x n second derivatives in the scores."""
        (r, weights, shared), X = self._ends, self.features
        hessian = np.empty((shared + len(curvature),) * 2)
        hessian[shared:] = self.gradient(curvature)
        if shared > weights:
            bends = np.einsum("qjn,jkn->qkn", self.per_label, curvature[:r])
            hessian[weights:shared] = self.gradient(bends)
        hessian[:weights, weights:] = hessian[weights:, :weights].T
        for j in range(r):
            for k in range(j, r):
                block = (X * curvature[j, k]) @ X.T
                hessian[j:weights:r, k:weights:r] = hessian[k:weights:r, j:weights:r] = block
        return hessian
