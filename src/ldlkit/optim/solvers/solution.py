import warnings
from dataclasses import dataclass

from sklearn.exceptions import ConvergenceWarning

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

    def warn_unless_converged(self, model: str) -> None:
        if not self.converged:
            warnings.warn(
                f"{model} stopped at max_iter={self.n_iter} before it reached tol. "
                "Raise max_iter or the penalty, or standardize the features.",
                ConvergenceWarning,
                stacklevel=2,
            )
