"""Links of the margin methods, whose scores are not meant as shares until they are calibrated."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import log_expit, logit

from ldlkit import metrics
from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine import LinearFit, LinearModel, Link
from ldlkit.estimators.margin.pairwise import PlattSigmoids, votes
from ldlkit.estimators.tuning.calibration import Calibration
from ldlkit.estimators.tuning.held_out import HeldOut, Setting, Trial
from ldlkit.optim.losses.base import Loss
from ldlkit.simplex import floor_for, softmax


@storable("top-label-link", inner="inner", calibration="calibration")
@dataclass(frozen=True)
class TopLabel(Link):
    """Trains as `inner` does, is tuned for 0/1 loss, and calibrates the shares afterwards."""

    inner: Link
    calibration: Calibration | None = None

    def n_scores(self, data: TrainingSet) -> int:
        return self.inner.n_scores(data)

    def through(self, loss: Loss) -> Loss:
        return self.inner.through(loss)

    def by_label(self, scores: Array) -> Array:
        return self.inner.by_label(scores)

    def shares(self, scores: Array) -> Array:
        assert self.calibration
        return self.calibration.apply(self.by_label(scores))

    def held_out_loss(self, D: Array, scores: Array) -> Array:
        return metrics.zero_one_loss.loss(D, self.by_label(scores))

    def finish(self, fit: LinearFit, data: TrainingSet) -> LinearModel:
        held_out, scores = fit.tuning.held_out, fit.tuning.scores
        if fit.is_constant:
            calibration = Calibration.constant(data.mean)
        elif held_out and scores is not None:
            by_label = self.by_label(scores)
            calibration = Calibration.fit(by_label, held_out.D, held_out.weights, data.mean)
        else:
            calibration = Calibration.fit(fit.model.scores(data.X), data.D, data.weights, data.mean)
        return replace(fit.model, link=TopLabel(self.inner, calibration))

    @property
    def attributes(self) -> dict[str, Any]:
        return {"calibration_": self.calibration}


class TopLabelOrMajority(TopLabel):
    """For a loss whose best constant need not put the most frequent label on top."""

    def finish(self, fit: LinearFit, data: TrainingSet) -> LinearModel:
        model = super().finish(fit, data)
        if not fit.is_constant:
            return model
        counts = np.bincount(data.D.argmax(axis=1), data.weights, data.n_labels)
        return replace(model, coef=np.zeros_like(model.coef), intercept=counts / counts.sum())


@storable("pair-votes-link")
@dataclass(frozen=True)
class PairVotes(Link):
    """A score for each pair of labels. A positive one is a vote for the first of them."""

    def n_scores(self, data: TrainingSet) -> int:
        return data.n_labels * (data.n_labels - 1) // 2

    def by_label(self, scores: Array) -> Array:
        return votes(scores)


@storable("pair-coupling-link", sigmoids="sigmoids")
@dataclass(frozen=True)
class PairCoupling(PairVotes):
    """Platt's sigmoids turn the pairs' scores into chances, and those are coupled into shares."""

    sigmoids: PlattSigmoids | None = None

    def shares(self, scores: Array) -> Array:
        assert self.sigmoids
        return self.sigmoids.apply(scores)

    def choose(self, held_out: HeldOut, *paths: Iterable[Trial[Setting]]) -> Trial[Setting]:
        def once_coupled(D: Array, scores: Array) -> Array:
            sigmoids = PlattSigmoids.fit(scores, D * held_out.weights[:, None])
            return metrics.kl.loss(D, sigmoids.apply(scores))

        return held_out.best(once_coupled, *paths)

    def finish(self, fit: LinearFit, data: TrainingSet) -> LinearModel:
        masses, tuning, slopes = data.D * data.weights[:, None], fit.tuning, None
        if tuning.held_out and tuning.scores is not None and not tuning.is_constant:
            # Only the slopes carry over: a hinge's intercept jumps from one sample to the next.
            slopes = PlattSigmoids.fit(tuning.scores, masses[tuning.held_out.rows]).slopes
        sigmoids = PlattSigmoids.fit(fit.model.linear_scores(data.X), masses, slopes)
        return replace(fit.model, link=PairCoupling(sigmoids))

    @property
    def attributes(self) -> dict[str, Any]:
        return {"sigmoids_": self.sigmoids}


@storable("sigmoid-link")
@dataclass(frozen=True)
class Sigmoids(Link):
    """Each score is fitted to the logit of a share."""

    def shares(self, scores: Array) -> Array:
        return softmax(log_expit(scores))

    def finish(self, fit: LinearFit, data: TrainingSet) -> LinearModel:
        (constant,) = logits(np.maximum(data.mean, floor_for(data.mean))[np.newaxis], 0)
        tuning, useless = fit.tuning, fit.tuning.is_constant
        if tuning.held_out and tuning.scores is not None:
            # C had only to beat the mean of the logits, which can be far from that of the shares.
            of_constant = np.broadcast_to(constant, tuning.scores.shape)
            rivals = [Trial(True, of_constant), Trial(useless, tuning.scores)]
            useless = self.choose(tuning.held_out, rivals).setting
        if useless:
            return replace(fit.model, coef=np.zeros_like(fit.model.coef), intercept=constant)
        return fit.model


def logits(D: Array, negligible: float) -> Array:
    """A share of up to negligible / m first becomes 1 / (10 m)."""
    shares = np.where(D * D.shape[1] <= negligible, 1 / (10 * D.shape[1]), D)
    return logit(np.clip(shares / shares.sum(axis=1, keepdims=True), 1e-12, 1 - 1e-12))
