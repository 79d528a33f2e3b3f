"""What a choice among labels depends on beside the row: the offer, and each label's own values."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ldlkit._support.types import Array
from ldlkit.optim.features.design import Design

BARRED = -1e30
"""As a score, it gives a share of exactly zero. Unlike infinity, zero times it is zero."""
_STRETCH = 300
"""Of a shared effect's values, so that a ridge all but spares it."""


@dataclass(frozen=True)
class Whitening:
    """Makes q x n x m per-label values uncorrelated with the intercepts and with each other."""

    means: Array
    """q x m"""
    mixing: Array

    @classmethod
    def of(cls, values: Array, weights: Array, available: Array | None) -> Self:
        offered = np.ones(values.shape[1:]) if available is None else available
        cells = offered * (weights / offered.sum(axis=1) / weights.sum())[:, None]
        means = np.einsum("qij,ij->qj", values, cells) / np.maximum(cells.sum(axis=0), 1e-300)
        gaps = values - means[:, None]
        gaps -= (gaps * offered).sum(axis=2, keepdims=True) / offered.sum(axis=1, keepdims=True)
        covariance = np.einsum("qij,rij->qr", gaps * cells, gaps)
        spread = np.sqrt(np.diag(covariance))
        varies = spread > 1e-10 * np.abs(values).max(axis=(1, 2))
        factor = varies / np.where(varies, spread, 1)
        variances, axes = np.linalg.eigh(covariance * np.outer(factor, factor))
        return cls(means, factor[:, None] * axes / np.sqrt(variances + 1e-4))

    def apply(self, values: Array) -> Array:
        return np.tensordot(self.mixing.T, values - self.means[:, None], axes=1)


@dataclass(frozen=True, kw_only=True)
class ChoiceDesign(Design):
    """Its parameters start with a row for each shared effect, which is that row's first entry."""

    values: Array
    """q x m x n"""
    whitening: Whitening
    barred: Array | None
    """Added to the scores, so that a softmax leaves out the labels not on offer."""

    @classmethod
    def around(
        cls, plain: Design, values: Array, whitening: Whitening, available: Array | None
    ) -> Self:
        n_shared, _, n_labels = values.shape
        variances = np.append(np.full(n_shared, n_labels * _STRETCH**2), plain.variances)
        return cls(
            **vars(replace(plain, variances=variances)),
            values=np.ascontiguousarray(_STRETCH * whitening.apply(values).transpose(0, 2, 1)),
            whitening=whitening,
            barred=None if available is None else np.asfortranarray(np.where(available, 0, BARRED)),
        )

    @property
    def total_variance(self) -> float:
        return float(self.variances[len(self.values) :].sum())

    def take(self, rows: Array) -> Self:
        barred = None if self.barred is None else np.asfortranarray(self.barred[rows])
        return replace(super().take(rows), values=self.values.take(rows, axis=2), barred=barred)

    def scores(self, parameters: Array) -> Array:
        shared, plain = np.split(parameters, [len(self.values)])
        scores = super().scores(plain)
        scores += np.tensordot(shared[:, 0], self.values, axes=1).T
        return scores if self.barred is None else scores + self.barred

    def pull_back(self, slopes: Array) -> Array:
        shared = np.zeros((len(self.values), slopes.shape[1]))
        shared[:, 0] = np.tensordot(self.values, slopes.T)
        return np.vstack([shared, super().pull_back(slopes)])

    def shared_effects(self, parameters: Array) -> Array:
        return _STRETCH * self.whitening.mixing @ parameters[: len(self.values), 0]

    def to_user_units(self, parameters: Array) -> tuple[Array, Array]:
        coef, intercept = super().to_user_units(parameters[len(self.values) :])
        return coef, intercept - self.shared_effects(parameters) @ self.whitening.means
