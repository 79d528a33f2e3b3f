"""The methods that papers in the field compare against."""

from ldlkit.estimators.baselines.maximum_entropy import SABFGS

__all__ = ["SABFGS"]
