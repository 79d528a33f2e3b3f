"""Further header rows below the names, such as questions or units, told from the first data."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum, IntEnum, auto
from itertools import pairwise, zip_longest
from typing import TypeAlias

from ldlkit._support.names import canonical, option
from ldlkit.tables.cells.missing import NO_NUMBER_KEYS

Rows: TypeAlias = Sequence[Sequence[str]]

_MOST = 4
_COLUMNS_JUDGED = 200
_VALUE = re.compile(r"[\s(<>≤≥+\u2212$€£¥-]*[.,]?\d")


class _Cell(Enum):
    """How a cell compares with those below it."""

    ALIKE = auto()
    SILENT = auto()
    WORD_OVER_NUMBERS = auto()
    NEW_LEVEL = auto()
    LONG_NEW_LEVEL = auto()


class _Row(IntEnum):
    DATA = auto()
    DOUBTFUL = auto()
    HEADER = auto()


def is_value(cell: str) -> bool:
    """Whether it starts as a number or a date does."""
    return bool(_VALUE.match(cell))


def count_subheaders(rows: Rows, first_number: int | None) -> int:
    """How many rows after the first, which has the names, belong to the header.

    Doubt is refused with the row's number, counted from `first_number`; with None it counts.
    """
    names, *below = [row[:_COLUMNS_JUDGED] for row in rows]
    least = int(len(below) > 1 and _fills_in(names, below[0]))
    for count in range(min(_MOST, len(below) - 1), least, -1):
        verdicts: list[_Row] = []
        for row in below[least:count]:
            verdicts.append(_judge(row, below[count:]))
            if verdicts[-1] is _Row.DATA:
                break
        if min(verdicts) is _Row.DOUBTFUL and first_number is not None:
            place = least + verdicts.index(_Row.DOUBTFUL)
            raise ValueError(
                f"Row {first_number + place} is unlike the rows below it, and may belong to the "
                f"header. If it does, pass {option('header_rows', count + 1)}; if it is data, "
                f"{option('header_rows', place + 1)}."
            )
        if min(verdicts) > _Row.DATA:
            return count
    return least


def _fills_in(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether the lower row is filled under captions that span columns, and blank elsewhere."""
    filled = [
        (bool(above.strip()), bool(below.strip()))
        for above, below in zip_longest(upper, lower, fillvalue="")
    ]
    after_both = {following for own, following in pairwise([*filled, None]) if own == (True, True)}
    return (True, False) in filled and after_both == {(False, True)}


def _judge(row: Sequence[str], body: Rows) -> _Row:
    cells: Counter[_Cell] = Counter()
    for place, cell in enumerate(row):
        kind = _compare(cell, [other[place] for other in body if place < len(other)])
        if kind is _Cell.ALIKE:
            return _Row.DATA
        cells[kind] += 1
    words, levels = cells[_Cell.WORD_OVER_NUMBERS], cells[_Cell.NEW_LEVEL]
    strong = words + cells[_Cell.LONG_NEW_LEVEL]
    if (strong and strong + levels >= 2) or levels >= 4:
        return _Row.HEADER
    return _Row.DOUBTFUL if words or levels == 3 else _Row.DATA


def _compare(cell: str, column: list[str]) -> _Cell:
    if (key := canonical(cell)) in NO_NUMBER_KEYS:
        return _Cell.SILENT
    keys = Counter(other for other in map(canonical, column) if other not in NO_NUMBER_KEYS)
    size = keys.total()
    if key in keys:
        return _Cell.ALIKE
    if size and sum(keys[other] for other in keys if is_value(other)) >= 0.9 * size:
        return _Cell.ALIKE if is_value(key) else _Cell.WORD_OVER_NUMBERS
    # The share of levels seen once estimates how often a row of data brings a new one.
    if size < 6 or list(keys.values()).count(1) > size / 20:
        return _Cell.SILENT
    return _Cell.LONG_NEW_LEVEL if len(key) > 1.5 * max(map(len, keys)) + 3 else _Cell.NEW_LEVEL
