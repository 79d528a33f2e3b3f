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
from ldlkit.training.forward import block_numbers, cutoffs

_BLOCKS, _FEWEST_BLOCKS = 48, 6
_CLEAR_LEAD = 2.5


def blend_in_time(data: TrainingSet, P: Array) -> tuple[Forecast, dict[str, Array]]:
    """Trends blended with a model that predicted P forward, and all their held-out shares."""
    held_out, data = HeldOut(data), filled(data)
    tests = {"trend": Backtest(data, held_out, None)}
    tests["features and trend"] = Backtest(data, held_out, BlendedSoftmax)
    shares = {name: test.held_out_shares(test.smoothing) for name, test in tests.items()}
    weights = blend_weights(shares | {"blend": P}, held_out, metrics.kl.loss)
    last = tests["trend"].held_out_shares(Smoothing())
    blend = mixture(weights, [*shares.values(), P])
    if not _wins_clearly(held_out, data.roles.time_of(data.X)[held_out.rows], blend, last):
        weights, blend = np.array([1.0, 0, 0]), shares["trend"]
    kept = {name: float(weight) for name, weight in zip(tests, weights, strict=False) if weight}
    parts = {name: tests[name].on_all_rows() for name in kept}
    shares |= {"last": last, "blend": blend}
    return Forecast(data.roles, _last_time(data), parts, kept), shares


def forecast_beside(model: Learner, data: TrainingSet) -> Forecast | None:
    """For a model that was tuned on shuffled rows: a copy tuned forward, if time matters."""
    forward = replace(data.changed(lambda rows: rows.with_target(is_forward=True)), splits=None)
    if not (held_out := HeldOut(forward)).is_forward or not held_out.possible:
        return None
    if not Backtest(filled(forward), held_out, BlendedSoftmax).time_matters():
        return None
    return Forecast(data.roles, _last_time(data), {}, {}, clone(model)._fit_as_part(forward))


def _wins_clearly(held_out: HeldOut, times: Array, P: Array, last: Array) -> bool:
    """Errors in time persist, so neighbouring blocks of time count as less than separate proof."""
    ours, theirs = (metrics.kl.loss(held_out.D, each) for each in (P, last))
    blocks = block_numbers(times, cutoffs(times, _BLOCKS, 1)) + 1
    ours_by_block, theirs_by_block = (
        np.bincount(blocks, held_out.weights * each) + 1e-300 for each in (ours, theirs)
    )
    if len(ours_by_block) < _FEWEST_BLOCKS:
        return held_out.is_clearly_lower(ours, theirs)
    gains = (theirs_by_block - ours_by_block) / (theirs_by_block + ours_by_block)
    gaps = gains - gains.mean()
    persistence = np.clip(gaps[1:] @ gaps[:-1] / (gaps @ gaps + 1e-300), 0, 0.9)
    n_separate = len(gains) * (1 - persistence) / (1 + persistence)
    return bool(gains.mean() * np.sqrt(n_separate) > _CLEAR_LEAD * gains.std(ddof=1))


def _last_time(data: TrainingSet) -> float:
    return float(max(data.blocks.map(lambda rows: rows.target.times.max()).results()))
