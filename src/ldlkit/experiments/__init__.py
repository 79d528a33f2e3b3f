"""Scoring and comparing models on data sets."""

from ldlkit.experiments.comparison import Comparison
from ldlkit.experiments.comparison_run import compare
from ldlkit.experiments.evaluation import evaluate
from ldlkit.workflow.held_out.evaluation import Evaluation

__all__ = ["Comparison", "Evaluation", "compare", "evaluate"]
