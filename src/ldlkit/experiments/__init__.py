"""Fitting, splitting, scoring and comparing models on data sets."""

from ldlkit.experiments.comparison import Comparison
from ldlkit.experiments.comparison_run import compare
from ldlkit.experiments.evaluation import Evaluation, evaluate

__all__ = ["Comparison", "Evaluation", "compare", "evaluate"]
