"""The order that labels' names show. Names that show none are never put on a scale.

A scale is made of numbers, numbered words or ranges in one unit; of English strengths of one
quality and its opposite; or of English words for quality, frequency, level, amount or certainty.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from ldlkit._support.names import canonical

# From low to high. Words with a slash between them stand for the same step.
_WORD_SCALES = [
    "terrible/awful, very bad/very poor, bad/poor, below average, fair, "
    "ok/okay/neutral/average/satisfactory, above average, good, very good, great, excellent, "
    "outstanding",
    "never, almost never/hardly ever/very rarely, rarely/seldom, once in a while/occasionally, "
    "sometimes/some of the time, about half the time/about half of the time, often/frequently, "
    "very often/very frequently, usually/most of the time, almost always/nearly always, "
    "always/all of the time/all the time",
    "never, yearly/annually, quarterly, monthly, fortnightly, weekly, daily, hourly",
    "none, very low, low, mild, medium/moderate, high, severe, very high/very severe, "
    "critical/extreme",
    "none/none at all/not at all, very little, a little/slightly/not much, some/somewhat, "
    "a moderate amount/moderately/a fair amount, quite a bit/quite a lot, very, a lot/very much, "
    "a great deal/extremely",
    "definitely not/definitely no, probably not/probably no, might or might not/possibly/maybe, "
    "probably/probably yes, definitely/definitely yes",
]
_OPPOSITES = (
    "negative/positive bad/good poor/good oppose/support oppose/favor oppose/favour against/for "
    "difficult/easy hard/easy worse/better less/more lower/higher low/high false/true sad/happy "
    "weak/strong slow/fast small/large cold/hot left/right liberal/conservative decrease/increase"
)
_NEGATION = re.compile(r"(?:dis|un|in|im|ir|non[- ]?|not )(.+)")
_STRENGTHS = {
    "not at all": -3,
    **dict.fromkeys(["not very", "not too", "not so", "not that"], -0.5),
    **dict.fromkeys(["slightly", "a little", "a bit", "mildly", "tend to"], 0.3),
    **dict.fromkeys(["somewhat", "partly", "rather"], 0.5),
    **dict.fromkeys(["moderately", "fairly"], 0.7),
    **dict.fromkeys(["quite", "mostly"], 0.9),
    **dict.fromkeys(["very", "strongly", "highly", "much", "a lot"], 2),
    **dict.fromkeys(["extremely", "completely", "totally", "entirely"], 3),
}
_STRENGTH = "|".join(_STRENGTHS)
_GRADED = re.compile(rf"(?:({_STRENGTH}) )?(.+?)(?: ({_STRENGTH}))?")
_MIDDLE = re.compile(
    r"neutral|undecided|neither\b.*|mixed|moderate|(about )?the same|no change|cent(er|re)"
)
_NO_ANSWER = re.compile(
    r"(i )?(don.?t|do not) know.*|dk|not sure|unsure|no (opinion|answer|response)|not applicable"
    r"|(prefer not|rather not|can.?t|cannot) (to )?(say|answer|tell).*|refused|skipped.*|other"
)
_NUMBER = re.compile(r"(?:(?<![\w%])[+-])?\d+(?:,\d{3}(?!\d))*(?:[.,]\d+)?")
_BELOW = r"\b(?:under|below|less than|fewer than|younger than|up to|or less|or fewer)\b|[<≤]"
_RANGE_WORDS = rf"{_BELOW}|\b(?:over|above|more|older|plus|than|to|or|and)\b|[\W_]|s\b|\bk\b"
_MERE_NUMBERING = re.compile(
    r".?|(label|class|topic|option|choice|answer|cat|category|cluster|group|type|party|candidate"
    r"|brand|product|item|col|column|share|vote|count|prob|target|unnamed)+"
)
_CODE_FOR_NO_ANSWER = re.compile(r"-\d+|9*[6-9]|7+|8+")


def natural_order(labels: Sequence[str]) -> list[str]:
    """Along their scale, with any "don't know" last; or else by leading number and alphabet."""
    answers = [label for label in labels if not is_no_answer(label)]
    if steps := _steps(answers):
        ranked = [label for _, label in sorted(zip(steps, answers, strict=True))]
        return ranked + [label for label in labels if is_no_answer(label)]
    return sorted(labels, key=lambda label: (_leading_number(label), canonical(label)))


def is_scale(labels: Sequence[str]) -> bool:
    """Whether three or more labels, as they stand, go up or down a scale.

    >>> is_scale(["stars_1", "stars_2", "stars_3"]), is_scale(["Agree", "Neutral", "Disagree"])
    (True, True)
    >>> is_scale(["topic 1", "topic 2", "topic 3"]), is_scale(["low", "high", "medium"])
    (False, False)
    """
    steps = _steps(labels) if len(labels) > 2 and not codes_apart(labels) else None
    return steps is not None and steps in (sorted(steps), sorted(steps, reverse=True))


def is_no_answer(label: str) -> bool:
    return bool(_NO_ANSWER.fullmatch(canonical(label).replace("_", " ")))


def codes_apart(labels: Sequence[str]) -> list[str]:
    """Codes such as -1 or 99 beside a run of whole numbers that does not reach them."""
    if not all(re.fullmatch(r"-?\d{1,9}", label) for label in labels):
        return []
    runs: list[list[str]] = []
    for label in sorted(labels, key=int):
        if not runs or int(label) > int(runs[-1][-1]) + 1:
            runs.append([])
        runs[-1].append(label)
    scale = max(runs, key=lambda run: (len(run), -abs(int(run[0]))), default=[])
    apart = [label for run in runs if run is not scale for label in run]
    are_codes = len(scale) > 1 and all(map(_CODE_FOR_NO_ANSWER.fullmatch, apart))
    return apart if are_codes else []


def _steps(labels: Sequence[str]) -> list[float] | None:
    """Each label's place on a scale, if one scale has a different place for each."""
    names = [canonical(label).replace("_", " ") for label in labels]
    for words in names, _without_common_words(names):
        for read in _by_number, _by_word, _by_strength:
            if (steps := read(words)) and len(set(steps)) == len(labels):
                return steps
    return None


