"""The rows over which effects are averaged."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from ldlkit._support.arrays import dense
from ldlkit._support.types import Array, Matrix
from ldlkit.datasets import Dataset
from ldlkit.tables.as_trained import known_rows
from ldlkit.workflow.effects.view import ModelView, Part
from ldlkit.workflow.model_inputs import encoders_of

MOST_ROWS = 6000
_MOST_WITH_CONTENT = 500
"""Texts and images take long to prepare."""
_MOST_CELLS = 4_000_000


@dataclass(frozen=True)
class Sample:
    """Prepared rows by falling priority, a row's weight over a uniform draw.

    However many of the first are taken, they are a sample that misses no heavy row.
    """

    X: Matrix
    own_weights: Array
    next_priorities: Array
    """After each row, the priority of the next; 0 after the data's last."""
    data: Dataset | None = None
    """The same rows as the user gave them; None if they are only stand-ins."""
    n_all: int = 0
    """How many rows they were drawn from."""

    @classmethod
    def of(cls, view: ModelView, data: Dataset, most: int = MOST_ROWS) -> Self:
        weights = np.ones(len(data)) if data.weights is None else data.weights.astype(float)
        priorities = weights / (1 - np.random.default_rng(0).random(len(data)))
        order = np.argsort(-priorities)[: np.count_nonzero(weights)]
        if any(part.is_whole for part in view.parts):
            most = min(most, _MOST_WITH_CONTENT)
        rows = order[: _fitting(most, len(view.parts) + len(view.labels))]
        following = np.append(priorities[order[1 : len(rows) + 1]], 0)[: len(rows)]
        drawn = data.take(rows)
        with known_rows():
            return cls(view.prepare(drawn.X), weights[rows], following, drawn, len(order))

    @classmethod
    def standing_in(cls, view: ModelView) -> Self:
        """For want of rows: independent draws, with each feature's training mean and spread."""
        spread, random = view.estimator.spread_, np.random.default_rng(0)
        mean, std = spread.mean, spread.std * (spread.scaling().factor > 0)
        n_rows = _fitting(1000, len(mean))
        ranks = random.permuted(np.tile(np.arange(n_rows)[:, None], len(mean)), axis=0)
        uniform = (ranks + 0.5) / n_rows
        normal = special.ndtri(uniform)
        X = mean + std * normal
        # What is clearly positive is drawn log-normal: a skewed amount must not turn negative.
        positive = mean > 3 * std / np.sqrt(spread.total_weight)
        sigma = np.sqrt(np.log1p((std[positive] / mean[positive]) ** 2))
        X[:, positive] = mean[positive] * np.exp(sigma * normal[:, positive] - sigma**2 / 2)
        flags = (std > 0) & np.isclose(std**2, mean * (1 - mean), atol=0)
        X[:, flags] = uniform[:, flags] < mean[flags]
        for part in view.parts:
            if len(levels := part.positions[part.levels]):
                drawn = np.searchsorted(mean[levels].cumsum(), uniform[:, part.start])
                X[:, levels] = drawn[:, None] == np.arange(len(levels))
            elif part.is_whole:
                X[:, part.positions] = mean[part.positions]
        for part, column in zip(view.parts, encoders_of(view.model), strict=False):
            if not part.is_date and (extent := getattr(column, "extent", None)):
                X[:, part.start] = X[:, part.start].clip(extent.low, extent.high)
        if offers := sorted(view.offers):
            X[np.ix_(~X[:, offers].any(axis=1), offers)] = 1
        return cls(X, np.ones(n_rows), np.zeros(n_rows))

    def __len__(self) -> int:
        return self.X.shape[0]

    def weights(self, rows: Array) -> Array:
        """For averaging only the first rows, each of which stands for some that are left out."""
        return np.maximum(self.own_weights[rows], self.next_priorities[rows.max()])

    def block(self, part: Part) -> Array:
        return dense(self.X[:, part.start : part.stop])


def _fitting(n_rows: int, width: int) -> int:
    return min(n_rows, max(_MOST_CELLS // width, 100))
