"""The rows of a classical model, standardised and cut into chunks, and sums over them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple, Self

import numpy as np

from ldlkit._support.arrays import dense, row_blocks
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.classical.families import Family
from ldlkit.estimators.linear.engine import Choices
from ldlkit.optim.features.regressors import Regressors
from ldlkit.optim.losses.likelihoods import Likelihood, Observed
from ldlkit.optim.solvers.newton import Expansion
from ldlkit.simplex import as_distributions

_CELLS_AT_ONCE = 2**15


class Chunk(NamedTuple):
    regressors: Regressors
    seen: Observed
    groups: Array | None


@dataclass(frozen=True)
class Coordinates:
    """From the user's features to standardised `Regressors`, and from their parameters back."""

    family: Family
    choices: Choices | None
    columns: Array
    """The ordinary features that vary."""
    offset: Array
    factor: Array
    shared_offset: Array
    """q x r"""
    shared_factor: Array

    @classmethod
    def of(cls, data: TrainingSet, family: Family, choices: Choices | None) -> Self:
        columns = np.flatnonzero(ordinary(data, choices) & (data.spread.scaling().factor > 0))
        values = per_label(data.X, family, choices)
        offset = values.sum(axis=2) / len(data)
        spread = np.sqrt(np.square(values - offset[..., None]).sum(axis=(1, 2)) / len(data))
        scaling = data.spread.mean[columns], 1 / data.spread.std[columns]
        return cls(family, choices, columns, *scaling, offset, 1 / np.where(spread, spread, 1))

    @property
    def n_slopes(self) -> int:
        """The parameters that come before the intercepts."""
        return len(self.columns) * self.family.n_sloped + len(self.shared_factor)

    def regressors(self, X: Matrix) -> Regressors:
        features = np.subtract(dense(X[:, self.columns]).T, self.offset[:, None], order="C")
        features *= self.factor[:, None]
        values = per_label(X, self.family, self.choices) - self.shared_offset[..., None]
        return Regressors(features, values * self.shared_factor[:, None, None])

    def to_user_units(self, n_parameters: int) -> Array:
        """The matrix that does so."""
        r, end = self.family.n_sloped, self.n_slopes
        factors = np.append(self.factor.repeat(r), self.shared_factor)
        offsets = np.vstack(
            [(self.offset[:, None, None] * np.eye(r)).reshape(-1, r), self.shared_offset]
        )
        matrix = np.eye(n_parameters)
        matrix[:end, :end] *= factors
        matrix[end : end + r, :end] = -offsets.T * factors
        return matrix


def ordinary(data: TrainingSet, choices: Choices | None) -> Array:
    """A mask of the features that have a weight of their own."""
    mask = np.ones(data.X.shape[1], bool)
    if choices:
        mask[choices.columns] = False
    return mask


def per_label(X: Matrix, family: Family, choices: Choices | None) -> Array:
    if choices:
        return family.per_label(choices.values(X, len(family.order)))
    return np.empty((0, family.n_sloped, X.shape[0]))


class Problem:
    """All rows, be they in memory or in blocks."""

    def __init__(self, data: TrainingSet, coordinates: Coordinates) -> None:
        self.unit = float(data.weights.mean())
        """The weight of a usual row."""
        self.half_vote = self.unit / data.spread.total_weight / 2
        """As a share of every row."""
        prepare = partial(_chunks, coordinates, self.half_vote * (data.mean == 0))
        self._blocks = data.whole and data.whole.blocks.map(prepare).stored()
        self._chunks = [] if data.whole else prepare(data)

    def fold(self, of_chunk: Callable[[Chunk], Any], join: Callable[[Iterable[Any]], Any]) -> Any:
        def of_block(chunks: list[Chunk]) -> Any:
            return join(map(of_chunk, chunks))

        return (
            join(self._blocks.map(of_block).results()) if self._blocks else of_block(self._chunks)
        )

    def expansion(self, likelihood: Likelihood, parameters: Array) -> Expansion:
        def of_chunk(chunk: Chunk) -> tuple[Any, ...]:
            rows = chunk.regressors
            value, slopes, curvature = likelihood(rows.scores(parameters), chunk.seen)
            return value, *rows.derivatives(slopes, curvature)

        return Expansion(*self.fold(of_chunk, _added))


def among(matrix: Array, places: Array) -> Array:
    """These rows and columns."""
    return matrix.take(places, axis=0).take(places, axis=1)


def _added(parts: Iterable[tuple[Any, ...]]) -> tuple[Any, ...]:
    return reduce(lambda sums, part: tuple(map(np.add, sums, part)), parts)


def _chunks(coordinates: Coordinates, extra: Array, data: TrainingSet) -> list[Chunk]:
    """A label with no vote at all gets the `extra` share, or its intercept would have no bound."""
    target, order = data.target, coordinates.family.order
    shares, groups = target.shares, target.groups
    offered = np.ones(shares.shape, bool) if target.available is None else target.available
    if extra.any():
        shares = as_distributions(shares + extra * offered)
    votes = np.ones(len(data)) if target.votes is None else target.votes

    def chunk(rows: slice) -> Chunk:
        seen = shares.T[order, rows], target.weights[rows], votes[rows], offered.T[order, rows]
        regressors = coordinates.regressors(data.X[rows])
        return Chunk(regressors, Observed(*seen), None if groups is None else groups[rows])

    width = len(coordinates.columns) + len(order) ** 2
    return list(map(chunk, row_blocks(len(data), width, _CELLS_AT_ONCE, least=256)))
