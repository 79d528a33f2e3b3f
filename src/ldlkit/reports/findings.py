"""What a model found, in sentences for a reader who knows the data and no statistics."""

import math
from collections.abc import Iterator

from ldlkit._support.digits import amount_text, percent_text, points_text
from ldlkit.workflow.effects.record import Step
from ldlkit.workflow.explanations import Explanation
from ldlkit.workflow.review import Review, Scores

BASELINES = {
    "mean": "giving every row the average shares",
    "previous": "repeating each row's previous result",
    "last": "repeating the last known result",
}
NOISE_FLOOR = "noise floor"

_MOST_FINDINGS = 4
_MOST_LABELS_NAMED = 8


def title(explanation: Explanation, data: str) -> str:
    labels, question = explanation.labels, explanation.measured.question
    if question:
        subject = f"the answers to {question}"
    elif len(_joined(labels)) <= 60 and not all(map(str.isdigit, labels)):
        subject = f"the shares of {_joined(labels)}"
    else:
        subject = f"the shares of {len(labels)} labels"
    return f"{data}: what goes with {subject}?" if data else f"What goes with {subject}?"


def overview(explanation: Explanation, review: Review | None) -> str:
    """What a row is, and what is usual."""
    labels = explanation.labels
    what = "gives one of" if review and review.is_one_answer else "splits over"
    if not review or review.means is None:
        return f"Each row {what} {len(labels)} labels: {_some(labels, len(labels))}."
    noun = "answers" if review.is_one_answer else "labels"
    shares = list(zip(review.labels, review.means, strict=True))
    if len(labels) > _MOST_LABELS_NAMED:
        shares.sort(key=lambda pair: -pair[1])
    named = [f"“{label}” {percent_text(share)}" for label, share in shares]
    usual = f"In the rows that were scored, the average is {_some(named, len(labels))}."
    return f"Each row {what} {len(labels)} {noun}. {usual}"


def on_effects(explanation: Explanation) -> list[str]:
    """The largest effect of each leading column, passing over those that may be chance."""
    sentences: dict[str, str] = {}
    sizes = explanation.features["size"].to_numpy()
    for row, step in enumerate(explanation.measured.steps):
        if step.form == "offer" or len(sentences) == _MOST_FINDINGS or sizes[row] < sizes[0] / 5:
            break
        changes, margins = explanation.effects.iloc[row], explanation.margin.iloc[row]
        ends = changes.idxmax(), changes.idxmin()
        is_unchecked = margins.isna().all() and explanation.margin.notna().any(axis=None)
        is_chance = all(abs(changes[label]) <= margins[label] for label in ends)
        if not (step.column in sentences or is_chance or is_unchecked or explanation.unsure[row]):
            gain, loss = (points_text(changes[label], margins[label])[1:] for label in ends)
            moves = f"“{ends[0]}” gains {gain} points and “{ends[1]}” loses {loss}"
            sentences[step.column] = f"When {_change(step)}, {moves}."
    if not sentences and any(step.form != "offer" for step in explanation.measured.steps):
        return ["No column has an effect that stands out from chance."]
    return list(sentences.values())


def on_words(explanation: Explanation) -> Iterator[str]:
    """For each text column, the two labels that words raise most."""
    found = explanation.words
    raising = found[(found["effect"] > 0) & (found.get("kind", "") != "unsure")]
    for column, words in raising.groupby("column", sort=False):
        leading = words.groupby("label", sort=False).head(3).groupby("label", sort=False)
        moves = [
            f"“{label}” gains most from "
            + _joined([f"“{word}”" for word in leading.get_group(label)["word"]])
            for label in leading["effect"].sum().nlargest(2).index
        ]
        yield f"Of the words in {column}, {'; '.join(moves)}."


def on_importance(explanation: Explanation) -> list[str]:
    rises = explanation.importance
    leading = rises[(rises > 0) & (rises >= rises.max() / 4)].index[:3].tolist()
    return (
        [f"The model relies most on {_joined(leading)}."] if 0 < len(leading) < len(rises) else []
    )


def on_scores(review: Review, later: Scores | None, *, may_be_seen: bool) -> Iterator[str]:
    if "kl" not in next(iter(review.scores.values())):
        return
    rows = "rows that it may have been trained on" if may_be_seen else "rows that it had not seen"
    verdict = f"On {rows}, the model's error is {_against_baselines(review.scores)}."
    if review.is_one_answer:
        verdict += " Single answers are mostly chance, so even real effects lower it only a little."
    yield verdict
    if later:
        yield f"When it has to predict later dates, it is {_against_baselines(later)}."
    if NOISE_FLOOR in review.scores and (ours := _kl(review.scores)):
        noise = _kl(review.scores, NOISE_FLOOR) / ours
        part = "Nearly all" if noise > 0.95 else f"About {noise:.0%}"
        if noise >= 0.05:
            yield f"{part} of its error is the unavoidable noise of few votes."


def _against_baselines(scores: Scores) -> str:
    ours = _kl(scores)
    return _joined(
        [
            f"{_ratio(ours, _kl(scores, name))} that of {words}"
            for name, words in BASELINES.items()
            if name in scores
        ]
    )


def _kl(scores: Scores, name: str | None = None) -> float:
    return scores[name or next(iter(scores))]["kl"]["mean"]


def _ratio(ours: float, theirs: float) -> str:
    if ours > 0.9995 * theirs and (not theirs or ours < 1.005 * theirs):
        return "no lower than"
    if ours > theirs:
        return f"{amount_text(100 * (ours / theirs - 1))}% higher than"
    saved = 1 - ours / theirs
    return f"{percent_text(saved) if saved > 0.99 else amount_text(100 * saved) + '%'} lower than"


def _change(step: Step) -> str:
    if step.form == "level":
        level = step.feature.removeprefix(f"{step.column} = ")
        change = f"{step.column} is “{level}” {step.words}"
    elif step.feature.endswith((" is blank", " is a weekend")):
        change = step.feature
    elif step.words.startswith("+"):
        change = f"{step.subject} goes up by {step.words[1:]}"
    else:
        change = f"{step.subject} goes from {step.words}"
    along = [
        f"{name} follows"
        if math.isnan(by)
        else f"{name} {'up' if by > 0 else 'down'} by {amount_text(abs(by))}"
        for name, by in step.twins.items()
    ]
    return f"{change} (and {_some(along, len(along))})" if along else change


def _some(words: list[str], n_all: int) -> str:
    shown = words[:_MOST_LABELS_NAMED]
    return _joined(shown + [f"{n_all - len(shown)} more"] * (n_all > len(shown)))


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
