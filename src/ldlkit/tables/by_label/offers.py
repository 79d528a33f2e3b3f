"""Which labels are on offer in each row, and what contradicts that."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ldlkit._support.names import counted, option
from ldlkit._support.types import Array, Data
from ldlkit.datasets import Dataset
from ldlkit.tables.cells.text import as_typed
from ldlkit.tables.table import Table
from ldlkit.training.roles import RoleColumns


def on_offer(X: pd.DataFrame, labels: Sequence[str], roles: RoleColumns) -> Array:
    """An n x m mask, from features that are read."""
    mask = np.ones((len(X), len(labels)), bool)
    for place, label in enumerate(labels):
        if label in roles.available:
            mask[:, place] = X[roles.available[label]] > 0
    return mask


def offers_of(X: Data, data: Dataset) -> Array:
    """For rows X of the same table as `data`, a mask that broadcasts to their shares."""
    return on_offer(X, data.label_names, data.roles) if data.roles.available else np.array(True)


def check_offers(
    X: pd.DataFrame,
    labels: Sequence[str],
    roles: RoleColumns,
    table: Table,
    item: str | None,
    D: pd.DataFrame | None = None,
) -> None:
    """X and any D have the rows of the `table`."""
    if roles.previous and (unknown := ~X[list(roles.previous.values())].any(axis=1)).any():
        rows, first = counted(int(unknown.sum()), "row"), table.frame.index[unknown.argmax()]
        table.notes.append(f"The previous result is blank or zero in {rows} (row {first} first).")
    if not (roles.available or roles.per_label):
        return

    def refuse(row: int, problem: str) -> None:
        of_item = f" ({item} {as_typed(table[item].iloc[row])!r})" if item and item in table else ""
        raise ValueError(f"{table.name}: Row {table.frame.index[row]}{of_item} {problem}")

    mask = on_offer(X, labels, roles)
    for row in np.flatnonzero(~mask.any(axis=1))[:1]:
        refuse(row, "has no label on offer.")
    for row, place in [] if D is None else np.argwhere((D.to_numpy() > 0) & ~mask)[:1]:
        label = labels[place]
        refuse(
            row, f"has votes for {label!r}, which {roles.available[label]!r} says is not on offer."
        )
    for family in roles.per_label.values():
        for label, name in family.items():
            for row in np.flatnonzero(X[name].isna().to_numpy() & mask[:, labels.index(label)])[:1]:
                ways = f"{option('available')} or {option('absent', 'unavailable')}"
                advice = "" if roles.available else f" If it is not, fit with {ways}."
                refuse(row, f"has no {name!r}, though {label!r} is on offer.{advice}")
