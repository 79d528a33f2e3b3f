import math
import warnings
from dataclasses import dataclass, field
from enum import Enum

from sklearn.exceptions import ConvergenceWarning

from ldlkit._support.types import Array


class Cause(Enum):
    """Why a solver stopped short of a minimum, as the user is told it."""

    MAX_ITER = (
        "stopped at max_iter={n_iter} before it reached tol. "
        "Raise max_iter or the penalty, or standardize the features."
    )
    MAX_ROUNDS = "was still improving after its last round of refitting. Raise tol or the penalty."
    NOT_FINITE = (
        "stopped after {n_iter} iterations, as its objective or gradient became NaN or infinite. "
        "Standardize the features, or raise the penalty."
    )
    LINE_SEARCH = (
        "stopped after {n_iter} iterations, as its line search failed short of a minimum. "
        "Standardize the features."
    )
    WRONG_GRADIENT = (
        "stopped after {n_iter} iterations, and its gradient does not match its objective. "
        "This is a fault in the model's loss or penalty."
    )


@dataclass(frozen=True)
class Solution:
    """Where a solver stopped. `history` holds the objective at the start and at each iteration."""

    x: Array
    history: list[float]
    converged: bool
    cause: Cause = field(default=Cause.MAX_ITER, kw_only=True)
    """What went wrong, unless it converged."""

    def __post_init__(self) -> None:
        # NaN and infinity pass many a stopping rule, so they are caught here for all solvers.
        if not math.isfinite(self.value):
            object.__setattr__(self, "converged", False)
            object.__setattr__(self, "cause", Cause.NOT_FINITE)

    @staticmethod
    def at_rest(x: Array, history: list[float], fault: Cause | None) -> "Solution":
        """Where progress ended, which is a minimum unless there is a `fault`."""
        return Solution(x, history, fault is None, cause=fault or Cause.MAX_ITER)

    @property
    def value(self) -> float:
        return self.history[-1]

    @property
    def n_iter(self) -> int:
        return len(self.history) - 1

    @property
    def broke_down(self) -> bool:
        """Whether more iterations would be of no use."""
        return not self.converged and self.cause not in (Cause.MAX_ITER, Cause.MAX_ROUNDS)

    def warn_unless_converged(self, model: str) -> None:
        if not self.converged:
            cause = self.cause.value.format(n_iter=self.n_iter)
            warnings.warn(f"{model} {cause}", ConvergenceWarning, stacklevel=2)
