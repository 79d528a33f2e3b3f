"""A design on the features' own axes, for methods that a rotation would change."""

from dataclasses import replace

from ldlkit.estimators.base.training import TrainingSet
from ldlkit.features.design import Design
from ldlkit.features.scaling import Scaling


def unrotated_design(
    data: TrainingSet, scaling: Scaling, *, fit_intercept: bool = True, tol: float
) -> Design:
    """Its `variances` are the mean squares of the scaled features, which set the size of steps."""
    design = Design.build(
        data.X, data.weights, scaling, fit_intercept=fit_intercept, rotate=False, tol=tol
    )
    squares = data.spread.std**2 + (data.spread.mean - scaling.offset) ** 2
    return replace(design, variances=squares * scaling.factor**2)
