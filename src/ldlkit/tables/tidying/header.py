"""Finding the header below any titles, and naming the columns after it."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest
from operator import itemgetter

import pandas as pd

from ldlkit._support.names import canonical
from ldlkit.tables.limits import MAX_COLUMNS, check_size
from ldlkit.tables.table import Table
from ldlkit.tables.tidying.subheaders import Rows, count_subheaders, is_value

ROWS_SEARCHED = 100
_LEEWAY = 3


@dataclass(frozen=True)
class Header:
    """The rows above the data: titles, and from `start` on the header itself."""

    rows: Rows
    start: int
    names: list[str]

    @property
    def end(self) -> int:
        return len(self.rows)

    def note_further_rows(self, table: Table, numbers: Sequence[object] | None = None) -> None:
        further = (numbers or range(1, self.end + 1))[self.start + 1 :]
        table.note_skipped(pd.Index(further), "of the header after its first")


def find_header(
    rows: Rows,
    expected: Collection[str],
    header_rows: int | None = None,
    missing: Collection[str] = (),
    end: int | None = None,
) -> Header:
    """The header among a file's first rows. `end` is where it is already known to end."""
    anchor = locate_names(rows[:end] if end and expected else rows, expected)[0]
    start = anchor = min(anchor, end - 1) if end else anchor
    for upper in range(anchor - 1, _top_of(rows, anchor, _LEEWAY) - 1, -1):
        if _completes(rows[upper : anchor + 1], rows[start : anchor + 1]):
            start = upper
    if header_rows and not end:
        start = _top_of(rows, anchor, header_rows - 1)
        if anchor + 1 == header_rows and not count_subheaders(rows[anchor:], None, missing):
            start = 0  # the titles were counted too
        end = start + header_rows
    end = end or anchor + 1 + count_subheaders(rows[anchor:], anchor + 2, missing)
    return Header(rows[:end], start, column_names(rows[start:end], expected))


def locate_names(rows: Rows, expected: Collection[str]) -> tuple[int, int]:
    """The first row that holds most of the expected names, and how many it holds.

    Without any of them, it is the first row that is about as full as those below it.
    """
    wanted = {canonical(name) for name in expected}
    matches = []
    for row in rows:
        check_size(len(row), MAX_COLUMNS, "columns")
        matches.append(len(wanted.intersection(map(canonical, row))) if wanted else 0)
        if wanted and matches[-1] == len(wanted):
            if len(matches) <= _LEEWAY:
                return len(matches) - 1, len(wanted)
            break
    filled = [len(_filled(row)) for row in rows]
    if not any(filled):
        raise ValueError("It is empty.")
    usual = Counter(filter(None, reversed(filled))).most_common(1)[0][0]
    least = usual if usual < 4 else usual - 1
    full = next(index for index, n_cells in enumerate(filled) if n_cells >= least)
    # Names that are numbers, as on a rating scale, also turn up among the data.
    if best := max(matches[: full + _LEEWAY]) or max(matches):
        return matches.index(best), best
    above = rows[_top_of(rows, full, _LEEWAY) : full]
    is_split = len(above) > 1 and len(set().union(*map(_filled, above))) >= least
    return (full - 1 if is_split and any(map(is_value, rows[full])) else full), 0


def column_names(rows: Rows, expected: Collection[str] = ()) -> list[str]:
    """A name for each column, from one header row or several.

    An expected name wins. Otherwise it is the top cell, unless that is a caption over several
    columns. A name that several columns would share is preceded by its caption.
    """
    stacks = list(zip_longest(*([cell.strip() for cell in row] for row in rows), fillvalue=""))
    check_size(len(stacks), MAX_COLUMNS, "columns")
    names = [stack[0] for stack in stacks] if len(rows) == 1 else _from_stacks(stacks, expected)
    return [name or f"unnamed {place}" for place, name in enumerate(names, 1)]


def _from_stacks(stacks: list[tuple[str, ...]], expected: Collection[str]) -> list[str]:
    wanted = {canonical(name) for name in expected}
    tops = [stack[0] for stack in stacks]
    captions = pd.Series([top or None for top in tops], dtype="string").ffill().fillna("").tolist()
    below = [
        name
        for _, group in groupby(zip(captions, stacks, strict=True), itemgetter(0))
        for name in _under_caption([stack[1:] for _, stack in group])
    ]
    widths = Counter(caption for caption, name in zip(captions, below, strict=True) if name)
    spanned = [
        lower if widths[caption] > 1 or not top else ""
        for top, caption, lower in zip(tops, captions, below, strict=True)
    ]
    counts = Counter(canonical(lower or top) for top, lower in zip(tops, spanned, strict=True))
    names = []
    for stack, caption, lower in zip(stacks, captions, spanned, strict=True):
        in_full = f"{caption} {lower}".strip()
        if lower and counts[canonical(lower)] > 1:
            choices = [in_full]
        else:
            choices = [lower, *stack[1:], in_full] if lower else list(stack)
        asked = (name for name in choices if name and canonical(name) in wanted)
        names.append(next(asked, next(filter(None, choices), "")))
    return names


def _under_caption(stacks: list[tuple[str, ...]]) -> list[str]:
    """The cells of the highest row that tells most of these columns apart."""
    level = max(zip(*stacks, strict=True), key=lambda cells: len(set(filter(None, cells))))
    return [
        cell or next(filter(None, stack), "") for cell, stack in zip(level, stacks, strict=True)
    ]


def _filled(row: Sequence[str]) -> set[int]:
    return {place for place, cell in enumerate(row) if cell.strip()}


def _top_of(rows: Rows, anchor: int, most: int) -> int:
    """The highest of so many rows above that could be header. A title has one cell, at the left."""
    top = anchor
    while top > max(anchor - most, 0) and _filled(rows[top - 1]) - {0}:
        top -= 1
    return top


def _completes(taller: Rows, header: Rows) -> bool:
    """Whether a further row on top names columns that are blank, or tells twins apart."""
    places = _filled(taller[0])
    if len(places) < 2:
        return False
    names = column_names(header)
    blank = set(range(len(names))).difference(*map(_filled, header))
    return bool(places & blank) or len(set(column_names(taller)[: len(names)])) > len(set(names))
