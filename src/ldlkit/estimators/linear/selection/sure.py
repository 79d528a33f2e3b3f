"""A tuned sparse penalty, followed by a test of the features and a refit on the sure ones."""

from dataclasses import dataclass, replace

import numpy as np

from ldlkit import metrics
from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine import LinearEngine, LinearFit
from ldlkit.estimators.linear.engine.engine import Penalty
from ldlkit.estimators.linear.selection.evidence import Evidence
from ldlkit.estimators.linear.selection.forms import Form
from ldlkit.estimators.linear.selection.search import Findings

_KEPT = (1.0, 0.95, 0.9, 0.85, 0.8, 0.7)
"""Shares of a refit's effects. Less than all of them helps where predictions meet their floor."""
_MOST_KL_LOST = 0.003
_MOST_GAIN_LOST = 0.1
"""A refit may lose so much of the KL, and so much of the gain over the constant predictor."""
_ROWS_TO_DECIDE = 400
_ROWS_IF_CLOSE = 1200


@dataclass(frozen=True)
class Sure:
    """The penalty that predicts best lets in noise, so features are named by a test instead.

    Only they get weights, unless held-out rows show that the penalised fit predicts better.
    """

    penalty: Penalty
    form: Form
    may_refit: bool = True

    def minimise(self, engine: LinearEngine, data: TrainingSet) -> LinearFit:
        fit = self.penalty.minimise(engine, data)
        model, evidence = fit.model, Evidence.of(data, self.form.response(data, fit.model))
        # One run of letters may stand in for a word here, and be part of other words tomorrow.
        may_refit = self.may_refit and not data.roles.blocks
        kept = self._share_kept(engine, data, evidence, fit) if may_refit else 0
        has_weight = bool(kept) | (np.count_nonzero(model.coef, axis=0) > 0)
        found = Findings.of(evidence, has_weight, up_to_shift=self.form.up_to_shift)
        if kept:
            center, parts = self._refit(engine, data.of_features(found.fit.features), found)
            coef, specific = (found.widened(kept * part) for part in parts)
            intercept = center - coef @ data.spread.mean
            model = replace(model, coef=coef, specific_coef=specific, intercept=intercept)
        return replace(fit, model=replace(model, named=found.named(is_refit=bool(kept))))

    def _share_kept(
        self, engine: LinearEngine, data: TrainingSet, evidence: Evidence, fit: LinearFit
    ) -> float:
        """Of a refit's effects: the most that does about as well as any. 0 if the penalty wins."""
        held_out, penalised = fit.tuning.held_out, fit.tuning.scores
        if held_out is None or penalised is None:
            return 0
        loss, ours, n_tested = engine.link.held_out_loss, np.zeros(len(_KEPT)), 0
        constant = metrics.kl.loss(held_out.D, held_out.constant(data.mean))
        rivals = np.cumsum(held_out.weights * [loss(held_out.D, penalised), constant], axis=1)
        for train, test in held_out.splits:  # each selects anew, or luck would pass for skill
            found = Findings.of(evidence.take(train), up_to_shift=self.form.up_to_shift)
            narrow = data.of_features(found.fit.features)
            center, (coef, _) = self._refit(engine, rows := narrow.take(train), found)
            effects, D = narrow.X[test] @ coef.T - coef @ rows.spread.mean, data.D[test]
            ours += [data.weights[test] @ loss(D, center + kept * effects) for kept in _KEPT]
            n_tested += len(test)
            theirs, trivial = rivals[:, n_tested - 1]
            slack = min(_MOST_KL_LOST * theirs, _MOST_GAIN_LOST * abs(trivial - theirs))
            will_do = ours <= min(theirs, ours.min()) + slack + 1e-9 * theirs
            will_do &= ours < (1 - 1e-9) * trivial  # or no held-out row speaks for the features
            is_close = abs(ours.min() - theirs) < slack
            if n_tested >= (_ROWS_IF_CLOSE if is_close else _ROWS_TO_DECIDE):
                break
        return _KEPT[will_do.argmax()] if will_do.any() else 0

    def _refit(
        self, engine: LinearEngine, data: TrainingSet, found: Findings
    ) -> tuple[Array, tuple[Array, Array]]:
        """The scores of the mean row, then W + M and W. `data` has the sure features only."""
        coef, intercept = self.form.refit(engine, data)
        return intercept + coef @ data.spread.mean, found.split(coef)
