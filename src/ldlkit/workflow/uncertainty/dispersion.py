"""How far the shares behind a row's votes lie from those predicted."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import nnls
from scipy.stats import gmean, truncnorm

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.training.dispersion import excess_errors, overdispersion, trust
from ldlkit.workflow.uncertainty.misfit import agreement, estimation_errors, instability, misfit
from ldlkit.workflow.uncertainty.rows import Rows, Trial, correlation, mean_shares, numbered

_TINY = 1e-12
_POOLED = 2
_SEEN_IN_NEIGHBOURS = 0.6
"""Of a misfit, roughly. Neighbours differ from a row, and so err only partly as it does."""


@storable(
    "dispersion",
    by_label="by_label",
    floor="floor",
    by_position="by_position",
    of_new_series="of_new_series",
    growth="growth",
    nearest="nearest",
    farthest="farthest",
)
@dataclass(frozen=True)
class Dispersion:
    """The true share has the variance rho p (1 - p) around a predicted p, as in a Dirichlet.

    The share among n votes then has the variance p (1 - p) (rho + (1 - rho) / n).
    """

    by_label: Array
    floor: float
    """Added to p (1 - p), since a prediction of 0 can be wrong too."""
    by_position: Array | None = None
    """Single votes do not show rho. What estimating adds is then reckoned from the features."""
    of_new_series: Array | None = None
    """For each label, what a series adds whose level the model does not know."""
    growth: Array | None = None
    """A quadratic in the time ahead, as a fraction of the `farthest` that was tried."""
    nearest: float = 0
    farthest: float = 0

    @classmethod
    def of(cls, trial: Trial) -> Self:
        n_labels = trial.rows.P.shape[1]
        blank = cls(np.ones(n_labels), floor=0.002 / n_labels, of_new_series=_between_series(trial))
        measured = blank._of_single_votes if trial.usual_votes == 1 else blank._of_counts
        return measured(trial, blank.spread(trial.rows))

    def spread(self, rows: Rows) -> Array:
        """The variance of a single vote."""
        is_open = rows.on_offer & (rows.on_offer.sum(axis=1, keepdims=True) > 1)
        return (np.maximum(rows.P * (1 - rows.P), 0) + self.floor) * is_open

    def rho(self, rows: Rows, ahead: Array) -> Array:
        """For each row and label."""
        factor = np.ones(len(rows))
        if self.growth is not None:
            far = np.maximum(ahead, self.nearest) / self.farthest
            factor = _powers(far) @ self.growth * np.maximum(far, 1)
        rho = factor[:, None] * self.by_label
        if self.by_position is not None:
            rho += (rows.position**2 @ self.by_position)[:, None]
        if self.of_new_series is not None and rows.is_unknown is not None:
            rho += np.outer(rows.is_unknown, self.of_new_series)
        return np.clip(rho, _TINY, 1)

    def pooled(self, n_independent: float) -> Self:
        """A label that looks calm in few independent errors may only have been lucky."""
        lack = np.maximum(gmean(self.by_label) - self.by_label, 0)
        return replace(self, by_label=self.by_label + lack * _POOLED / (n_independent + _POOLED))

    def _of_counts(self, trial: Trial, spread: Array) -> Self:
        D, votes = trial.truth.shares, trial.votes
        pooled = overdispersion(D, trial.rows.P, votes, trial.weights)
        excess = excess_errors(D, trial.rows.P, votes)
        precision = (1 - 1 / votes) * trust(votes, max(pooled, _TINY)) ** 2
        weights = trial.weights * precision
        one_row = (weights @ spread).mean() / len(D) + _TINY  # for a label that is seldom on offer
        rho = (weights @ excess + one_row * pooled) / (weights @ spread + one_row)
        # Few votes cannot rule out a rho that they do not show, so take the mean of the plausible.
        error = np.sqrt(2 * trial.weights @ weights) / weights.sum()
        shown = np.maximum(rho / error, -30)
        rho = error * truncnorm.mean(-shown, np.inf, loc=shown)
        noise = np.where(votes > 1, 1 / (votes * rho.mean()), np.inf)
        return replace(self, by_label=rho)._growing(trial, excess / rho, spread, noise)

    def _of_single_votes(self, trial: Trial, spread: Array) -> Self:
        """A single vote is all chance. But rows that are alike err alike where the model is off."""
        errors, sd = (trial.weights[:, None] * each for each in (trial.errors, np.sqrt(spread)))
        shared = max([0, *(correlation(errors, sd, kin) for kin in trial.kin.values())])
        by_position = estimation_errors(trial, np.ones(len(spread)), shared)
        linear = trial.weights @ trial.rows.position**2 @ by_position
        excess = np.zeros_like(spread)
        if trial.origins is not None and trial.ahead.any():
            excess = agreement(
                trial, np.c_[2 * trial.kin["origin"], trial.ahead / trial.ahead.max()]
            )
        rho = max(_TINY, shared, excess.sum() / (spread.sum() + _TINY))
        rho += misfit(trial, spread) / _SEEN_IN_NEIGHBOURS
        rho += max(instability(trial, spread) - linear, 0)
        found = replace(self, by_label=rho * self.by_label, by_position=by_position)
        return found._growing(trial, excess / rho, spread, np.full(len(spread), 1 / rho))

    def _growing(self, trial: Trial, excess: Array, spread: Array, noise: Array) -> Self:
        """Fit the growth to `excess`, which is `spread` on average, give or take the `noise`."""
        if not (farthest := float(trial.ahead.max())):
            return self
        powers, factor = _powers(trial.ahead / farthest), np.ones(len(spread))
        for _ in range(5):
            weights = np.sqrt(trial.weights) / (np.maximum(factor, 1e-3) + noise)
            design = powers * (weights * spread.sum(axis=1))[:, None]
            growth = nnls(design, weights * excess.sum(axis=1))[0]
            factor = (factor + powers @ growth) / 2
        if not growth.any():
            return self
        nearest = float(trial.ahead[trial.ahead > 0].min())
        return replace(self, growth=growth, nearest=nearest, farthest=farthest)


def _between_series(trial: Trial) -> Array | None:
    """The rho of a new series' mean shares. None if the trial had many such rows to go by."""
    rows = trial.rows
    if rows.is_unknown is None or rows.groups is None or rows.is_unknown.mean() > 0.2:
        return None
    means = mean_shares(trial.truth.shares, numbered(rows.groups), trial.weights)
    centre, n_series = means.mean(axis=0), len(means)
    variance = means.var(axis=0) * (n_series + 1) / max(n_series - 3, 0.5)  # of Student's t
    return variance / (centre * (1 - centre) + _TINY)


def _powers(values: Array) -> Array:
    return np.vander(values, 3, increasing=True)
