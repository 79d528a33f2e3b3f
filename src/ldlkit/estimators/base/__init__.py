"""What every estimator shares: input checks, parameter rules, held-out tuning."""

from ldlkit._support.rules import AUTO_OR_PENALTY, PENALTY, Choice, Number
from ldlkit.estimators.base.learner import DistributionLearner, Learner, Method, TopLabelLearner
from ldlkit.estimators.tuning import HeldOut
from ldlkit.training.rows import TrainingSet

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
