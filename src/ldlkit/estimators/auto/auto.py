from dataclasses import KW_ONLY, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ldlkit import metrics
from ldlkit._support.parallel import by_blocks
from ldlkit._support.state import stores
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.auto.blending import blend_weights, mixture
from ldlkit.estimators.auto.candidates import fit_candidates
from ldlkit.estimators.auto.condensing import condensed
from ldlkit.estimators.auto.later import blend_in_time, forecast_beside
from ldlkit.estimators.auto.top_label import toward_top
from ldlkit.estimators.base import (
    FLAG,
    Choice,
    DistributionLearner,
    Learner,
    Method,
    Number,
    TrainingSet,
    register,
)
from ldlkit.estimators.pilot import filled
from ldlkit.estimators.tuning.calibration import Calibration
from ldlkit.estimators.tuning.distinct import Distinct
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.estimators.tuning.sharpening import Sharpening
from ldlkit.estimators.tuning.shrinkage import ENSEMBLE_GAIN, shrunk_sharpening

# These move in steps, and the best guess at D is also the best for them.
_TUNED_BY_KL = {"zero_one_loss", "error_probability", "spearman", "kendall", "dpa", "mu"}


@register
@stores(
    members="members_",
    weights="weights_",
    held_out_scores="held_out_scores_",
    sharpening="sharpening_",
    calibration="calibration_",
    forecast="forecast_",
    condenser="condenser_",
)
class AutoLDL(DistributionLearner):
    """Blends a linear model, networks and trees, with weights from out-of-fold predictions.

    The blend is drawn toward the constant predictor as far as its gain could be luck. The fitted
    model holds no training row, which is no formal guarantee of privacy. For a table with a time,
    it predicts later rows from the level and drift of each series as well, where that helps.
    The words of a text, or an embedding, first become a few scores, which the models then share.

    Parameters
    ----------
    measure : str
        The name of what to optimise, from `ldlkit.metrics`. For "zero_one_loss" the models learn
        which label comes out on top, and the shares are calibrated afterwards.
    keep_rows : bool
        Whether to try exact kernels too. A model that blends them holds the training rows.
    time_budget : float or None
        Seconds to aim for: models shrink or are skipped, but the first, linear one always runs.
        Only without a budget does a fit repeat exactly.
    random_state : int, RandomState or None
        Seeds the networks and the trees.

    Attributes
    ----------
    members_, weights_
        The fitted models that are in the blend, by name, and their weights. See `summary`.

    Notes
    -----
    These parts are tried:

    - "softmax", a linear model under a tuned ridge penalty, and "network", six small networks.
    - "forest", of 64 randomised trees, or up to 256 where it leads; for up to 200 labels.
    - "boosting", where the forest is within 15% of the best part, and explains 15% of the constant
      predictor's KL.
    - "ordered", a penalised ordered logit, for labels that form a scale.
    - "softmax and trees", boosting from the linear model, with per-label features or text.
    - "trend" and "features and trend", for later rows.
    - With `keep_rows`, kernel ridge on up to five kernels, which is exact up to 8,000 rows.

    A forecast starts from its series' last result, or from a longer mean if results have under 30
    votes. It departs from that as far as forecasts from earlier dates show a gain: by smoothing, by
    pooling the series, by a drift, and by the effects of seasons and other features.

    On pure noise the blend is on average as good as the constant predictor, but a fit to a few
    dozen rows can be worse. "error_probability", "mu" and the rank measures are tuned through KL. A
    fit uses as many threads as BLAS may, and gives the same result on any number.

    Examples
    --------
    >>> from ldlkit.datasets import make_distributions
    >>> X, D = make_distributions(100, 4, 3, random_state=0)
    >>> AutoLDL().fit(X, D).summary()["kl"].idxmax()
    'constant'
    """

    method = Method("auto", "", "The default: the most accurate, with nothing to tune.")
    checks_itself = takes_offers = True
    is_threaded = True
    rules = {
        "measure": Choice(*metrics.MEASURES),
        "keep_rows": FLAG,
        "time_budget": Number(positive=True, also=(None,)),
    }

    forecast_ = condenser_ = None

    measure: str = "kl"
    _: KW_ONLY
    keep_rows: bool = False
    time_budget: float | None = None
    random_state: Any = 0

    def summary(self) -> pd.DataFrame:
        """Each candidate's held-out score and its weight, with the blend and the constant.

        The scores chose the weights, so they flatter a little; `evaluate` gives unbiased ones.
        """
        check_is_fitted(self)
        weights = pd.Series(dict(zip(self.members_, self.weights_, strict=True)), dtype=float)
        table = pd.DataFrame({self.measure: pd.Series(self.held_out_scores_, dtype=float)})
        weights["constant"] = float(not self.members_)
        if self.forecast_ and not self.forecast_.model:  # they are then the weights for later rows
            trends = pd.Series(self.forecast_.weights, dtype=float)
            weights = pd.concat([weights * (1 - trends.sum()), trends])
        weights["blend"] = float(weights["constant"] < 1)
        return table.assign(weight=weights.reindex(table.index, fill_value=0))

    @property
    def holds_rows(self) -> bool:
        for_later_rows = self.forecast_ and self.forecast_.model
        return any(model.holds_rows for model in [*self.members_.values(), for_later_rows] if model)

    def can_stream(self) -> bool:
        return True

    def _fit(self, data: TrainingSet) -> None:
        self._fit_held_out(data)

    def _fit_held_out(self, data: TrainingSet) -> Array:
        self.condenser_, data = condensed(data)
        distinct = Distinct.of(data)
        P = self._fit_blend(distinct.data)[distinct.places]
        if data.roles.time is None or not (held_out := HeldOut(data)).possible:
            return P
        if not held_out.is_forward:
            self.forecast_ = forecast_beside(self, data)
            return P
        self.forecast_, shares = blend_in_time(data, held_out.offered(P))
        self._keep_scores(shares, held_out)
        return shares["blend"]

    def _fit_blend(self, data: TrainingSet) -> Array:
        truth = HeldOut(data)
        self.members_: dict[str, Learner] = {}
        self.held_out_scores_: dict[str, float] = {}
        self.weights_, self.calibration_ = np.zeros(0), None
        self.sharpening_ = Sharpening.constant(data.mean)
        if not truth.possible or not np.ptp(data.D, axis=0).any():
            return self.sharpening_.apply(np.ones(truth.D.shape))

        for_top = self.measure == "zero_one_loss"
        lesson = toward_top(filled(data)) if for_top else data
        held_out = HeldOut(lesson)
        found = fit_candidates(lesson, self.random_state, self.keep_rows, self.time_budget)
        predictions = {name: each.shares for name, each in found.items()}
        measure = metrics.get("kl" if self.measure in _TUNED_BY_KL else self.measure)

        def loss(D: Array, P: Array) -> Array:
            return measure.loss(D, held_out.offered(P))

        weights = blend_weights(predictions, held_out, loss)
        P = mixture(weights, list(predictions.values()))
        self.sharpening_ = shrunk_sharpening(P, held_out, lesson.mean, loss)
        if self.sharpening_.power:
            self.members_ = {name: found[name].model for name in compress(found, weights)}
            self.weights_ = weights[weights > 0]

        powers = self.sharpening_.power / ENSEMBLE_GAIN, 0
        on_rows = self.sharpening_.for_rows(truth)
        blend, constant = (replace(on_rows, power=power).apply(P) for power in powers)
        self._keep_scores({"blend": blend} | predictions | {"constant": constant}, truth)
        if not for_top:
            return blend
        self.calibration_ = Calibration.fit(np.log(blend), truth.D, truth.weights, data.mean)
        return self.calibration_.apply(np.log(blend))

    def _keep_scores(self, shares: dict[str, Array], truth: HeldOut) -> None:
        for name, P in shares.items():
            score = metrics.get(self.measure)(
                truth.D, truth.offered(P), sample_weight=truth.weights
            )
            self.held_out_scores_[name] = score

    def _distribution(self, X: Matrix) -> Array:
        return by_blocks(self._blend, X)

    def _blend(self, X: Matrix) -> Array:
        X = self._condensed(X)
        P = np.ones((X.shape[0], len(self.sharpening_.log_mean)))
        if self.members_:
            P = mixture(self.weights_, [model._shares(X) for model in self.members_.values()])
        P = self.sharpening_.apply(P)
        P = self.calibration_.apply(np.log(P)) if self.calibration_ else P
        return self.forecast_.shares(X, self.forecast_.roles.offered(P, X)) if self.forecast_ else P

    def _condensed(self, X: Matrix) -> Matrix:
        return self.condenser_.apply(X) if self.condenser_ else X

    def _check_state(self) -> None:
        n_features = self._condensed(self.spread_.mean[None]).shape[1]
        for model in self.members_.values():
            if model.n_features_in_ != n_features:
                raise ValueError("its parts disagree on the number of features")
            model._check_state()
        super()._check_state()
