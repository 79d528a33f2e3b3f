"""Rules for columns with few different values.

An honest column, such as the last winner, can foretell the winner almost always. But it errs in
close races, and one that was computed from the result does not.
"""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.cells.samples import name_words
from ldlkit.tables.leaks.outcome import Outcome, words_of

_FEWEST_ROWS = 20
_FEWEST_SPELT, _FEWEST_CLOSE = 8, 4
_MOST_BANDS = 10
_CLOSE_RACES = 10
_WINNER = re.compile(r"winner|winning \w+|majority(?: vote| label)?|top label|mode")
_EARLIER = re.compile(r"\b(?:prev|prior|last|former|incumbent|held|sitting|defend|before)")
_EXCEPTIONS = 0.02  # such as a winner whose votes are counted under "other"


@dataclass(frozen=True)
class Levels:
    codes: Array
    names: list[str]
    title: str

    @classmethod
    def of(cls, cells: pd.Series) -> Self | None:
        if cells.dtype.kind not in "fO":
            return None
        codes, values = pd.factorize(cells, use_na_sentinel=False)
        names = [str(value).removesuffix(".0") for value in values]
        return cls(codes, names, name_words(cells.name)) if len(names) > 1 else None


def names_a_place(column: Levels, outcome: Outcome) -> str | None:
    """The winner, the runner-up or the median, however it is spelt, also inside a longer text."""
    for levels in filter(None, [column, _first_label_named(column, outcome)]):
        for name, (holder, lead) in outcome.places.items():
            clear = (lead > 1e-9) & (levels.codes >= 0)
            codes, holder, lead = levels.codes[clear], holder[clear], lead[clear]
            if _follows(
                replace(levels, codes=codes), holder, lead, outcome.one_vote[clear], outcome
            ):
                return "a recoding of the answer" if outcome.are_answers else f"names {name}"
    return None


def recodes_the_top_label(column: Levels, outcome: Outcome) -> str | None:
    """Follows from a row's answer, or from its winner: a code, a group of labels, "A won"."""
    clear = outcome.leads[:, 0] > 1e-9
    codes, lead = column.codes[clear], outcome.leads[clear, 0]
    winner, second = outcome.ranking[clear, :2].T
    if (meant := _function(winner, codes, outcome)) is None:
        return None
    wrong = meant != codes
    if outcome.are_answers:
        return None if wrong.any() else "a recoding of the answer"
    level_of_label = np.full(len(outcome.labels), -1)
    level_of_label[winner] = meant
    lead = np.where(level_of_label[second] == meant, 1, lead)  # no race between two of one level
    close = _is_close(lead, codes, outcome.one_vote[clear])
    return "follows from the winner" if _calls_close_races(wrong, lead, close, meant) else None


def bands_a_quantity(column: Levels, outcome: Outcome) -> str | None:
    """Cuts a quantity at sharp thresholds, as do "safe" and "marginal", or whole stars."""
    sizes = np.bincount(column.codes)
    if len(sizes) > _MOST_BANDS or np.sort(sizes)[-2] < _FEWEST_ROWS:
        return None
    quantities = outcome.graded_quantities
    parts = [quantities.values[column.codes == level] for level in range(len(sizes))]
    lows, highs = (
        np.sort([end(part, axis=0) for part in parts], axis=0) for end in (np.min, np.max)
    )
    for place in np.flatnonzero((lows[1:] > highs[:-1]).all(axis=0)):
        bands = sorted((part[:, place] for part in parts), key=np.min)
        if any(_touch(*pair, np.median(outcome.one_vote)) for pair in pairwise(bands)):
            return f"bands of {quantities.each[place].name}"
    return None


def _follows(column: Levels, holder: Array, lead: Array, one_vote: Array, outcome: Outcome) -> bool:
    """A label's name is evidence in itself. In few rows, or as a number, it needs a little more."""
    may_be_spelt = not _EARLIER.search(column.title)  # a few dozen seats may all be held
    is_spelt = may_be_spelt and _spells(column, holder, outcome, numbers_too=True)
    if (meant := _function(column.codes, holder, outcome)) is None and not is_spelt:
        return False
    close = _is_close(lead, column.codes, one_vote)
    if is_spelt and (close.sum() >= _FEWEST_CLOSE or _WINNER.fullmatch(column.title)):
        return True
    return meant is not None and (
        (is_spelt and _spells(column, holder, outcome, numbers_too=False))
        or _calls_close_races(meant != holder, lead, close, meant)
    )


