"""Which errors rows have in common, so that they do not cancel in a total."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar

from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.workflow.uncertainty.misfit import estimation_errors, misfit
from ldlkit.workflow.uncertainty.rows import Trial, correlation, numbered, pair_sums


@storable(
    "sharing",
    by_kin="by_kin",
    by_position="by_position",
    by_label="by_label",
    by_weight="by_weight",
)
@dataclass(frozen=True)
class Sharing:
    """The covariance of two rows' errors, from being kin and from having like features."""

    by_kin: dict[str, float]
    """For each way of `Rows.kin`, the part of rho that such rows share."""
    by_position: Array
    by_label: Array
    """The product of two positions, times these two, is a covariance in units of p (1 - p)."""
    by_weight: float
    """The power of a row's weight with which its variance grows."""

    @classmethod
    def of(cls, trial: Trial, spread: Array, rho: Array) -> Self:
        weights, by_kin = trial.weights, _shared_parts(trial, spread, rho)
        variances = rho + (1 - rho) / trial.votes[:, None]
        by_weight = _power_of_weight(trial, (spread * variances).sum(axis=1))
        usual_rho = float(weights @ rho.mean(axis=1))
        slopes = estimation_errors(
            trial,
            variances.mean(axis=1) * _factors(weights, by_weight),
            usual_rho * by_kin.get("group", 0),
        )
        squares = weights @ trial.rows.position**2
        slopes[1:] += misfit(trial, spread) / max(squares[1:].sum(), 1)
        slopes *= min(usual_rho / (slopes @ squares), 1)
        return cls(by_kin, slopes, weights @ variances / (weights @ variances).mean(), by_weight)

    def factors(self, weights: Array) -> Array:
        """Each row's variance, against that of the average row."""
        return _factors(weights, self.by_weight)


def dependence(trial: Trial, by_kin: dict[str, float]) -> float:
    """What sharing adds to 1 / n in the variance of a mean squared error."""
    kin, in_group = trial.kin, by_kin.get("group", 0)
    if trial.origins is None:
        return in_group**2 * pair_sums(kin["group"], trial.weights).sum() if in_group else 0.0
    # Forecasts err alike as far as they span the same time. For a random walk the overlap would
    # be squared, but a wrong trend lasts longer.
    rows = np.random.default_rng(0).choice(len(trial.weights), 300, p=trial.weights)
    start, length = trial.origins[rows], trial.ahead[rows] + 1e-9
    common = np.minimum.outer(start + length, start + length) - np.maximum.outer(start, start)
    overlap = np.mean(np.maximum(common, 0) / np.sqrt(np.outer(length, length)))
    n_series = 1 if trial.rows.groups is None else len(np.unique(trial.rows.groups))
    return float(overlap * ((sum(by_kin.values()) - in_group) ** 2 + in_group**2 / n_series))


def _factors(weights: Array, power: float) -> Array:
    factors = np.maximum(weights / weights.mean(), 0.01) ** power
    return factors / np.average(factors, weights=weights)


def _power_of_weight(trial: Trial, expected: Array) -> float:
    """By the likelihood of normal errors."""
    if not np.ptp(trial.weights):
        return 0.0
    ratios = np.square(trial.errors).sum(axis=1) / (expected + 1e-300) + 1e-12

    def loss(power: float) -> float:
        factors = _factors(trial.weights, power)
        return np.log(np.mean(ratios / factors)) + np.log(factors).mean()

    return float(minimize_scalar(loss, bounds=(-1, 1.5)).x)


def _shared_parts(trial: Trial, spread: Array, rho: Array) -> dict[str, float]:
    # Each row counts as far as its error is the model's, and not the votes' chance.
    variances = (rho + (1 - rho) / trial.votes[:, None]).mean(axis=1)
    weights = (np.sqrt(trial.weights * rho.mean(axis=1)) / variances)[:, None]
    errors, sd, kin = weights * trial.errors, weights * np.sqrt(spread * rho), trial.kin
    parts = {way: correlation(errors, sd, numbers) for way, numbers in kin.items()}
    if "time" in kin:  # next month may be off much as this month is, which is taken to last
        series = "group" if "group" in kin else "origin"
        steps = np.unique(np.asarray(trial.rows.times), return_inverse=True)[1]
        near, same = (numbered(kin[series], each) for each in (steps // 2, steps))
        parts[series] = max(parts[series], correlation(errors, sd, near, same))
    common = parts.get("origin", 0)
    return {way: part if way == "origin" else max(part - common, 0) for way, part in parts.items()}
