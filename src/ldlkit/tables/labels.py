"""Label distributions from columns of shares, or from a column of answers."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ldlkit._support.names import listing
from ldlkit._support.types import Array
from ldlkit.incomplete import as_incomplete
from ldlkit.tables.cells.missing import MISSING_KEYS
from ldlkit.tables.cells.numbers import is_percent
from ldlkit.tables.cells.text import Distinct, as_text, refuse_cell, without_point
from ldlkit.tables.table import Table, rows_note
from ldlkit.training.inputs import MAX_LABELS

_SCALES = [
    "strongly disagree, disagree, somewhat disagree, slightly disagree, neutral, undecided, "
    "neither agree nor disagree, slightly agree, somewhat agree, agree, strongly agree",
    "terrible, very bad, very poor, bad, poor, fair, ok, okay, neutral, average, good, very good, "
    "great, excellent",
    "very dissatisfied, dissatisfied, unsatisfied, neutral, satisfied, very satisfied",
    "very negative, negative, neutral, positive, very positive",
    "very unlikely, unlikely, neutral, likely, very likely",
    "never, rarely, seldom, sometimes, often, usually, always",
    "none, very low, low, mild, medium, moderate, high, severe, very high",
]


class NoVotesError(ValueError):
    pass


def share_columns(
    table: Table, names: Sequence[str], *, blank_as_zero: bool, allow_gaps: bool = False
) -> pd.DataFrame:
    """The label columns as numbers. Rows without any votes are dropped from the table.

    If blanks are left as gaps, all rows come back as shares.
    """
    shares = pd.DataFrame(
        {name: table.read_as(table[name], "number") for name in names}, copy=False
    )
    blank = shares.isna().to_numpy()
    with table.naming_errors():
        for name in shares.columns[(shares < 0).any()]:
            row = int((shares[name] < 0).argmax())
            refuse_cell(table[name], row, "is negative, which no share or count can be.")
        positive = (shares > 0).to_numpy()
        partly_blank = blank.any(axis=1) & ~blank.all(axis=1) & (not blank_as_zero)
        if partly_blank.any() and not allow_gaps:
            row = partly_blank.argmax()
            raise ValueError(
                f"Row {shares.index[row]} is blank under {listing(shares.columns[blank[row]])} but "
                "not under the other labels. If a blank means no votes, pass --blank-as-zero. "
                "If it means an unknown share, fit or evaluate the model incom-ldl or win-ldl "
                "(in Python, pass allow_gaps=True)."
            )
        percent = np.array([is_percent(table[name]) for name in names])
        if percent.any() and (plain := ~percent & positive.any(axis=0)).any():
            raise ValueError(
                f"Some labels are in per cent, but {listing(shares.columns[plain])} not."
            )

    kept = positive.any(axis=1) | partly_blank
    table.notes += rows_note(shares.index[~kept], "with no votes")
    totals, ends = shares.sum(), [kept.argmax(), len(kept) - 1 - kept[::-1].argmax()]
    for end in ends if kept.sum() > 5 else ():  # totals that do not say so
        if np.allclose(2 * shares.iloc[end], totals, rtol=1e-9):
            table.notes += rows_note(shares.index[[end]], "of totals")
            kept[end] = False
    keep_rows(table, kept)
    shares = shares if kept.all() else shares[kept]
    if (partly_blank & kept).any():
        with table.naming_errors():
            return pd.DataFrame(as_incomplete(shares, shares.index), shares.index, shares.columns)
    return shares.fillna(0) if blank.any() else shares


def answers(table: Table, name: str, order: Sequence[str] = ()) -> tuple[Array, list[str]]:
    """Each row's label as a number, and the labels in their order. Blank rows are dropped."""
    column = table[name]
    if len(order) == 1 and (span := re.fullmatch(r"(-?\d+)\.\.(-?\d+)", order[0])):
        order = [str(step) for step in range(int(span[1]), int(span[2]) + 1)[: MAX_LABELS + 1]]
    listed = Distinct.of(pd.Series(order, dtype=str), missing=[""]).keys
    values = Distinct.of(column, missing=sorted(set(MISSING_KEYS) - set(listed)))
    if not order and values.keys.eq("+").any():  # then "-" is its opposite, and not a blank
        values = Distinct.of(column, missing=sorted(set(MISSING_KEYS) - {"-"}))
    codes, keys, labels = values.categories()
    ranked = _natural_order(column, keys, labels)
    with table.naming_errors():
        if order:
            wanted = without_point(listed).tolist()
            places = np.array([wanted.index(key) if key in wanted else -1 for key in keys])
            if (unlisted := (codes >= 0) & (places[codes] < 0)).any():
                refuse_cell(
                    column, int(unlisted.argmax()), f"is not among the labels {listing(order)}."
                )
            labels = list(order)
        else:
            places, labels = np.argsort(ranked), [labels[index] for index in ranked]
        _check_count(name, len(labels), int((codes >= 0).sum()))
    unusual = [spelling for spelling in values.spellings[~values.present] if spelling]
    what = f"with no {name!r}" + f", counting {listing(unusual)} as blank" * bool(unusual)
    table.notes += rows_note(column.index[codes < 0], what)
    keep_rows(table, codes >= 0)
    return places[codes[codes >= 0]], labels


def keep_rows(table: Table, kept: Array) -> None:
    if not kept.any():
        raise NoVotesError(f"{table.name}: No row has any votes.")
    if not kept.all():
        table.frame = table.frame[kept]


def _natural_order(column: pd.Series, keys: list[str], labels: list[str]) -> list[int]:
    """The order of an ordered Categorical, of a common rating scale, or of leading numbers."""
    places = range(len(keys))
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        given = without_point(as_text(column.dtype.categories.to_series()).str.strip(), "").tolist()
        return sorted(places, key=lambda index: given.index(labels[index]))
    words = [key.replace("_", " ") for key in keys]
    scale = max((scale.split(", ") for scale in _SCALES), key=lambda s: len(set(s) & set(words)))
    if len(set(scale) & set(words)) > len(words) / 2:
        return sorted(places, key=lambda i: scale.index(words[i]) if words[i] in scale else 99)
    leading = (
        pd.Series(keys, dtype=str)
        .str.extract(r"^([+-]?\d+(?:[.,]\d+)?)")[0]
        .str.replace(",", ".")
        .astype(float)
    )
    return np.argsort(leading.to_numpy(), kind="stable").tolist()


def _check_count(name: str, n_labels: int, n_rows: int) -> None:
    if n_labels > MAX_LABELS or n_labels > max(n_rows / 2, 10):
        raise ValueError(
            f"Column {name!r} has {n_labels:,} different values, too many to be labels "
            f"(at most half the rows, and {MAX_LABELS:,}). For shares, name every label's column."
        )
    if n_labels < 2:
        raise ValueError(f"Column {name!r} needs at least two different labels.")
