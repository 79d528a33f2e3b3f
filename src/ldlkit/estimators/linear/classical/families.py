"""What the scores of a classical model mean: contrasts with one label, or a place on a scale."""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, Self, TypeAlias

import numpy as np

from ldlkit._support.names import resolve
from ldlkit._support.state import storable
from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine import CUMULATIVE_KL, KL, Cumulative, Softmax
from ldlkit.optim.losses.cumulative import cumulative, cut_points, scores_of
from ldlkit.optim.losses.likelihoods import multinomial

Term: TypeAlias = tuple[str, str]
"""The label that a parameter belongs to, and its name."""

ALL_LABELS = "all labels"
INTERCEPT = "(intercept)"


@storable("label-contrasts", order="order")
@dataclass(frozen=True)
class Contrasts:
    """Each label but the reference has a score: the logarithm of its odds against that one."""

    link: ClassVar = Softmax()
    loss: ClassVar = KL
    likelihood = staticmethod(multinomial)

    order: Array
    """The labels' numbers, with the reference first."""

    @classmethod
    def of(cls, data: TrainingSet, reference: object) -> Self:
        """By default against the first label, unless it is not always on offer or has no vote."""
        names, available = data.target.labels.astype(str).tolist(), data.target.available
        if reference is not None:
            first = names.index(resolve(str(reference), names, "label"))
            if not data.mean[first]:
                raise ValueError(f"{names[first]!r} has no vote, so it cannot be the reference.")
        elif data.mean[0] and (available is None or available[:, 0].all()):
            first = 0
        else:
            first = int(data.mean.argmax())
        return cls(np.array([first, *range(first), *range(first + 1, len(names))]))

    @property
    def n_sloped(self) -> int:
        return len(self.order) - 1

    def start(self, shares: Array) -> Array:
        return np.log(shares[self.order[1:]] / shares[self.order[0]])

    def per_label(self, values: Array) -> Array:
        """From q x n x m values to the q x r x n that act on the scores."""
        by_label = values.transpose(0, 2, 1)[:, self.order]
        return by_label[:, 1:] - by_label[:, :1]

    def for_link(self, weights: Array, intercepts: Array) -> tuple[Array, Array]:
        """From r x d weights and the intercepts, to the link's coefficients and intercepts."""
        both = np.zeros((len(self.order), weights.shape[1] + 1))
        both[self.order[1:]] = np.column_stack([weights, intercepts[: self.n_sloped]])
        return both[:, :-1].copy(), both[:, -1].copy()

    def reported(self, intercepts: Array) -> tuple[Array, Array]:
        """The intercepts as a summary shows them, and their Jacobian."""
        return intercepts, np.eye(len(intercepts))

    def owners(self, labels: Array) -> list[str]:
        """Of the r scores that features act on."""
        return labels[self.order[1:]].astype(str).tolist()

    def intercept_terms(self, labels: Array) -> list[Term]:
        return [(label, INTERCEPT) for label in self.owners(labels)]

    def facts(self, labels: Array) -> dict[str, str]:
        return {"Reference label": str(labels[self.order[0]])}

    def pull_back(self, slopes: Array, P: Array) -> tuple[Array, Array]:
        """From slopes in log P that sum to 0, to those in the r scores and reported intercepts."""
        return (slopes[:, self.order[1:]],) * 2


@storable("label-scale", order="order")
@dataclass(frozen=True)
class Scale:
    """Features move a row along a scale, which cut points divide among the labels."""

    link: ClassVar = Cumulative()
    loss: ClassVar = CUMULATIVE_KL
    likelihood = staticmethod(cumulative)
    n_sloped: ClassVar = 1

    order: Array

    def start(self, shares: Array) -> Array:
        return scores_of(shares)

    def per_label(self, values: Array) -> Array:
        return np.empty((0, 1, values.shape[1]))

    def for_link(self, weights: Array, intercepts: Array) -> tuple[Array, Array]:
        return np.vstack([weights, np.zeros((len(intercepts) - 1, weights.size))]), intercepts

    def reported(self, intercepts: Array) -> tuple[Array, Array]:
        steps = np.append(-1, np.exp(intercepts[1:]))
        return cut_points(intercepts), np.tri(len(steps)) * steps

    def owners(self, labels: Array) -> list[str]:
        return [ALL_LABELS]

    def intercept_terms(self, labels: Array) -> list[Term]:
        return [("cut points", f"{low} | {high}") for low, high in pairwise(labels)]

    def facts(self, labels: Array) -> dict[str, str]:
        return {"Order": " < ".join(labels.astype(str))}

    def pull_back(self, slopes: Array, P: Array) -> tuple[Array, Array]:
        densities = P.cumsum(axis=1)[:, :-1] * P[:, ::-1].cumsum(axis=1)[:, -2::-1]
        in_cuts = -densities * np.diff(slopes / np.maximum(P, 1e-300), axis=1)
        return -in_cuts.sum(axis=1, keepdims=True), in_cuts


Family: TypeAlias = Contrasts | Scale
