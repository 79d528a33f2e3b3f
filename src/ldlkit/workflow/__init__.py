"""From a data set to a model, and from a model to predictions, intervals, reasons and a file."""

from ldlkit.workflow.explanations import (
    Explanation,
    RowExplanation,
    check_on_held_out,
    explain,
    explain_row,
    fit_and_check,
    words_behind,
    words_that_move,
)
from ldlkit.workflow.fitting import fit_dataset
from ldlkit.workflow.intervals import calibrate, predict_intervals, predict_sets
from ldlkit.workflow.predictions import predict_parts, predict_table
from ldlkit.workflow.storage import load, save
from ldlkit.workflow.table_model import TableModel

__all__ = [
    "Explanation",
    "RowExplanation",
    "TableModel",
    "calibrate",
    "check_on_held_out",
    "explain",
    "explain_row",
    "fit_and_check",
    "fit_dataset",
    "load",
    "predict_intervals",
    "predict_parts",
    "predict_sets",
    "predict_table",
    "save",
    "words_behind",
    "words_that_move",
]
