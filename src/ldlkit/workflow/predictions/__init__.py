"""From a fitted model and a user's table to a table of predictions."""

from ldlkit.workflow.predictions.tables import predict_parts, predict_table

__all__ = ["predict_parts", "predict_table"]
