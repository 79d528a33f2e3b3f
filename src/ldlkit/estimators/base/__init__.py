"""What every estimator shares: input checks, parameter rules, and its entry in the registry."""

from ldlkit._support.rules import AUTO_OR_PENALTY, COUNT, FLAG, PENALTY, Choice, Number
from ldlkit.estimators.base.label_sets import LabelSetLearner
from ldlkit.estimators.base.learner import Learner
from ldlkit.estimators.base.method import Method, register
from ldlkit.estimators.base.tasks import DistributionLearner, TopLabelLearner
from ldlkit.training.rows import TrainingSet

__all__ = [
    "AUTO_OR_PENALTY",
    "COUNT",
    "FLAG",
    "PENALTY",
    "Choice",
    "DistributionLearner",
    "LabelSetLearner",
    "Learner",
    "Method",
    "Number",
    "TopLabelLearner",
    "TrainingSet",
    "register",
]
