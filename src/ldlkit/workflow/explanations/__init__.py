"""Why a model predicts what it does, in the user's own column names and units."""

from ldlkit.workflow.explanations.checking import check_on_held_out, fit_and_check
from ldlkit.workflow.explanations.explaining import explain
from ldlkit.workflow.explanations.explanation import Explanation
from ldlkit.workflow.explanations.rows import RowExplanation, explain_row
from ldlkit.workflow.explanations.words import words_behind, words_that_move

__all__ = [
    "Explanation",
    "RowExplanation",
    "check_on_held_out",
    "explain",
    "explain_row",
    "fit_and_check",
    "words_behind",
    "words_that_move",
]
