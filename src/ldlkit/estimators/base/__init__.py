"""What every estimator shares: input checks, parameter rules, held-out tuning."""

from ldlkit.estimators.base.learner import DistributionLearner, Learner, Method, TopLabelLearner
from ldlkit.estimators.base.rules import AUTO_OR_PENALTY, PENALTY, Choice, Number
from ldlkit.estimators.base.training import TrainingSet
from ldlkit.estimators.base.tuning import HeldOut

__all__ = [
    "AUTO_OR_PENALTY",
    "PENALTY",
    "Choice",
    "DistributionLearner",
    "HeldOut",
    "Learner",
    "Method",
    "Number",
    "TopLabelLearner",
    "TrainingSet",
]
