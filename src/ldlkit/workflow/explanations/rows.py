"""Why one row got its prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.arrays import row_blocks
from ldlkit._support.names import canonical
from ldlkit._support.types import Data
from ldlkit.tables.cells.text import as_typed
from ldlkit.workflow.explanations.view import ModelView


@dataclass(frozen=True)
class RowExplanation:
    """``average + contributions.sum() + remainder`` is `prediction`."""

    prediction: pd.Series
    average: pd.Series
    """The prediction for a row with every feature at its training mean."""
    contributions: pd.DataFrame
    """For each column, what each share would lose if that column alone were average."""
    remainder: pd.Series
    """What columns do only together; for LDLSF, only what the floor does."""
    values: dict[str, str]
    """The row's own cells."""


def explain_row(model: Any, X: Data, row: int = 0) -> RowExplanation:
    """Split the prediction for the row at that position of X over the user's columns."""
    view = ModelView.of(model)
    cells = _row_of(X, row)
    prepared, mean = view.prepare(cells), view.estimator.spread_.mean
    parts = list(view.columns.values())
    without = np.empty((len(parts), len(view.labels)))
    for block in row_blocks(len(parts), len(mean)):
        averaged = np.tile(prepared, (len(parts[block]), 1))
        for index, part in enumerate(parts[block]):
            averaged[index, part] = mean[part]
        without[block] = view.unfloored(averaged)

    changes = pd.DataFrame(view.unfloored(prepared) - without, list(view.columns), view.labels)
    sizes = changes.abs().max(axis=1).sort_values(ascending=False, kind="stable")
    changes = changes.loc[sizes.index[sizes > 1e-12]]
    prediction = pd.Series(view.shares(prepared)[0], view.labels)
    average = pd.Series(view.unfloored(mean[None])[0], view.labels)
    if isinstance(cells, pd.DataFrame):
        typed = {canonical(name): cell for name, cell in cells.astype(object).iloc[0].items()}
    else:
        typed = dict(zip(map(canonical, view.columns), prepared[0], strict=True))
    values = {column: _shown(typed.get(canonical(column))) for column in changes.index}
    return RowExplanation(
        prediction, average, changes, prediction - average - changes.sum(), values
    )


def _row_of(X: Data, row: int) -> Data:
    if isinstance(X, pd.DataFrame):
        return X.iloc[[row]]
    return (X.tocsr() if hasattr(X, "tocsr") else np.asarray(X))[[row]]


def _shown(cell: object) -> str:
    return f"{cell:,.6g}" if isinstance(cell, float) and not np.isnan(cell) else as_typed(cell)