def _without_common_words(names: list[str]) -> list[str]:
    """As in "q1 agree" and "q1 disagree". Words around numbers stay, to tell what is counted."""
    common = set.intersection(*(set(name.split()) for name in names)) if names else set()
    rest = [" ".join(word for word in name.split() if word not in common) for name in names]
    return names if any(map(_NUMBER.search, rest)) else rest


def _by_number(names: list[str]) -> list[float] | None:
    """Amounts of one unit, or ranges of them; or codes in a row before any words ("1 - poor")."""
    numbers = [_NUMBER.search(name) for name in names]
    if not all(numbers):
        return None
    steps = [
        _value(found[0]) - 1e-6 * bool(re.search(_BELOW, found.string))
        for found in filter(None, numbers)
    ]
    units = {re.sub(_RANGE_WORDS, "", _NUMBER.sub(" ", name)) for name in names}
    if len(units) == 1:
        (unit,) = units
        leads = all(map(_NUMBER.match, names))
        return None if unit and not leads and _MERE_NUMBERING.fullmatch(unit) else steps
    in_a_row = all(high - low == 1 for low, high in pairwise(sorted(steps)))
    marked = all(re.fullmatch(r"[+-]?\d+( ?[-=:.)] ?[^\d\s].*)?", name) for name in names)
    return steps if marked or (in_a_row and all(map(_NUMBER.match, names))) else None


def _by_word(names: list[str]) -> list[float] | None:
    for scale in _WORD_SCALES:
        steps = enumerate(scale.split(", "))
        places = {word: place for place, step in steps for word in step.split("/")}
        if all(name in places for name in names):
            return [places[name] for name in names]
    return None


def _by_strength(names: list[str]) -> list[float] | None:
    """One quality, or it and its opposite, in several strengths: "very unhappy", "not too sure"."""
    graded = {name: _GRADED.fullmatch(name) for name in names if not _MIDDLE.fullmatch(name)}
    qualities = {found[2] for found in graded.values() if found}
    if not all(graded.values()) or len(qualities) > 3:
        return None
    negative = {low for low in qualities for high in qualities if _is_opposite(low, high)}
    if len(qualities - negative) != 1:
        return None
    steps = {
        name: _STRENGTHS.get(found[1] or found[3], 1) * (-1 if found[2] in negative else 1)
        for name, found in graded.items()
        if found
    }
    return [steps.get(name, 0) for name in names]


def _is_opposite(low: str, high: str) -> bool:
    negated = _NEGATION.fullmatch(low)
    return bool(negated and negated[1] == high) or f"{low}/{high}" in _OPPOSITES.split()


def _value(number: str) -> float:
    return float(re.sub(r",(?=\d{3}(?!\d))", "", number).replace(",", "."))


def _leading_number(label: str) -> float:
    found = _NUMBER.match(label)
    return _value(found[0]) if found else float("inf")
