from dataclasses import dataclass
from typing import Self

import numpy as np

from ldlkit.estimators.base import TrainingSet
from ldlkit.optim.losses.distribution import entropy


@dataclass(frozen=True)
class Variation:
    """How much the shares differ from row to row, from which a term's weight gets its unit."""

    kl: float
    """The constant predictor's mean KL."""
    squares: float
    """Its mean squared distance."""
    length: float
    """The length of a typical label's column of its errors."""

    @classmethod
    def of(cls, rows: TrainingSet) -> Self:
        total = rows.weights.sum()
        kl = entropy(rows.mean[np.newaxis])[0] - rows.weights @ entropy(rows.D) / total
        squares = (rows.weights @ (rows.D - rows.mean) ** 2).sum() / total
        kl, squares = max(kl, 1e-15), max(squares, 1e-15)  # a fold's rows may all be the same
        return cls(kl, squares, np.sqrt(total * squares / rows.n_labels))
