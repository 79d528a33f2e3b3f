"""Features on a common scale, by statistics that show no row's cells."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from ldlkit._support.arrays import dense, row_blocks
from ldlkit._support.compiled import compiled
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.training.scaling import RunningSpread

GRID = 1024
"""Dense inputs are multiples of one over this, so that no trace of the units is left."""

FEWEST_ROWS = 5
"""That stand behind any stored statistic."""

_SAMPLE_ROWS = 10_000
_KNOTS = 32
_RARE = 0.1
_MOST_SEEN_TWICE = 400
_LIMIT = 4.0


class Inputs(NamedTuple):
    """Rows in single precision: the features that are seldom zero, and those that mostly are."""

    common: Array
    rare: Matrix

    def take(self, rows: Array | slice) -> "Inputs":
        return Inputs(self.common[rows], self.rare[rows])


@storable(
    "views",
    standardised="standardised",
    offset="offset",
    factor="factor",
    ranked="ranked",
    knots="knots",
    quantiles="quantiles",
    rare="rare",
    rare_factor="rare_factor",
)
@dataclass(frozen=True)
class Views:
    """A measured feature is seen as a normal quantile, which tames its skew, and unless there are
    hundreds also standardised, which keeps its gaps. Flags are not blown up for being rare.
    """

    standardised: Array
    offset: Array
    factor: Array
    ranked: Array
    knots: Array
    """For each ranked feature, values that lie between its cells."""
    quantiles: Array
    rare: Array
    """The features that are mostly zero, the most frequent first."""
    rare_factor: Array

    @classmethod
    def of(cls, X: Matrix, weights: Array, spread: RunningSpread, most_rare: int) -> Self:
        scaling, step = spread.scaling(), len(weights) // _SAMPLE_ROWS + 1
        rare, rare_factor = rare_features(X, weights, spread)
        common = np.setdiff1d(np.flatnonzero(scaling.factor), rare)

        columns = dense(X[::step][:, common]).T
        curves = np.array([_quantiles(column, weights[::step]) for column in columns])
        knots, quantiles = curves.reshape(-1, 2, _KNOTS).transpose(1, 0, 2)
        measured = knots[:, 0] < knots[:, -1]
        plain = ~measured | (measured.sum() <= _MOST_SEEN_TWICE)
        size = np.sqrt(0.5) if plain.all() else 1.0
        factor = scaling.factor[common] * np.where(measured, size, 0.5)
        return cls(
            common[plain],
            scaling.offset[common[plain]],
            factor[plain],
            common[measured],
            knots[measured],
            quantiles[measured] * size,
            rare[:most_rare],
            rare_factor[:most_rare],
        )

    @property
    def n_common(self) -> int:
        return len(self.standardised) + len(self.ranked)

    def place(self, X: Matrix) -> Inputs:
        common, rare = np.empty((X.shape[0], self.n_common), np.float32), []
        width = self.n_common if sparse.issparse(X) else X.shape[1]
        for block in row_blocks(X.shape[0], width, least=4096):
            rows = X[block]
            plain, ranked = (
                np.asarray(dense(rows[:, columns]), float, "F")
                for columns in (self.standardised, self.ranked)
            )
            _standardise(plain.T, self.offset, self.factor)
            _interpolate(ranked.T, self.knots, self.quantiles)
            common[block] = np.rint(np.hstack([plain, ranked]) * GRID) / GRID
            cells = sparse.csr_array(rows[:, self.rare], dtype=float).sorted_indices()
            cells.data = np.clip(cells.data * self.rare_factor[cells.indices], -_LIMIT, _LIMIT)
            rare.append(cells.astype(np.float32))
        return Inputs(common, sparse.vstack(rare, format="csr") if len(rare) > 1 else rare[0])

    def __post_init__(self) -> None:
        """The compiled loops trust these shapes, so those from a file are verified."""
        if not (
            self.offset.shape == self.factor.shape == self.standardised.shape
            and self.knots.shape == self.quantiles.shape == (len(self.ranked), _KNOTS)
        ):
            raise ValueError("its scales do not match its features")


def rare_features(X: Matrix, weights: Array, spread: RunningSpread) -> tuple[Array, Array]:
    """Those that are mostly zero, the most frequent first, and factors that bring their cells
    near one. These are powers of two, which show no cell; flags and word weights stay as they are.
    """
    blocks = [slice(None)] if sparse.issparse(X) else row_blocks(*X.shape)
    frequency = (sum(weights[rows] @ (X[rows] != 0) for rows in blocks) / weights.sum()).round(9)
    rare = np.flatnonzero((frequency < _RARE) & (spread.std > 0))
    rare = rare[np.argsort(-frequency[rare], kind="stable")]
    squares = (spread.std**2 + spread.mean**2)[rare] / np.maximum(frequency[rare], 1e-9)
    powers = np.ceil(np.log2(squares) / 2 - 1e-3)
    return rare, np.where((powers > -8) & (powers <= 0), 1, 2.0**-powers)


def _quantiles(column: Array, weights: Array) -> tuple[Array, Array]:
    """Knots halfway between cells, with enough rows on each side, and their normal quantiles."""
    order = np.argsort(column)
    cells, below = column[order], np.cumsum(weights[order]) / weights.sum()
    gaps = np.flatnonzero(np.diff(cells))
    gaps = gaps[(gaps >= FEWEST_ROWS - 1) & (gaps < len(cells) - FEWEST_ROWS)]
    if len(gaps) < 2:
        return np.zeros(_KNOTS), np.zeros(_KNOTS)
    quantiles = ndtri(np.clip(below[gaps], 1e-3, 1 - 1e-3))
    wanted = np.linspace(quantiles[0], quantiles[-1], _KNOTS)
    chosen = np.searchsorted(quantiles, wanted - 1e-9)
    return (cells[gaps[chosen]] + cells[gaps[chosen] + 1]) / 2, quantiles[chosen]


@compiled
def _standardise(columns: Array, offset: Array, factor: Array) -> None:
    """In place, and bent so that an outlier stays within the limit."""
    for j in range(len(columns)):
        for i in range(columns.shape[1]):
            z = min(max((columns[j, i] - offset[j]) * factor[j], -1e6), 1e6)
            columns[j, i] = z / np.sqrt(1 + (z / _LIMIT) ** 2)


@compiled
def _interpolate(columns: Array, knots: Array, heights: Array) -> None:
    """In place. As np.interp, but a search without branches is several times as fast."""
    for j in range(len(columns)):
        x, y = knots[j], heights[j]
        for i in range(columns.shape[1]):
            value, at, step = min(max(columns[j, i], x[0]), x[-1]), 0, _KNOTS // 2
            while step:
                at += step * (x[at + step] < value)
                step //= 2
            part = (value - x[at]) / (x[at + 1] - x[at] + 1e-300)
            columns[j, i] = y[at] + part * (y[at + 1] - y[at])
