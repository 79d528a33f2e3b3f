"""Fewer fits for tuning, where one fit is costly or the choice is coarse."""

from ldlkit.estimators.base.training import TrainingSet
from ldlkit.estimators.base.tuning import HeldOut


def quick_folds(data: TrainingSet, enough: int = 400) -> HeldOut:
    """As many of three folds as it takes to hold out `enough` rows."""
    return HeldOut(data, 3, enough=enough)
