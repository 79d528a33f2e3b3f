"""All that a trial showed of a model's errors. It holds none of the trial's rows."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy import stats

from ldlkit._support.rules import check_coverage
from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.training.dispersion import COUNTLESS
from ldlkit.workflow.uncertainty.dispersion import Dispersion
from ldlkit.workflow.uncertainty.label_sets import LabelSets
from ldlkit.workflow.uncertainty.reaches import Reaches
from ldlkit.workflow.uncertainty.rows import Rows, Trial
from ldlkit.workflow.uncertainty.sharing import Sharing, dependence


class Variance(NamedTuple):
    """Of each share's error."""

    whole: Array
    by_chance: Array
    """The part of it that more votes would remove."""

    @classmethod
    def of(cls, spread: Array, rho: Array, votes: Array) -> Self:
        chance = (1 - rho) / votes[:, None]
        return cls(spread * (rho + chance), chance / (rho + chance))


@storable(
    "errors",
    sets="sets",
    dispersion="dispersion",
    reaches="reaches",
    n_rows="n_rows",
    sharing="sharing",
    dependence="dependence",
    usual_votes="usual_votes",
    last_time="last_time",
    several_votes="of_several",
)
@dataclass(frozen=True)
class Errors:
    """A variance for each share of a new row, and how many deviations its interval must reach."""

    sets: LabelSets
    dispersion: Dispersion
    reaches: Reaches | None
    """None in an older file of single answers, whose intervals say what the label sets do."""
    n_rows: float
    """How many rows of equal weight the trial was worth."""
    sharing: Sharing | None = None
    dependence: float = 0
    """One over the degrees of freedom, where groups or times share errors."""
    usual_votes: float = COUNTLESS
    last_time: float | None = None
    """For errors of forecasts, the time from which the model in use looks ahead."""
    of_several: Reaches | None = None
    """The reaches without any single votes, whose errors are bounded as those of more are not."""

    @classmethod
    def of(cls, trial: Trial, last_time: float | None = None) -> Self:
        rows, weights, dispersion = trial.rows, trial.weights, Dispersion.of(trial)
        spread, rho = dispersion.spread(rows), dispersion.rho(rows, trial.ahead)
        sharing = Sharing.of(trial, spread, rho)
        n_rows, dependent = 1 / (weights @ weights), dependence(trial, sharing.by_kin)
        n_independent = 1 / (1 / n_rows + dependent)
        dispersion = dispersion.pooled(n_independent)
        rho = dispersion.rho(rows, trial.ahead)
        variance = Variance.of(spread, rho, trial.votes)
        sizes = np.abs(trial.errors) / np.sqrt(variance.whole + 1e-300)
        counts = n_independent * weights[:, None] * ((spread > 0) & ~_is_easy_absence(trial, sizes))
        reaches = partial(Reaches.of, sizes, rows.P, variance.by_chance)
        has_several = trial.votes[:, None] > 1
        return cls(
            LabelSets.of(trial, max(n_independent, min(n_rows, 19))),
            dispersion,
            reaches(counts),
            n_rows,
            sharing,
            dependent,
            trial.usual_votes,
            last_time,
            None if has_several.all() else reaches(counts * has_several),
        )

    @property
    def highest_coverage(self) -> float:
        return self.n_rows / (self.n_rows + 1)

    def votes(self, rows: Rows) -> Array:
        """The votes that intervals are for. With single answers, they are for the probability."""
        if rows.votes is not None:
            return rows.votes
        return np.full(len(rows), COUNTLESS if self.usual_votes == 1 else self.usual_votes)

    def rho(self, rows: Rows) -> Array:
        """The true share of each row and label varies by rho p (1 - p) around the predicted p."""
        ahead = np.zeros(len(rows))
        if self.last_time is not None and rows.times is not None:
            ahead = rows.times - self.last_time
        return self.dispersion.rho(rows, ahead)

    def variance(self, rows: Rows) -> Variance:
        return Variance.of(self.dispersion.spread(rows), self.rho(rows), self.votes(rows))

    def deviations(self, rows: Rows) -> Array:
        """Those of the normal errors that would have the same 95% intervals."""
        return self._reach(rows, 0.95) / stats.norm.ppf(0.975)

    def intervals(self, rows: Rows, coverage: float) -> Array:
        """The n x m lower ends, and the upper ones."""
        check_coverage(coverage)
        if self.reaches is None:
            sets = self.sets.at(rows, coverage)
            return 1.0 * np.array([sets & (sets.sum(axis=1, keepdims=True) == 1), sets])
        if (level := coverage / self.highest_coverage) > 1 + 1e-12:
            reach = 1.0 * (self.dispersion.spread(rows) > 0)
        else:
            reach = self._reach(rows, level) * widening(coverage, self.dependence)
        return np.clip([rows.P - reach, rows.P + reach], 0, 1)

    def _reach(self, rows: Rows, level: float) -> Array:
        assert self.reaches is not None
        variance = self.variance(rows)
        place = level, rows.P, variance.by_chance
        reach = self.reaches.at(*place)
        if self.of_several:
            reach = np.where(self.votes(rows)[:, None] > 1, self.of_several.at(*place), reach)
        return np.sqrt(variance.whole) * reach


def widening(coverage: float, dependence: Array | float) -> Array:
    """Student's t over the normal quantile, for a spread that few groups or times showed."""
    end = (1 + coverage) / 2
    return stats.t.ppf(end, 1 / np.maximum(dependence, 1e-15)) / stats.norm.ppf(end)


def _is_easy_absence(trial: Trial, sizes: Array) -> Array:
    """A label without any of the many votes expected for it was hardly on offer.

    Hits there must not pay for misses where it was.
    """
    expected = trial.rows.P * np.where(trial.votes < COUNTLESS, trial.votes, 0)[:, None]
    return (trial.truth.shares == 0) & (expected > 10) & (sizes < 2)
