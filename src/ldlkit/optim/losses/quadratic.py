"""Least squares of a linear model whose outputs sum to one, with labels that pull on each other."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from scipy.linalg import helmert

from ldlkit._support.types import Array
from ldlkit.optim.features.moments import Gram, Moments


@cache
def zero_sum_basis(n_labels: int) -> Array:
    """Orthonormal columns that span the rows which sum to zero."""
    return helmert(n_labels).T


def correlation_laplacian(moments: Moments) -> Array:
    """diag(R 1) - R for the Pearson correlation R of the labels; a constant label has none."""
    covariance = moments.label_covariance
    spread = np.sqrt(np.diag(covariance))
    inverse = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12)
    correlation = covariance * np.outer(inverse, inverse)
    return np.diag(correlation.sum(axis=1)) - correlation


@dataclass(frozen=True)
class Coupling:
    """tr(F A F')/2 + tr(Q B Q')/2 on zero-sum rows, with A and B diagonal in `basis`."""

    basis: Array
    on_outputs: Array
    on_weights: Array

    @property
    def is_none(self) -> bool:
        return not ((self.on_outputs - 1).any() or self.on_weights.any())

    @classmethod
    def none(cls, n_labels: int) -> Self:
        return cls(zero_sum_basis(n_labels), np.ones(n_labels - 1), np.zeros(n_labels - 1))

    @classmethod
    def of_outputs(cls, laplacian: Array, strength: float) -> Self:
        """Add strength * tr(F Lap F') to the squared error."""
        basis, spectrum = _diagonalise(laplacian)
        return cls(basis, 1 + 2 * strength * spectrum, np.zeros_like(spectrum))

    @classmethod
    def of_weights(cls, matrix: Array, strength: float) -> Self:
        """Add strength/2 * tr(Q matrix Q'), shifted by as much ridge as makes it convex."""
        basis, spectrum = _diagonalise(matrix)
        return cls(basis, np.ones_like(spectrum), strength * (spectrum - spectrum.min(initial=0)))


def _diagonalise(matrix: Array) -> tuple[Array, Array]:
    basis = zero_sum_basis(len(matrix))
    spectrum, rotation = np.linalg.eigh(basis.T @ matrix @ basis)
    return basis @ rotation, spectrum


@dataclass(frozen=True)
class Quadratic:
    """The smooth part of the objective, as a function of Q alone.

    On centred features the intercept has a closed form, and F 1 = 1 becomes Q 1 = 0.
    """

    gram: Gram
    cross: Array
    coupling: Coupling
    at_zero: float
    bias: Array
    """The output at the features' centre."""

    @classmethod
    def of(cls, moments: Moments, coupling: Coupling) -> Self:
        mean = moments.label_center @ coupling.basis
        pulled = mean / coupling.on_outputs
        off_center = moments.label_mean - moments.label_center
        error = np.trace(moments.label_covariance) + off_center @ off_center
        at_zero = moments.total_weight * (error + mean @ (mean - pulled))
        bias = moments.label_center + coupling.basis @ (pulled - mean)
        return cls(moments.gram, moments.cross, coupling, at_zero / 2, bias)

    def of_features(self, features: Array) -> Self:
        return replace(self, gram=self.gram.of_features(features), cross=self.cross[features])

    def at(self, weights: Array) -> float:
        return self.at_zero + np.vdot(weights, self.curvature_times(weights) / 2 - self.cross)

    def curvature_times(self, weights: Array) -> Array:
        rotated = weights @ self.coupling.basis
        bent = self.gram.times(rotated) * self.coupling.on_outputs
        return (bent + rotated * self.coupling.on_weights) @ self.coupling.basis.T
