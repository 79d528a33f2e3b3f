"""How AutoLDL predicts rows that are later than all of its training rows."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from ldlkit import metrics
from ldlkit._support.types import Array
from ldlkit.estimators.auto.blending import blend_weights, mixture
from ldlkit.estimators.auto.softmax import BlendedSoftmax
from ldlkit.estimators.base import Learner, TrainingSet
from ldlkit.estimators.forecasting.backtest import Backtest
from ldlkit.estimators.forecasting.forecast import Forecast
from ldlkit.estimators.forecasting.trend import Smoothing
from ldlkit.estimators.pilot import filled
from ldlkit.estimators.tuning.held_out import HeldOut

_WORTH_THE_RISK = 0.9
"""Of the last result's loss. Errors in time persist, so a few splits are little evidence."""


def blend_in_time(data: TrainingSet, P: Array) -> tuple[Forecast, dict[str, Array]]:
    """Trends blended with a model that predicted P forward, and all their held-out shares."""
    held_out, data = HeldOut(data), filled(data)
    tests = {"trend": Backtest(data, held_out, None)}
    tests["features and trend"] = Backtest(data, held_out, BlendedSoftmax)
    shares = {name: test.held_out_shares(test.smoothing) for name, test in tests.items()}
    weights = blend_weights(shares | {"blend": P}, held_out, metrics.kl.loss)
    last, blend = (
        tests["trend"].held_out_shares(Smoothing()),
        mixture(weights, [*shares.values(), P]),
    )
    if not _wins_every_split(held_out, blend, last):
        weights, blend = np.array([1.0, 0, 0]), shares["trend"]
    kept = {name: float(weight) for name, weight in zip(tests, weights, strict=False) if weight}
    parts = {name: tests[name].on_all_rows() for name in kept}
    return Forecast(data.roles, _last_time(data), parts, kept), shares | {
        "last": last,
        "forecast": blend,
    }


def forecast_beside(model: Learner, data: TrainingSet) -> Forecast | None:
    """For a model that was tuned on shuffled rows: a copy tuned forward, if time matters."""
    forward = replace(data.changed(lambda rows: rows.with_target(is_forward=True)), splits=None)
    if not (held_out := HeldOut(forward)).is_forward or not held_out.possible:
        return None
    if not Backtest(filled(forward), held_out, BlendedSoftmax).time_matters():
        return None
    return Forecast(data.roles, _last_time(data), {}, {}, clone(model)._fit_checked(forward))


def _wins_every_split(held_out: HeldOut, P: Array, last: Array) -> bool:
    ours, theirs = (held_out.weights * metrics.kl.loss(held_out.D, each) for each in (P, last))
    gains = np.split(theirs - ours, np.cumsum([len(test) for _, test in held_out.splits])[:-1])
    return ours.sum() < _WORTH_THE_RISK * theirs.sum() and all(part.sum() > 0 for part in gains)


def _last_time(data: TrainingSet) -> float:
    return float(max(data.blocks.map(lambda rows: rows.target.times.max()).results()))
