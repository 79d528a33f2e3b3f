"""Finding the row that a user names."""

import numpy as np
import pandas as pd

from ldlkit.tables.cells.text import as_text


def position_of(row: str, kept: pd.DataFrame) -> int:
    """Where a row stands, given its value in the first kept column, or else its number."""
    names = as_text(kept.iloc[:, 0] if kept.shape[1] else kept.index.to_series()).str.strip()
    if not (matches := np.flatnonzero(names == row.strip())).size:
        raise ValueError(
            f"There is no row {row}. They run from {names.iloc[0]} to {names.iloc[-1]}."
        )
    return int(matches[0])