def _function(given: Array, result: Array, outcome: Outcome) -> Array | None:
    """Each row's commonest `result` for its `given`, if few rows have another, beyond chance."""
    if len(given) < _FEWEST_ROWS:
        return None
    width = result.max() + 1
    pairs = np.bincount(given * width + result, minlength=(given.max() + 1) * width)
    pairs = pairs.reshape(-1, width)
    n_free = int(pairs.any(axis=1).sum())  # the first row of each level is always right
    n_rows, n_right = len(given) - n_free, pairs.max(axis=1).sum() - n_free
    if n_rows - n_right > _EXCEPTIONS * n_rows:
        return None
    meant = pairs.argmax(axis=1)[given]
    chance = np.mean(pairs.sum(axis=0)[meant]) / len(given)
    return meant if outcome.is_beyond_chance(n_right, n_rows, chance) else None


def _is_close(lead: Array, codes: Array, one_vote: Array) -> Array:
    """Close by the measure of how much the lead varies within the row's own level."""
    spread = pd.Series(lead).groupby(codes).transform("std").to_numpy()
    return (spread > 1e-9) & (lead <= np.maximum(spread / 4, np.minimum(one_vote, 0.5) + 1e-9))


def _calls_close_races(wrong: Array, lead: Array, close: Array, meant: Array) -> bool:
    """Whether close races go both ways, and any exceptions are not mainly among the closest."""
    closest = np.argsort(lead, kind="stable")[: max(_CLOSE_RACES, 4 * wrong.sum())]
    are_many = close.sum() >= _CLOSE_RACES and len(np.unique(meant[close])) > 1
    return bool(are_many and 4 * wrong[closest].sum() <= wrong.sum())


def _spells(column: Levels, holder: Array, outcome: Outcome, *, numbers_too: bool) -> bool:
    """Right in every row, and mostly by the label's name or a longer or shorter form of it."""
    levels, rows, places, sizes = np.unique(column.codes, True, True, True)
    if len(holder) < _FEWEST_SPELT or np.ptp(holder) == 0 or (holder != holder[rows][places]).any():
        return False
    alike = [
        _is_alike(column.names[level], outcome.label_words[label])
        or (numbers_too and column.names[level] == outcome.labels[label])
        for level, label in zip(levels, holder[rows], strict=True)
    ]
    return bool(sizes[alike].sum() > 0.8 * len(holder))


def _is_alike(name: str, label_words: set[str]) -> bool:
    text = " ".join(words_of(name))
    return any(
        word in text.split() or _abbreviates(*sorted([word, text], key=len))
        for word in label_words
        if not word.isdecimal()  # any column may have the numbers 1 to 5
    )


def _abbreviates(short: str, long: str) -> bool:
    return short.isalpha() and bool(re.match(".*?".join(short[:6]), long[:60]))


def _first_label_named(column: Levels, outcome: Outcome) -> Levels | None:
    """For texts such as "Con gain from Lab"; -1 for a winner that is not among the labels."""
    label_of = {
        w: place for place, own in enumerate(outcome.label_words) for w in own if w.isalpha()
    }
    found = ((label_of[w] for w in words_of(name) if w in label_of) for name in column.names)
    codes = np.array([next(labels, -1) for labels in found])[column.codes]
    return Levels(codes, outcome.labels, column.title) if np.mean(codes >= 0) > 0.5 else None


def _touch(below: Array, above: Array, one_vote: float) -> bool:
    """Whether rows crowd up to the threshold from both sides, as if it cut through them."""
    sides = (below, above.min() - below), (above, above - below.max())
    return all(
        band.std() > 1e-9
        and 2 * np.sum(distance <= max(band.std() / 4, one_vote + 1e-9)) >= _CLOSE_RACES
        for band, distance in sides
    )
