"""A first look at a file that is read in parts."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ldlkit.tables.columns import kind_of
from ldlkit.tables.formats import ReadOptions, read_table
from ldlkit.tables.formats.parts import Part
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table

_PARTS_PROBED = 6
_ROWS_PROBED = 5000


def probe(
    parts: list[Part],
    options: ReadOptions,
    expected: Collection[str],
    text_columns: Collection[str] = (),
) -> Table:
    """Rows of parts from start to end, with the spelling that they agree on."""
    frames, shown = [], []
    for place in np.unique(np.linspace(0, len(parts) - 1, _PARTS_PROBED).astype(int)):
        table = read_table(parts[place], options, expected, text_columns)
        frames.append(table.frame.iloc[:: len(table.frame) // _ROWS_PROBED + 1].copy())
        shown.append(table.spelling)
    rows = pd.concat(frames)
    shown += [kind_of(cells).spelling_shown(cells) for _, cells in rows.items()]
    named = Spelling(options.decimal, options.day_first)
    return Table(table.name, rows, named.completed_by(Spelling.agreed(shown)), folder=table.folder)
