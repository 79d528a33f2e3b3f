"""What a parameter may be. `value in rule` tests it, and `str(rule)` says it."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np

from ldlkit._support.names import option


class Choice:
    def __init__(self, *options: object) -> None:
        self.options = options

    def __contains__(self, value: object) -> bool:
        return (value is None or np.isscalar(value)) and value in self.options

    def __str__(self) -> str:
        return " or ".join(map(repr, self.options))


@dataclass(frozen=True)
class Number:
    least: float = 0
    below: float = math.inf
    positive: bool = False
    whole: bool = False
    also: tuple[object, ...] = ()

    def __contains__(self, value: object) -> bool:
        if isinstance(value, bool) or not isinstance(value, Integral if self.whole else Real):
            return value in Choice(*self.also)
        number = float(value)
        return self.least <= number < self.below and (number > 0 or not self.positive)

    def __str__(self) -> str:
        kind = "a whole number" if self.whole else "a number"
        low = "above 0" if self.positive else f"of at least {self.least:g}"
        high = f" and below {self.below:g}" if self.below < math.inf else ""
        return " or ".join([*map(repr, self.also), f"{kind} {low}{high}"])


Rule: TypeAlias = Choice | Number

PENALTY = Number()
AUTO_OR_PENALTY = Number(also=("auto",))
COUNT = Number(least=1, whole=True)
FLAG = Choice(True, False)

SHARED_RULES: dict[str, Rule] = {
    "alpha": AUTO_OR_PENALTY,
    "fit_intercept": FLAG,
    "max_iter": COUNT,
    "standardize": FLAG,
    "tol": Number(positive=True, below=1),
}
"""For parameters that mean the same in every estimator."""


def check_parameters(estimator: object, rules: dict[str, Rule]) -> None:
    for name, rule in (SHARED_RULES | rules).items():
        if name in vars(estimator) and (value := getattr(estimator, name)) not in rule:
            raise ValueError(f"{type(estimator).__name__}: {name} must be {rule}, not {value!r}.")


def check_coverage(coverage: float) -> None:
    if coverage not in Number(positive=True, below=1):
        raise ValueError(
            f"{option('coverage', coverage)} is no chance between 0 and 1, such as 0.9."
        )
