"""Tests of whether methods differ: on the splits of one data set, and across data sets.

See Demsar, JMLR 7, 2006, and Nadeau & Bengio, Machine Learning 52, 2003.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ldlkit._support.arrays import as_floats
from ldlkit._support.names import resolve
from ldlkit._support.types import Array, Data

LEVEL = 0.05

# Scores that agree this far are tied; rounding noise would otherwise rank them.
DECIMALS = 12


class Significance(NamedTuple):
    statistic: float
    p_value: float


def paired_t_test(first: Data, second: Data, test_ratio: float = 0.0) -> Significance:
    """Two-sided t-test of two methods' scores on the same splits.

    Training sets overlap, so the plain test finds too many differences. With `test_ratio`, the
    number of test rows over that of training rows, it is Nadeau and Bengio's corrected test.
    Equal scores give p = 1, and a constant difference gives an infinite t.

    >>> round(paired_t_test([3, 4, 6], [1, 3, 3]).statistic, 3)
    3.464
    """
    differences = _differences(first, second)
    if len(differences) < 2:
        raise ValueError("A t-test needs the scores of at least 2 splits.")
    if not np.ptp(differences):
        gap = differences[0]
        return Significance(float(np.copysign(np.inf, gap)), 0.0) if gap else Significance(0.0, 1.0)
    variance = (1 / len(differences) + test_ratio) * differences.var(ddof=1)
    t = differences.mean() / np.sqrt(variance)
    return Significance(float(t), float(2 * stats.t.sf(abs(t), len(differences) - 1)))


def wilcoxon(first: Data, second: Data, zero_method: str = "zsplit") -> Significance:
    """Two-sided signed-rank test of two methods' scores on several data sets.

    Zero differences share their ranks between the sides, as in Demsar; "wilcox" drops them.
    """
    differences = _differences(first, second)
    if not differences.any():
        return Significance(len(differences) * (len(differences) + 1) / 4, 1.0)
    result = stats.wilcoxon(differences, zero_method=zero_method)
    return Significance(float(result.statistic), float(result.pvalue))


def holm(p_values: Data) -> Array:
    """P-values adjusted for being tested together.

    >>> holm([0.04, 0.01, 0.03]).tolist()
    [0.06, 0.03, 0.06]
    """
    p = as_floats(p_values, "p_values")
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


@dataclass(frozen=True)
class Friedman:
    """Friedman's test of k methods on N data sets, and the critical differences that follow it."""

    mean_ranks: pd.Series
    """Rank 1 is the best."""
    n_sets: int
    level: float = LEVEL

    @property
    def chi2(self) -> float:
        """As in Demsar and the papers; SciPy's statistic adds a correction for ties."""
        k = len(self.mean_ranks)
        squares = float(((self.mean_ranks - (k + 1) / 2) ** 2).sum())
        return 12 * self.n_sets / (k * (k + 1)) * squares

    @property
    def statistic(self) -> float:
        """Iman and Davenport's F. It is infinite if all sets agree on the order."""
        disagreement = self.n_sets * (len(self.mean_ranks) - 1) - self.chi2
        return (self.n_sets - 1) * self.chi2 / disagreement if disagreement > 1e-9 else np.inf

    @property
    def p_value(self) -> float:
        k = len(self.mean_ranks)
        if np.isinf(self.statistic):  # F says 0, but few sets can well agree by chance
            return float(np.prod(1 / np.arange(1, k + 1)) ** (self.n_sets - 1))
        return float(stats.f.sf(self.statistic, *self._degrees_of_freedom))

    @property
    def critical_value(self) -> float:
        return float(stats.f.isf(self.level, *self._degrees_of_freedom))

    @property
    def rejects(self) -> bool:
        """Whether the methods differ. If not, the critical differences do not apply."""
        return self.p_value < self.level

    @property
    def bonferroni_dunn(self) -> float:
        """The critical difference in mean rank between one control and any other method."""
        return self._rank_error * float(stats.norm.isf(self.level / 2 / (len(self.mean_ranks) - 1)))

    @property
    def nemenyi(self) -> float:
        """The critical difference in mean rank between any two methods."""
        q = stats.studentized_range.isf(self.level, len(self.mean_ranks), np.inf)
        return self._rank_error * float(q / np.sqrt(2))

    def behind(self, control: str) -> list[str]:
        """The methods that the Bonferroni-Dunn test finds worse than the control."""
        ranks = self.mean_ranks
        gaps = ranks - ranks[resolve(control, ranks.index, "ranked method")]
        return list(ranks.index[gaps >= self.bonferroni_dunn]) if self.rejects else []

    @property
    def _degrees_of_freedom(self) -> tuple[int, int]:
        return len(self.mean_ranks) - 1, (len(self.mean_ranks) - 1) * (self.n_sets - 1)

    @property
    def _rank_error(self) -> float:
        k = len(self.mean_ranks)
        return float(np.sqrt(k * (k + 1) / (6 * self.n_sets)))


def friedman(scores: Data, larger_is_better: bool = False, level: float = LEVEL) -> Friedman:
    """Rank a table with a row for each data set and a column for each method.

    A method that lacks a score on any set is left out.
    """
    table = pd.DataFrame(scores).dropna(axis="columns")
    if min(table.shape) < 2:
        raise ValueError(
            "Friedman's test needs at least 2 data sets, and 2 methods with a score on all of them."
        )
    ranks = table.round(DECIMALS).rank(axis="columns", ascending=not larger_is_better)
    return Friedman(ranks.mean(), len(table), level)


def _differences(first: Data, second: Data) -> Array:
    ours, theirs = as_floats(first, "first"), as_floats(second, "second")
    if ours.ndim != 1 or ours.shape != theirs.shape:
        raise ValueError(f"Scores must come in pairs, not in shapes {ours.shape}, {theirs.shape}.")
    if (bad := np.flatnonzero(~np.isfinite(ours) | ~np.isfinite(theirs))).size:
        raise ValueError(f"A score of pair {bad[0]} is missing or infinite.")
    return np.round(ours - theirs, DECIMALS)
