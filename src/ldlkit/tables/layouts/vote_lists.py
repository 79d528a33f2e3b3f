"""Cells that hold several votes, told apart from answers that merely hold a comma.

A list is a real one, text in brackets, or votes parted by a comma, a semicolon or a bar; whole
numbers and recurring words also by spaces.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from ldlkit._support.names import canonical
from ldlkit._support.types import Array
from ldlkit.tables.cells.samples import some_filled
from ldlkit.tables.cells.text import as_text, refuse_cell

_VOTES_SEEN = 10_000
_SEPARATORS = "|", ";", ",", " "
_BRACKETS = re.compile(r"\[(.*)\]|\{([^:]*)\}|c\((.*)\)", re.DOTALL)
_ELEMENT = re.compile(r""" "(?:[^"\\]|\\.)*" | '[^']*' | [^,;\s][^,;]* """, re.VERBOSE)


def list_separator(columns: Sequence[pd.Series], labels: Collection[str]) -> str | None:
    """What parts the votes in a cell, if cells hold lists. The listed `labels` settle any doubt."""
    cells = [cell for each in columns if each.dtype.kind == "O" for cell in some_filled(each)]
    if any(map(is_list_like, cells)):
        return ","
    texts = [text for cell in cells if (text := canonical(cell))]
    listed = set(map(canonical, labels))
    if listed.issuperset(texts):
        return None
    if 2 * sum(bool(_BRACKETS.fullmatch(text)) for text in texts) > len(texts):
        return ","
    for separator in _SEPARATORS:
        if not any(separator in text for text in texts):
            continue
        lists = [_parts(text, separator) for text in texts]
        parts = {part for votes in lists for part in votes}
        may_part = separator != " " or all(map(_is_whole, parts)) or _mostly_repeat(lists)
        if listed.issuperset(parts) or (may_part and _are_lists(lists, separator)):
            return separator
    return None


def single_votes(column: pd.Series, separator: str | None) -> tuple[pd.Series, Array]:
    """A cell for each vote, under its row's name; and the position of that row."""
    if separator is None:
        return column, np.arange(len(column))
    if column.dtype == object:
        if (nested := column.map(_is_record).to_numpy(bool)).any():
            refuse_cell(column, int(nested.argmax()), "is not a plain list of votes.")
        lists = column.map(lambda cell: _parts(cell, separator) if isinstance(cell, str) else cell)
    else:
        codes, texts = pd.factorize(as_text(column))
        lists = pd.Series([_parts(text, separator) for text in texts], dtype=object).take(codes)
    votes = lists.reset_index(drop=True).explode()
    positions = votes.index.to_numpy()
    _refuse_tallies(column, votes.iloc[:_VOTES_SEEN])
    return votes.set_axis(column.index[positions]).rename(column.name), positions


def _refuse_tallies(column: pd.Series, votes: pd.Series) -> None:
    """Lists of one length and one sum hold a number for each label. Votes never add up so."""
    rows = pd.to_numeric(votes, errors="coerce").astype(float).groupby(level=0)
    lists = rows.agg(["count", "sum", "first"]).iloc[:-1].query("count > 0")  # the last may be cut
    if len(lists) < 7 or lists["count"].nunique() > 1 or lists["first"].nunique() < 3:
        return
    if np.allclose(lists["sum"], lists["sum"].median(), rtol=0.025):
        problem = "has the length and the sum of the other lists, so it holds counts or shares"
        advice = "and not single votes. Give each label a column of its own."
        refuse_cell(column, int(lists.index[0]), f"{problem} {advice}")


def _is_record(cell: Any) -> bool:
    return isinstance(cell, Mapping) or (is_list_like(cell) and any(map(is_list_like, cell)))


def _parts(text: str, separator: str) -> list[str]:
    """Also of a list as JSON, Python, NumPy, R or PostgreSQL writes it."""
    if not (found := _BRACKETS.fullmatch(text.strip())):
        return [part.strip() for part in text.split(separator)]
    inner = found[found.lastindex or 0]
    if all(map(_is_whole, inner.split())):
        return inner.split()
    return [_unquoted(part.strip()) for part in _ELEMENT.findall(inner)]


def _unquoted(part: str) -> str:
    if part.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(part))
    return "" if part == "None" else part.strip("'\"")


def _are_lists(lists: list[list[str]], separator: str) -> bool:
    """A vote can stand anywhere in a list, while each part of "Yes, often" keeps its place."""
    places = defaultdict(set)
    for votes in lists:
        for place, part in enumerate(votes):
            places[part].add(place)
    later = [part for votes in lists for part in votes[1:] if part]
    if not later or any(re.fullmatch(r"0\d+", part) for part in later):  # as in 1,000 or 1,05
        return False
    moves = np.mean([len(places[part]) > 1 for part in later])
    if separator == "," and max(map(len, lists)) == 2 and all(map(_is_whole, later)):
        return bool(moves >= 0.9) and not {"0", "5"}.issuperset(later)  # or they are decimals
    return bool(moves > 0.5)


def _mostly_repeat(lists: list[list[str]]) -> bool:
    """Votes agree, and a few labels make many different lists. The words of answers do neither."""
    n_repeating = sum(len(set(votes)) < len(votes) for votes in lists)
    return 2 * n_repeating > len(lists) and len(set(map(tuple, lists))) > len(set().union(*lists))


def _is_whole(part: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.0*)?", part))
