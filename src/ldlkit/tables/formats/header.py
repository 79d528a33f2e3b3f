"""Finding the header below any titles."""

from collections import Counter
from collections.abc import Collection, Sequence

from ldlkit._support.names import canonical
from ldlkit.tables.cells.text import as_typed
from ldlkit.tables.limits import MAX_COLUMNS, check_size

ROWS_SEARCHED = 100
_LEEWAY = 3


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> tuple[int, int]:
    """The first row that holds most of the expected names, and how many it holds.

    Without any of them, it is the first row that is about as full as those below it.
    """
    wanted = {canonical(name) for name in expected}
    matches = []
    for row in rows[:ROWS_SEARCHED]:
        matches.append(len(wanted.intersection(map(canonical, row))) if wanted else 0)
        if wanted and matches[-1] == len(wanted):
            if len(matches) <= _LEEWAY:
                return len(matches) - 1, len(wanted)
            break
    filled = [sum(map(bool, map(str.strip, row))) for row in rows[:ROWS_SEARCHED]]
    if not any(filled):
        raise ValueError("It is empty.")
    usual = Counter(filter(None, reversed(filled))).most_common(1)[0][0]
    least = usual if usual < 4 else usual - 1
    first_full = next(index for index, n_cells in enumerate(filled) if n_cells >= least)
    # Names that are numbers, as on a rating scale, also turn up among the data.
    best = max(matches[: first_full + _LEEWAY]) or max(matches)
    return (matches.index(best) if best else first_full), best


def column_names(header: Sequence[object]) -> list[str]:
    check_size(len(header), MAX_COLUMNS, "columns")
    return [as_typed(cell).strip() or f"unnamed {place}" for place, cell in enumerate(header, 1)]
