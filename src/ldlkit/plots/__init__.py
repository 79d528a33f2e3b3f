"""Matplotlib plots. Each takes an optional `ax`, and returns the axes that it drew on."""

from ldlkit.plots.comparison import bars, critical_difference, curves, split_scores
from ldlkit.plots.explanation import effect_curve, effects, feature_map, importance
from ldlkit.plots.review import calibration, predicted_vs_true, worst_rows

__all__ = [
    "bars",
    "calibration",
    "critical_difference",
    "curves",
    "effect_curve",
    "effects",
    "feature_map",
    "importance",
    "predicted_vs_true",
    "split_scores",
    "worst_rows",
]
