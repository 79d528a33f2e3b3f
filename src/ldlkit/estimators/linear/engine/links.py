"""Links: how linear scores become what a loss compares with D, and how they become shares."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from ldlkit import metrics
from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine.model import LinearFit, LinearModel
from ldlkit.estimators.tuning.held_out import HeldOut, Setting, Trial
from ldlkit.incomplete import fill_gaps
from ldlkit.optim.losses.base import Loss, through_softmax
from ldlkit.optim.losses.cumulative import cumulative_shares, cut_points, scores_of
from ldlkit.optim.losses.masked import summing_to_one, through_unit_sum
from ldlkit.simplex import clip, floor_for, floored, softmax


@storable("identity-link")
@dataclass(frozen=True)
class Link:
    """As it stands, the identity: a score for each label, to which the loss applies directly."""

    n_sloped: ClassVar[int | None] = None
    """If given, features act on only so many of the first scores."""

    def n_scores(self, data: TrainingSet) -> int:
        return data.n_labels

    def start(self, data: TrainingSet) -> Array:
        """The intercepts from which a solver sets out."""
        return np.zeros(self.n_scores(data))

    def through(self, loss: Loss) -> Loss:
        """A loss of the link's outputs, as a loss of the scores."""
        return loss

    def by_label(self, scores: Array) -> Array:
        return scores

    def shares(self, scores: Array) -> Array:
        return scores

    def held_out_loss(self, D: Array, scores: Array) -> Array:
        """Each row's loss, by which tuning chooses."""
        return metrics.kl.loss(D, self.shares(scores))

    def choose(self, held_out: HeldOut, *paths: Iterable[Trial[Setting]]) -> Trial[Setting]:
        """The best of trials whose outputs are scores."""
        return held_out.best(self.held_out_loss, *paths)

    def finish(self, fit: LinearFit, data: TrainingSet) -> LinearModel:
        """The model, with anything that the link learns once the scores are fixed."""
        return fit.model

    def coefficients(self, coef: Array, intercept: Array) -> dict[str, Any]:
        """As the estimator shows them."""
        return {"coef_": coef, "intercept_": intercept}

    @property
    def attributes(self) -> dict[str, Any]:
        return {}


@storable("softmax-link")
@dataclass(frozen=True)
class Softmax(Link):
    def through(self, loss: Loss) -> Loss:
        return through_softmax(loss)

    def shares(self, scores: Array) -> Array:
        return softmax(scores)


@storable("cumulative-link")
@dataclass(frozen=True)
class Cumulative(Link):
    """For a scale: features move a row along it, and cut points divide it among the labels."""

    n_sloped = 1

    def n_scores(self, data: TrainingSet) -> int:
        return data.n_labels - 1

    def start(self, data: TrainingSet) -> Array:
        return scores_of(floored(data.mean))

    def shares(self, scores: Array) -> Array:
        return cumulative_shares(scores)

    def coefficients(self, coef: Array, intercept: Array) -> dict[str, Any]:
        return {"coef_": coef[0], "cut_points_": cut_points(intercept)}


@storable("floored-link", floor="floor")
@dataclass(frozen=True)
class Floored(Link):
    """The scores are the shares themselves, raised to a floor in predictions."""

    floor: Array

    @classmethod
    def of(cls, data: TrainingSet) -> Self:
        return cls(floor_for(data.mean))

    def shares(self, scores: Array) -> Array:
        return clip(scores, self.floor)

    @property
    def attributes(self) -> dict[str, Any]:
        return {"floor_": self.floor}


@storable("unit-sum-link")
@dataclass(frozen=True)
class UnitSum(Floored):
    """As `Floored`, for rows with gaps, which do not by themselves make the scores sum to one."""

    def through(self, loss: Loss) -> Loss:
        return through_unit_sum(loss)

    def held_out_loss(self, D: Array, scores: Array) -> Array:
        P = self.shares(summing_to_one(scores))
        return metrics.kl.loss(fill_gaps(D, P), P)

    def finish(self, fit: LinearFit, data: TrainingSet) -> LinearModel:
        coef, (intercept,) = fit.model.coef, summing_to_one(fit.model.intercept[np.newaxis])
        return replace(fit.model, coef=coef - coef.mean(axis=0), intercept=intercept)
