from functools import partial

from ldlkit import metrics, plots
from ldlkit._support.files import PathLike
from ldlkit.experiments import Evaluation
from ldlkit.reports.page import check_order, picture, write_page
from ldlkit.workflow.explanations import Explanation
from ldlkit.workflow.review import Review

_IN_WORDS = {
    "kl": ("KL divergence", "Overall error of the predicted shares; 0 is perfect."),
    "chebyshev": ("Largest miss", "How far off the worst label's share is, in a typical row."),
    "intersection": ("Overlap", "The part of the votes that is put on the right label."),
    "zero_one_loss": ("Wrong winner", "How often the label predicted to lead does not."),
}


def write_report(
    path: PathLike, explanation: Explanation, evaluation: Evaluation | None = None
) -> None:
    """Write one self-contained page on a model. An evaluation replaces the explanation's scores."""
    check_order("write_report(path, explanation)", path)
    review = evaluation.review if evaluation else explanation.review
    pictures = {}
    if n_features := min(len(explanation.effects), 20):
        pictures["map"] = picture(
            partial(plots.feature_map, explanation), 9, 0.9 + 0.3 * n_features
        )
    if n_columns := min(len(explanation.importance), 15):
        pictures["importance"] = picture(
            partial(plots.importance, explanation), 9, 0.9 + 0.25 * n_columns
        )
    scatters = []
    if review:
        pictures["calibration"] = picture(partial(plots.calibration, review), 7, 4)
        if review.worst_rows:
            pictures["worst"] = picture(partial(plots.worst_rows, review), 9, 4.5)
        draw = partial(plots.predicted_vs_true, review)
        scatters = [(label, picture(partial(draw, label), 3, 3)) for label in review.labels]
    write_page(
        "model.html",
        path,
        explanation=explanation,
        summary=explanation.summary(10),
        review=review,
        verdict=review and _verdict(review),
        scores=review and _score_rows(review),
        pictures=pictures,
        scatters=scatters,
    )


def _verdict(review: Review) -> str:
    ours, constant = next(iter(review.scores.values())), review.scores["mean"]
    if "kl" not in ours:
        return ""
    saved = 1 - ours["kl"]["mean"] / constant["kl"]["mean"] if constant["kl"]["mean"] else 0
    if saved < 0.005:
        return "The model predicts the shares no better than giving every row the average shares."
    return (
        f"The model's error is {saved:.0%} lower than that of giving every row the average shares."
    )


def _score_rows(review: Review) -> list[dict[str, object]]:
    measures = next(iter(review.scores.values()))
    rows: list[dict[str, object]] = []
    for measure in [name for name in measures if name in _IN_WORDS] or measures:
        title, meaning = _IN_WORDS.get(measure, (measure, ""))
        style = ".1%" if measure in _IN_WORDS and measure != "kl" else ".4f"
        cells = [format(scores[measure]["mean"], style) for scores in review.scores.values()]
        better = "higher" if metrics.get(measure).larger_is_better else "lower"
        rows.append({"title": title, "meaning": meaning, "better": better, "cells": cells})
    return rows
