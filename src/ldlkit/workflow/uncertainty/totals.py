"""Sums over groups of rows, whose errors do not all cancel."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import stats

from ldlkit._support.arrays import sums_by
from ldlkit._support.types import Array
from ldlkit.workflow.uncertainty.errors import Errors, widening
from ldlkit.workflow.uncertainty.rows import Rows, mean_shares, numbered, pair_sums, within
from ldlkit.workflow.uncertainty.sharing import Sharing
from ldlkit.workflow.uncertainty.uncertainty import Uncertainty


@dataclass(frozen=True)
class Totals:
    """Each result has a row for each number in `by`, and a column for each label."""

    uncertainty: Uncertainty
    rows: Rows
    by: Array
    weights: Array
    coverage: float

    def share_intervals(self) -> Array:
        """The lower and upper ends of `mean_shares`."""
        mean = mean_shares(self.rows.P, self.by, self.weights)
        deviations = self._factors * self.uncertainty.deviations(self.rows)
        slopes = within(self.by, self.weights) * deviations
        reach = stats.norm.ppf((1 + self.coverage) / 2) * np.sqrt(self._variance(slopes, slopes**2))
        return np.clip([mean - reach, mean + reach], 0, 1)

    def wins(self) -> Array:
        """The expected number of rows that each label wins."""
        return sums_by(self.by, self._chances)

    def win_intervals(self) -> Array:
        """The fewest and the most wins. Those of the rows in doubt are skewed as a beta is."""
        chance = self._chances
        slopes = stats.norm.pdf(leads := np.clip(stats.norm.ppf(chance), -40, 40))
        variance = self._variance(slopes, chance * (1 - chance))
        # The size of the errors was estimated too, and upsets come more often if it is larger.
        variance += sums_by(self.by, slopes * leads) ** 2 / (2 * self._errors.n_rows)
        sure = sums_by(self.by, 1.0 * (chance == 1))
        in_doubt = sums_by(self.by, 1.0 * ((chance > 0) & (chance < 1)))
        mean = self.wins() - sure
        return sure + _count_interval(mean, variance, in_doubt, self.coverage)

    @cached_property
    def _errors(self) -> Errors:
        return self.uncertainty.errors_for(self.rows)

    @cached_property
    def _sharing(self) -> Sharing:
        assert self._errors.sharing is not None
        return self._errors.sharing

    @cached_property
    def _factors(self) -> Array:
        return np.sqrt(self._sharing.factors(self.weights))[:, None]

    @cached_property
    def _chances(self) -> Array:
        return self.uncertainty.chances(self.rows, self._factors)

    def _variance(self, slopes: Array, variances: Array) -> Array:
        """Of a sum of terms with these variances, which move by `slopes` for each deviation."""
        errors, sharing, rows, by = self._errors, self._sharing, self.rows, self.by
        whole, by_chance = self.uncertainty.by_time(rows, lambda each: each.variance(rows))
        total = (own := sums_by(by, variances)).copy()
        scales = errors.dispersion.spread(rows) * sharing.by_label / (whole + 1e-300)
        loads = slopes * np.sqrt(scales) / self._factors
        for axis, size in zip(rows.position.T, sharing.by_position, strict=True):
            total += size * pair_sums(by, loads * axis[:, None])
        # Where the groups are not known, the safe guess is that each total is of one group.
        known = rows if rows.groups is not None else replace(rows, groups=by)
        for way, kin in known.kin(None if errors.last_time is None else np.zeros(len(by))).items():
            part = sharing.by_kin.get(way, 0) * (1 - by_chance)
            # The more two wins have in common, the less their covariance is linear in it.
            loads = np.sqrt(part * (slopes**2 + part**2 * (variances - slopes**2)))
            cells = numbered(by, kin)
            total += sums_by(by[np.unique(cells, return_index=True)[1]], pair_sums(cells, loads))
        total, dependence = np.maximum(total, 1e-300), np.full(total.shape, errors.dependence)
        if errors.last_time is None and (in_group := sharing.by_kin.get("group")):
            # More of a total's variance than of a row's was estimated from the groups alone.
            dependence *= (np.clip(1 - (1 - in_group) * own / total, in_group, 1) / in_group) ** 2
        return total * widening(self.coverage, dependence) ** 2


def _count_interval(mean: Array, variance: Array, most: Array, coverage: float) -> Array:
    """A beta distribution from -0.5 to `most` + 0.5 with these moments, rounded to counts."""
    width = most + 1
    centre, spread = (mean + 0.5) / width, (variance + 1e-9) / width**2
    size = np.maximum(centre * (1 - centre) / spread - 1, 0.1)
    levels = np.array([1 - coverage, 1 + coverage])[:, None, None] / 2
    ends = stats.beta.ppf(levels, centre * size, (1 - centre) * size) * width - 0.5
    return np.clip(ends.round(), 0, most)
