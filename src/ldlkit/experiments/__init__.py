"""Fitting, splitting and scoring models on data sets."""

from ldlkit.experiments.evaluation import Evaluation, evaluate
from ldlkit.experiments.fitting import fit_dataset

__all__ = ["Evaluation", "evaluate", "fit_dataset"]
