"""Minimisers. Each reports how it ended, and none knows of estimators or files."""

from ldlkit.optim.solvers.solution import Solution

__all__ = ["Solution"]
