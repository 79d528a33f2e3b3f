"""Finding the header below any titles."""

from collections import Counter
from collections.abc import Collection, Sequence

from ldlkit._support.names import canonical
from ldlkit.tables.cells.text import as_typed
from ldlkit.tables.limits import MAX_COLUMNS, check_size

ROWS_SEARCHED = 100


def find_header(rows: Sequence[Sequence[object]], expected: Collection[str]) -> tuple[int, int]:
    """The first row that holds most of the expected names, and how many it holds.

    Without any of them, it is the first row that is about as full as those below it.
    """
    wanted = {canonical(name) for name in expected}
    filled = [[cell for cell in row if as_typed(cell).strip()] for row in rows[:ROWS_SEARCHED]]
    if not any(filled):
        raise ValueError("It is empty.")
    matches = []
    for row in filled:
        matches.append(len(wanted.intersection(canonical(as_typed(cell)) for cell in row)))
        if wanted and matches[-1] == len(wanted):
            break
    usual = Counter(len(row) for row in reversed(filled) if row).most_common(1)[0][0]
    least = usual if usual < 4 else usual - 1
    first_full = next(index for index, row in enumerate(filled) if len(row) >= least)
    # Names that are numbers, as on a rating scale, also turn up among the data.
    best = max(matches[: first_full + 3]) or max(matches)
    return (matches.index(best) if best else first_full), best


def column_names(header: Sequence[object]) -> list[str]:
    check_size(len(header), MAX_COLUMNS, "columns")
    return [as_typed(cell).strip() or f"unnamed {place}" for place, cell in enumerate(header, 1)]
