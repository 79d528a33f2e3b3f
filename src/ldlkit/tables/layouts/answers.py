"""From cells that each hold one vote to labels."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ldlkit._support.names import canonical, listing, option
from ldlkit._support.types import Array
from ldlkit.tables.cells.missing import MISSING_KEYS
from ldlkit.tables.cells.text import Distinct, as_text, refuse_cell, without_point
from ldlkit.tables.layouts.scales import codes_apart, is_no_answer, is_scale, natural_order
from ldlkit.training.inputs import MAX_LABELS

_LONGEST_SCALE = 15


@dataclass(frozen=True)
class Answers:
    codes: Array
    """Each cell's label as a number, column after column; -1 if it is blank."""
    labels: list[str]
    is_ordered: bool
    blanks: list[str]
    """What was counted as blank, although it is not empty."""


def read_answers(
    columns: Sequence[pd.Series], listed: Sequence[str], missing: Collection[str]
) -> Answers:
    """With the labels as `listed`, or else in the order that the columns show."""
    listed = _with_span_spelt_out(listed)
    wanted = Distinct.of(pd.Series(listed, dtype=str), missing=[""]).keys
    blanks = {*MISSING_KEYS, *map(canonical, missing)} - set(wanted)
    is_plain = len(columns) == 1 and columns[0].dtype != object
    cells = columns[0] if is_plain else pd.concat(map(as_text, columns))
    values = Distinct.of(cells, missing=sorted(blanks))
    if not listed and values.keys.eq("+").any():  # then "-" is its opposite, and not a blank
        values = Distinct.of(cells, missing=sorted(blanks - {"-"}))
    codes, keys, spellings = values.categories()
    if listed:
        labels, known = list(listed), without_point(wanted).tolist()
        if len(set(known)) < len(known):
            raise ValueError(f"A label is named twice among {listing(listed)}.")
        places = pd.Index(known).get_indexer(keys)
    else:
        _check_number(columns[0].name, len(keys))
        labels = _in_order(spellings, columns[0].dtype)
        places = pd.Index(labels).get_indexer(spellings)
    placed = np.append(places, -1)[codes]
    if (unlisted := (codes >= 0) & (placed < 0)).any():
        _refuse(columns, int(unlisted.argmax()), f"is not among the labels {listing(listed)}.")
    _check_number(columns[0].name, len(labels))
    is_ordered = getattr(columns[0].dtype, "ordered", False) or is_scale(labels)
    unusual = [spelling for spelling in values.spellings[~values.present] if spelling]
    return Answers(placed, labels, bool(is_ordered), unusual)


def check_labels(answers: Answers, column: str, *, are_given: bool) -> None:
    """Labels that were only found in the cells must not look like measurements."""
    n_labels = len(answers.labels)
    if n_labels < 2:
        raise ValueError(f"Column {column!r} needs at least two different labels.")
    if not are_given:
        _check_number(column, n_labels, max(np.sum(answers.codes >= 0) / 2, 10))
        if sum(bool(re.fullmatch(r"-?\d*[.,]\d+", label)) for label in answers.labels) > 50:
            _check_number(column, n_labels, 50)


def advice_on_order(answers: Answers, columns: Sequence[str]) -> list[str]:
    """For labels that nobody listed."""
    labels = answers.labels
    if len(labels) > _LONGEST_SCALE and all(re.fullmatch(r"\d\d?|100", each) for each in labels):
        return [
            f"Each of the {len(labels)} numbers in {listing(columns)} is a label of its own. If "
            "they are percentages, write them with %, or put % in the column's name."
        ] * (len(columns) == 1)
    if answers.is_ordered or not 3 <= len(labels) <= _LONGEST_SCALE:
        return []
    apart = codes_apart(labels) or list(filter(is_no_answer, labels))
    if apart and is_scale([label for label in labels if label not in apart]):
        return [
            f"{listing(apart)} lies apart from the scale of the other answers, and is a label of "
            f"its own. If it means no answer, pass {option('missing', ','.join(apart))}."
        ]
    return [
        f"The answers are taken as unordered. If they form a scale, pass {_how_to_order(columns)}."
    ]


def check_order(answers: Answers, columns: Sequence[str]) -> None:
    """For labels that nobody listed but that are said to form a scale. The alphabet is none."""
    are_numbers = all(re.fullmatch(r"-?[\d.]+", label) for label in answers.labels)
    if not (answers.is_ordered or are_numbers or len(answers.labels) == 2):
        raise ValueError(
            f"The answers {listing(answers.labels)} show no order. Pass {_how_to_order(columns)}."
        )


def _how_to_order(columns: Sequence[str]) -> str:
    return (
        f"{option('ordered', True)} and {option('vote', ','.join(columns))}, "
        f"and list them in their order with {option('labels')}"
    )


def _with_span_spelt_out(listed: Sequence[str]) -> Sequence[str]:
    if len(listed) == 1 and (span := re.fullmatch(r"(-?\d+)\.\.(-?\d+)", listed[0])):
        return [str(step) for step in range(int(span[1]), int(span[2]) + 1)[: MAX_LABELS + 1]]
    return listed


def _in_order(labels: list[str], dtype: object) -> list[str]:
    """A Categorical keeps its order, unless that is merely the alphabet's."""
    if isinstance(dtype, pd.CategoricalDtype) and (
        dtype.ordered or not dtype.categories.is_monotonic_increasing
    ):
        given = without_point(as_text(dtype.categories.to_series()).str.strip(), "").tolist()
        kept = sorted(labels, key=lambda label: [*given, label].index(label))
        if dtype.ordered or is_scale(kept) or not is_scale(natural_order(labels)):
            return kept
    return natural_order(labels)


def _refuse(columns: Sequence[pd.Series], position: int, problem: str) -> None:
    for column in columns:
        if position < len(column):
            refuse_cell(column, position, problem)
        position -= len(column)


def _check_number(name: object, n_labels: int, most: float = MAX_LABELS) -> None:
    if n_labels > most:
        raise ValueError(
            f"Column {name!r} has {n_labels:,} different values, too many to be labels (at most "
            f"half the votes, and {MAX_LABELS:,}). For counts, name every label's column. A single "
            "column of shares must hold fractions, or percentages with their %."
        )
