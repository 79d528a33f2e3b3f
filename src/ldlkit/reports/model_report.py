from functools import partial
from typing import Any

from ldlkit import metrics, plots
from ldlkit._support.digits import percent_text, score_text
from ldlkit._support.files import PathLike
from ldlkit._support.names import counted
from ldlkit.experiments import Evaluation
from ldlkit.plots.explanation import MOST_LABELS, leading_rows
from ldlkit.reports import findings
from ldlkit.reports.gallery import galleries
from ldlkit.reports.page import check_order, picture, write_page
from ldlkit.workflow.effects.record import Step
from ldlkit.workflow.effects.stability import FoldCopies
from ldlkit.workflow.explanations import Explanation
from ldlkit.workflow.review import Review, Scores

_MEASURES = {
    "kl": ("Error (KL divergence)", "Overall error of the predicted shares; 0 is perfect."),
    "chebyshev": ("Largest miss", "How far off the worst label's share is, on average."),
    "intersection": ("Overlap", "The part of the votes that is put on the right label."),
    "wasserstein": ("Distance on the scale", "How many steps a vote is misplaced, on average."),
    "zero_one_loss": ("Wrong winner", "How often the label predicted to lead does not."),
    "micro_f1": ("Labels found (F1)", "Balances relevant labels missed against others named."),
    "hamming_loss": ("Wrong yes or no", "How often a label is misjudged as relevant or not."),
    "subset_accuracy": ("Whole set right", "How often all of a row's labels are judged right."),
}
_MEASURES_OF_ANSWERS = {
    "kl": ("Error (log loss)", "How surprised the model is by the answers given."),
    "zero_one_loss": ("Wrong guess", "How often the likeliest answer is not the one given."),
}
_IN_PER_CENT = {"chebyshev", "intersection", "zero_one_loss", "hamming_loss", "subset_accuracy"}
_RIVALS = {
    "mean": "Constant predictor",
    "majority": "Commonest winner",
    "previous": "Previous result",
    "last": "Last known result",
    findings.NOISE_FLOOR: "Perfect model",
}
_MOST_CURVES = 6


def write_report(
    path: PathLike, explanation: Explanation, evaluation: Evaluation | None = None
) -> None:
    """Write one self-contained page on a model.

    An evaluation replaces the explanation's scores. If it kept its folds' models, they give the
    effects their error bars.
    """
    check_order("write_report(path, explanation)", path)
    if evaluation and evaluation.models:
        copies = FoldCopies(evaluation.models, evaluation.data, evaluation.held_out)
        explanation = explanation.with_folds(copies)
    held_out = evaluation.review if evaluation else explanation.kept_review
    evaluation = evaluation or explanation.evaluation
    review = evaluation.review if evaluation else held_out
    images = [name for name, kind in explanation.kinds.items() if kind == "image"]
    source = evaluation.data.name if evaluation else explanation.measured.source
    sentences = [
        *findings.on_effects(explanation),
        *findings.on_words(explanation),
        *findings.on_importance(explanation),
    ]
    verdicts, tables = _of_scores(review, held_out, evaluation) if review else ([], {})
    write_page(
        "model.html",
        path,
        explanation=explanation,
        review=review,
        title=findings.title(explanation, source),
        overview=findings.overview(explanation, review),
        findings=sentences + verdicts + (evaluation.notes if evaluation else []),
        scores=tables,
        rows=_rows_used(evaluation) if evaluation else [],
        galleries={name: galleries(evaluation, name) for name in images} if evaluation else {},
        pictures=_of_effects(explanation) | (_of_review(review) if review else {}),
        starred=_with_twins(explanation),
        score_text=score_text,
    )


def _of_scores(
    review: Review, held_out: Review | None, evaluation: Evaluation | None
) -> tuple[list[str], dict[str, Any]]:
    """Sentences, and tables by heading. Held-out rows lead: `explain` may get the training data."""
    leading, later = held_out or review, evaluation.later if evaluation else None
    checks: dict[str, Review | Evaluation] = {"": leading}
    if review.scores != leading.scores:
        checks["On the data given"] = review
    if later:
        checks["On later dates"] = later
    verdicts = findings.on_scores(
        leading, later.scores if later else None, may_be_seen=not held_out
    )
    return list(verdicts), {
        heading: _score_table(each.scores, each.basis, review.is_one_answer)
        for heading, each in checks.items()
    }


def _of_effects(explanation: Explanation) -> dict[str, Any]:
    pictures: dict[str, Any] = {}
    if n_features := len(explanation.effects):
        n_labels = len(explanation.labels)
        each = 0.15 + 0.09 * min(n_labels, MOST_LABELS)
        height = 1 + each * len(leading_rows(explanation, 10))
        pictures["effects"] = picture(partial(plots.effects, explanation), 9, height)
        if n_labels > MOST_LABELS or n_features > 10:
            height = 1.3 + 0.3 * len(leading_rows(explanation, 20))
            pictures["map"] = picture(partial(plots.feature_map, explanation), 9, height)
    draw = partial(plots.effect_curve, explanation)
    names = [curve.name for curve in explanation.measured.curves if curve.values != ["no", "yes"]]
    pictures["curves"] = {
        name: picture(partial(draw, name), 4.5, 3.2) for name in names[:_MOST_CURVES]
    }
    if explanation.importance.any() and len(explanation.importance) > 1:
        height = 0.9 + 0.25 * min(len(explanation.importance), 15)
        pictures["importance"] = picture(partial(plots.importance, explanation), 9, height)
    return pictures


def _with_twins(explanation: Explanation) -> list[Step]:
    """One for each column that the plots mark with a star."""
    steps = [explanation.measured.steps[row] for row in leading_rows(explanation, 20)]
    return list({step.column: step for step in steps if step.twins}.values())


def _of_review(review: Review) -> dict[str, Any]:
    pictures: dict[str, Any] = {"calibration": picture(partial(plots.calibration, review), 7, 4)}
    if not review.is_one_answer:  # a single answer is always far from its probability
        draw = partial(plots.predicted_vs_true, review)
        pictures["scatters"] = {
            label: picture(partial(draw, label), 3, 3) for label in review.labels
        }
        if review.worst_rows:
            pictures["worst"] = picture(partial(plots.worst_rows, review), 9, 4.5)
    return pictures


def _score_table(scores: Scores, basis: str, is_one_answer: bool) -> dict[str, Any]:
    in_words = _MEASURES_OF_ANSWERS if is_one_answer else _MEASURES
    ours, rows = next(iter(scores.values())), []
    for measure in [name for name in in_words if name in ours] or ours:
        title, meaning = in_words.get(measure, (measure, ""))
        text: Any = percent_text if measure in _IN_PER_CENT else score_text
        cells = [text(each[measure]["mean"]) if measure in each else "" for each in scores.values()]
        better = "higher" if metrics.get(measure).larger_is_better else "lower"
        rows.append({"title": title, "meaning": meaning, "better": better, "cells": cells})
    rivals = [_RIVALS.get(name, name) for name in list(scores)[1:]]
    return {"header": ["This model", *rivals], "rows": rows, "basis": basis}


def _rows_used(evaluation: Evaluation) -> list[str]:
    data = evaluation.data
    n_test = 0 if data.is_test is None else int(data.is_test.sum())
    parts = f": {len(data) - n_test:,} to learn from, and {n_test:,} to test on" * bool(n_test)
    lines = [f"Used {counted(len(data), 'row')} of {data.name}{parts}."]
    if n_weightless := int((data.target.weights == 0).sum()):
        lines.append(f"Of them, {n_weightless:,} had a weight of zero and do not count.")
    return lines + data.notes
