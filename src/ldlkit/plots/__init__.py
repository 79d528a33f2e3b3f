"""Matplotlib plots. Each takes an optional `ax`, and returns the axes that it drew on."""

from ldlkit.plots.model import calibration, feature_map, importance, predicted_vs_true, worst_rows

__all__ = ["calibration", "feature_map", "importance", "predicted_vs_true", "worst_rows"]
