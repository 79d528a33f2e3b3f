"""Further header rows below the names, such as questions or units, told from the first data.

A row is header if none of its cells fits its column and at least two stand out: a word above
numbers or dates, or a long text above a few recurring answers.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import TypeAlias

from ldlkit._support.names import canonical, option
from ldlkit.tables.cells.missing import NO_NUMBER_KEYS

Rows: TypeAlias = Sequence[Sequence[str]]

_MOST = 4
_COLUMNS_JUDGED = 200
_VALUE = re.compile(r"[\s(<>≤≥+\u2212$€£¥-]*[.,]?\d")
_WORD = re.compile(r"[^\W\d]{3}")
_WORD_OR_UNIT = re.compile(r"[\w%$€£¥]")


class _Cell(Enum):
    """How a cell compares with those below it."""

    ALIKE = auto()
    SILENT = auto()
    WORD_OVER_NUMBERS = auto()
    NEW_LEVEL = auto()
    LONG_NEW_LEVEL = auto()


class _Row(Enum):
    DATA = auto()
    DOUBTFUL = auto()
    HEADER = auto()


def is_value(cell: str) -> bool:
    """Whether it starts as a number or a date does."""
    return bool(_VALUE.match(cell))


def count_subheaders(rows: Rows, first_number: int | None, missing: Collection[str] = ()) -> int:
    """How many rows after the first, which has the names, belong to the header.

    Doubt is refused with the row's number, counted from `first_number`; with None it counts.
    """
    names = rows[0][:_COLUMNS_JUDGED]
    blanks = {*NO_NUMBER_KEYS, *map(canonical, missing)}
    below = [
        ["" if key in blanks else key for key in map(canonical, row[:_COLUMNS_JUDGED])]
        for row in rows[1:]
    ]
    least = int(len(below) > 1 and _fills_in(names, below[0], below[1:]))
    for count in range(min(_MOST, len(below) - 1), least, -1):
        verdicts = [_judge(row, below[count:]) for row in below[least:count]]
        if _Row.DATA in verdicts:
            continue
        if verdicts[-1] is _Row.DOUBTFUL and first_number is not None:
            raise ValueError(
                f"Row {first_number + count - 1} is unlike the rows below it, and may belong to "
                f"the header. If it does, pass {option('header_rows', count + 1)}; if it is data, "
                f"{option('header_rows', count)}."
            )
        return count
    return least


def _fills_in(upper: Sequence[str], lower: Sequence[str], body: Rows) -> bool:
    """Whether the lower row has the names that the upper lacks, and blanks under those it has."""
    named = {place for place, cell in enumerate(upper) if cell.strip()}
    filled = {place for place, cell in enumerate(lower) if cell}
    if not filled - named or not named - filled:
        return False
    if not filled & named:  # as pandas writes the name of an index
        return len(named) > 1 and not any(map(is_value, lower))
    captions = {place for place in filled & named if place + 1 in filled - named}
    others = [lower[place] for place in filled & named - captions]
    never_blank = any(all(_column(body, place)) for place in named - filled)
    return bool(captions) and (not others or (never_blank and not any(map(is_value, others))))


def _judge(row: Sequence[str], body: Rows) -> _Row:
    if _numbers_the_columns(row, body):
        return _Row.HEADER
    cells: dict[_Cell, list[str]] = defaultdict(list)
    for place, cell in enumerate(row):
        if cell:
            cells[_compare(cell, _column(body, place))].append(cell)
        if _Cell.ALIKE in cells:
            return _Row.DATA
    words, n_levels = cells[_Cell.WORD_OVER_NUMBERS], len(cells[_Cell.NEW_LEVEL])
    # One word throughout may be a unit, but beside a name it may be "withheld".
    n_strong = len(set(words) if cells[_Cell.SILENT] else words) + len(cells[_Cell.LONG_NEW_LEVEL])
    if (n_strong and n_strong + n_levels >= 2) or n_levels >= 4:
        return _Row.HEADER
    return _Row.DOUBTFUL if words or n_levels == 3 else _Row.DATA


def _numbers_the_columns(row: Sequence[str], body: Rows) -> bool:
    """Whether it reads 1, 2, 3 and so on, also above a column of words."""
    counts_up = [cell.strip("()[].") for cell in row] == [str(i + 1) for i in range(len(row))]
    columns = (list(filter(None, _column(body, place))) for place in range(len(row)))
    return (
        len(row) > 2
        and counts_up
        and any(column and not any(map(is_value, column)) for column in columns)
    )


def _column(body: Rows, place: int) -> list[str]:
    return [row[place] for row in body if place < len(row)]


def _compare(cell: str, column: list[str]) -> _Cell:
    others = Counter(filter(None, column))
    size = others.total()
    if cell in others:
        return _Cell.ALIKE
    if size and sum(others[other] for other in others if is_value(other)) >= 0.9 * size:
        has_new_word = _WORD.search(cell) and not any(map(_WORD.search, others))
        if is_value(cell) and not has_new_word:
            return _Cell.ALIKE
        return _Cell.WORD_OVER_NUMBERS if _WORD_OR_UNIT.search(cell) else _Cell.SILENT
    # The share of levels seen once estimates how often a row of data brings a new one.
    if size < 6 or list(others.values()).count(1) > size / 20:
        return _Cell.SILENT
    return _Cell.LONG_NEW_LEVEL if len(cell) > 1.5 * max(map(len, others)) + 3 else _Cell.NEW_LEVEL
