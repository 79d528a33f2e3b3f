"""What the selection needs to know of a link: how to make it linear, and how to refit under it."""

from dataclasses import replace
from typing import ClassVar, Protocol

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine import LinearEngine, LinearModel, SparseSoftmax
from ldlkit.estimators.linear.engine.sparse import scaled_moments
from ldlkit.simplex import softmax

_ROWS_OF_RIDGE = 0.01
"""Keeps a weight finite where a feature's rows never vote for a label."""


class Form(Protocol):
    up_to_shift: ClassVar[bool]
    """Whether a number added to all scores changes nothing."""

    def response(self, data: TrainingSet, model: LinearModel) -> Array:
        """The scores that each row's shares point to, given a model that is roughly right."""

    def refit(self, engine: LinearEngine, data: TrainingSet) -> tuple[Array, Array]:
        """Coefficients and intercepts without a penalty."""


class OfShares:
    up_to_shift: ClassVar[bool] = False

    def response(self, data: TrainingSet, model: LinearModel) -> Array:
        return data.D

    def refit(self, engine: LinearEngine, data: TrainingSet) -> tuple[Array, Array]:
        scaling, moments = scaled_moments(engine.settings, data)
        weights = np.linalg.solve(moments.gram.dense(), moments.cross)
        return scaling.to_user_units(weights, moments.label_center)


class OfLogOdds:
    up_to_shift: ClassVar[bool] = True

    def response(self, data: TrainingSet, model: LinearModel) -> Array:
        """A Newton step from the model's scores, with the rows' mean curvature."""
        scores = model.linear_scores(data.X)
        P, weights = softmax(scores), data.weights / data.weights.sum()
        mean = weights @ P
        curvature = np.diag(mean + 1e-9) - (P.T * weights) @ P + np.outer(mean, mean)
        response = scores + (data.D - P) @ np.linalg.inv(curvature)
        return response - (response @ mean)[:, None]

    def refit(self, engine: LinearEngine, data: TrainingSet) -> tuple[Array, Array]:
        penalty = SparseSoftmax(0, 0, _ROWS_OF_RIDGE * data.weights.mean())
        settings = replace(engine.settings, standardize=True)
        model = penalty.minimise(replace(engine, settings=settings), data).model
        return model.coef, model.intercept
