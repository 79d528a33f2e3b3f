from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Self

import numpy as np
from scipy import sparse

from ldlkit._support.types import Array
from ldlkit.optim.features.views import Inputs
from ldlkit.training.blocks import Blocks
from ldlkit.training.sampling import even_sample

_CELLS_A_SLICE = 2**24


@dataclass(frozen=True)
class Examples:
    inputs: Inputs
    D: Array
    weights: Array
    folds: Array
    """For each row, the network that must not see it, or -1."""
    is_forward: bool = False
    """Whether the networks of lower folds must not see it either, as it is later than theirs."""

    def seen_by(self, fold: int) -> Array:
        return np.flatnonzero(self.folds < fold if self.is_forward else self.folds != fold)

    def __len__(self) -> int:
        return len(self.D)

    def take(self, rows: Array) -> Self:
        return type(self)(
            self.inputs.take(rows),
            self.D[rows],
            self.weights[rows],
            self.folds[rows],
            self.is_forward,
        )

    def joined(self, others: list[Self]) -> Self:
        parts = [self, *others]
        inputs = Inputs(
            np.concatenate([part.inputs.common for part in parts]),
            sparse.vstack([part.inputs.rare for part in parts], format="csr"),
        )
        rest = zip(*((part.D, part.weights, part.folds) for part in parts), strict=True)
        D, weights, folds = map(np.concatenate, rest)
        return type(self)(inputs, D, weights, folds, self.is_forward)


def slices(sample: Examples, n_sampled: int, blocks: Blocks, counts: Array) -> Iterator[Examples]:
    """Without end, parts of the blocks that fit in memory. The first begins with their `sample`.

    Each is spread over all blocks, so that a sorted file is learned as well as a shuffled one.
    """
    common, rare = sample.inputs
    width = common.shape[1] + 2 * rare.nnz / len(sample) + 2 * sample.D.shape[1] + 6
    n_other = int(counts.sum()) - n_sampled
    size = -(-n_other // int(n_other * width // _CELLS_A_SLICE + 1))
    for skip in cycle(range(n_sampled, n_sampled + n_other, size)):
        first = sample if skip == n_sampled else sample.take(np.arange(0))
        yield first.joined(even_sample(blocks, counts, size, skip))
