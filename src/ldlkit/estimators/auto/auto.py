import time
from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ldlkit import metrics
from ldlkit._support.state import stores
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.auto.blending import blend_weights, mixture
from ldlkit.estimators.auto.candidates import candidates, shrink_to
from ldlkit.estimators.base import (
    Choice,
    DistributionLearner,
    Learner,
    Method,
    Number,
    TrainingSet,
    register,
)
from ldlkit.estimators.tuning.calibration import Calibration
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.estimators.tuning.sharpening import Sharpening
from ldlkit.simplex import one_hot, softmax

# These move in steps, and the best guess at D is also the best for them.
_TUNED_BY_KL = {"zero_one_loss", "error_probability", "spearman", "kendall", "dpa", "mu"}


@register
@stores(
    members="members_",
    weights="weights_",
    held_out_scores="held_out_scores_",
    sharpening="sharpening_",
    calibration="calibration_",
)
class AutoLDL(DistributionLearner):
    """Tunes linear, kernel and tree models, and blends them on out-of-fold predictions.

    Where the blend is not clearly better than the constant predictor, it is the constant.

    Parameters
    ----------
    measure : str
        The name of what to optimise, from `ldlkit.metrics`. For "zero_one_loss" the models learn
        which label comes out on top, and the shares are calibrated afterwards.
    time_budget : float or None
        Seconds to aim for: models shrink or are skipped, but the first, linear one always runs.
        Only without a budget does a fit repeat exactly.
    random_state : int, RandomState or None
        Seeds the trees.

    Attributes
    ----------
    members_, weights_
        The fitted models that are in the blend, by name, and their weights. See `summary`.

    Examples
    --------
    >>> from ldlkit.datasets import make_distributions
    >>> X, D = make_distributions(100, 4, 3, random_state=0)
    >>> AutoLDL().fit(X, D).summary()["kl"].idxmax()
    'constant'
    """

    method = Method("auto", "", "The default: the most accurate, with nothing to tune.")
    rules = {
        "measure": Choice(*metrics.MEASURES),
        "time_budget": Number(positive=True, also=(None,)),
    }

    measure: str = "kl"
    _: KW_ONLY
    time_budget: float | None = None
    random_state: Any = 0

    def summary(self) -> pd.DataFrame:
        """Each candidate's held-out score and its weight, with the blend and the constant.

        The scores chose the weights, so they flatter a little; `evaluate` gives unbiased ones.
        """
        check_is_fitted(self)
        weights = pd.Series(dict(zip(self.members_, self.weights_, strict=True)), dtype=float)
        table = pd.DataFrame({self.measure: pd.Series(self.held_out_scores_, dtype=float)})
        weights["constant"], weights["blend"] = float(not self.members_), float(bool(self.members_))
        return table.assign(weight=weights.reindex(table.index, fill_value=0))

    @property
    def holds_rows(self) -> bool:
        return any(model.holds_rows for model in self.members_.values())

    def _fit(self, data: TrainingSet) -> None:
        started, truth = time.monotonic(), HeldOut(data)
        self.members_: dict[str, Learner] = {}
        self.held_out_scores_: dict[str, float] = {}
        self.weights_, self.calibration_ = np.zeros(0), None
        self.sharpening_ = Sharpening.constant(data.mean)
        if not truth.possible or not np.ptp(data.D, axis=0).any():
            return

        for_top = self.measure == "zero_one_loss"
        # As groups, the units give every candidate the same folds.
        lesson = data.with_target(
            shares=_toward_top(data.D) if for_top else data.D, groups=truth.units
        )
        held_out = HeldOut(lesson)
        models, predictions = self._fit_candidates(lesson, started)
        loss = metrics.get("kl" if self.measure in _TUNED_BY_KL else self.measure).loss
        weights = blend_weights(list(predictions.values()), held_out, lesson.mean, loss)
        P = mixture(weights, list(predictions.values()))
        self.sharpening_ = Sharpening.fit(P, held_out, lesson.mean, loss).unless_luck(
            P, held_out, loss
        )
        if self.sharpening_.power:
            self.members_ = {
                name: models[name] for name, w in zip(models, weights, strict=True) if w
            }
            self.weights_ = weights[weights > 0]

        constant, blend = (
            each.apply(P) for each in (replace(self.sharpening_, power=0), self.sharpening_)
        )
        if for_top:
            self.calibration_ = Calibration.fit(np.log(blend), truth.D, truth.weights, data.mean)
        for name, shares in ({"blend": blend} | predictions | {"constant": constant}).items():
            self.held_out_scores_[name] = metrics.get(self.measure)(
                truth.D, shares, sample_weight=truth.weights
            )

    def _fit_candidates(
        self, data: TrainingSet, started: float
    ) -> tuple[dict[str, Learner], dict[str, Array]]:
        models: dict[str, Learner] = {}
        predictions = {}
        for name, model in candidates(data, self.random_state).items():
            if self.time_budget and models:
                left = self.time_budget - (time.monotonic() - started)
                if left < 0.2 * self.time_budget:
                    break
                shrink_to(model, left / 3, len(data))
            models[name], predictions[name] = model, model._fit_as_member(data)
        return models, predictions

    def _distribution(self, X: Matrix) -> Array:
        P = np.ones((X.shape[0], len(self.sharpening_.log_mean)))
        if self.members_:
            P = mixture(self.weights_, [model._distribution(X) for model in self.members_.values()])
        P = self.sharpening_.apply(P)
        return self.calibration_.apply(np.log(P)) if self.calibration_ else P

    def _check_state(self) -> None:
        for model in self.members_.values():
            if model.n_features_in_ != self.n_features_in_:
                raise ValueError("its parts disagree on the number of features")
            model._check_state()
        super()._check_state()


def _toward_top(D: Array) -> Array:
    """Targets whose largest mean is at the likeliest top label; near misses count a little."""
    near_misses = softmax(D / (0.5 * D.std(axis=1).mean() + 1e-12))
    return 0.6 * one_hot(D.argmax(axis=1), D.shape[1]) + 0.4 * near_misses
