from dataclasses import dataclass

from ldlkit._support.types import Array


@dataclass(frozen=True)
class Solution:
    """Where a solver stopped. `history` holds the objective at the start and at each iteration."""

    x: Array
    history: list[float]
    converged: bool

    @property
    def value(self) -> float:
        return self.history[-1]

    @property
    def n_iter(self) -> int:
        return len(self.history) - 1
