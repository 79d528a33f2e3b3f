"""A name that is typed once for the rows below it, as in a merged cell that was saved as CSV."""

from ldlkit.tables.cells.numbers import holds_numbers
from ldlkit.tables.cells.samples import is_text
from ldlkit.tables.table import Table

_ROWS_SEEN = 5000


def fill_dittos(table: Table) -> None:
    """In a first column that starts filled and is mostly blank, and in which no name recurs."""
    cells = table.frame.iloc[:, 0]
    filled = (start := cells.iloc[:_ROWS_SEEN]).notna().to_numpy()
    if filled.sum() < 2 or not filled[0] or filled.mean() > 0.4 or not is_text(start):
        return
    stand_alone = (filled[1:] & filled[:-1]).sum() <= filled.sum() / 4
    if stand_alone and not holds_numbers(start) and cells.dropna().is_unique:
        table.frame = table.frame.copy(deep=False)
        table.frame.isetitem(0, cells.ffill())
        table.notes.append(f"Filled each blank in {cells.name!r} with the name above it.")
