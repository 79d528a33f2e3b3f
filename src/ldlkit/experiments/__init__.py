"""Fitting, splitting, scoring and comparing models on data sets."""

from ldlkit.experiments.comparison import Comparison
from ldlkit.experiments.comparison_run import compare
from ldlkit.experiments.evaluation import Evaluation, evaluate
from ldlkit.experiments.fitting import fit_dataset

__all__ = ["Comparison", "Evaluation", "compare", "evaluate", "fit_dataset"]
