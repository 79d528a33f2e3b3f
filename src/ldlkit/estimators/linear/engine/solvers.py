"""How a ridge-penalised problem is solved: roughly while tuning, and then in earnest."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.optim.losses.base import KinkedLoss
from ldlkit.optim.solvers import Solution
from ldlkit.optim.solvers.ridge_penalised import RidgePenalised


@dataclass(frozen=True)
class Task:
    """One minimisation of `loss` of the scores, plus the ridge of `problem`."""

    problem: RidgePenalised
    loss: KinkedLoss
    data: TrainingSet
    start: Array
    tol: float
    max_iter: int

    def solve(self, *, patience: int = 8, width: float = 0) -> Solution:
        """By L-BFGS, with any kinks rounded over `width`."""
        return self.problem.solve(
            self.loss(width), self.start, tol=self.tol, max_iter=self.max_iter, patience=patience
        )

    def solve_roughly(self) -> Solution:
        """Warm starts on a smooth loss are nearly there, and a rough fit ranks alpha as well."""
        return self.solve(patience=2)

    def solve_in_stages(self, *, width: float) -> Solution:
        """With kinks rounded over `width` at first, and ever less."""
        return self.problem.solve_kinked(
            self.loss, self.start, width=width, tol=self.tol, max_iter=self.max_iter
        )


@dataclass(frozen=True)
class Solver:
    """As it stands, for a smooth loss."""

    tuning: Callable[[Task], Solution] = Task.solve_roughly
    final: Callable[[Task], Solution] = Task.solve
    in_blocks: Callable[[Task], Solution] = Task.solve
    """Goes on from the solution for a sample to the one for all rows."""

    @classmethod
    def for_kinks(cls, width: float) -> Self:
        """Tuning leaves the kinks rounded; the final fit sharpens them in stages."""
        in_stages = partial(Task.solve_in_stages, width=width)
        return cls(partial(Task.solve, patience=3, width=width), in_stages, in_stages)
