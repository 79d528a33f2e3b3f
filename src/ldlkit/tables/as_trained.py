"""Reading a new table's columns as those of the training table were read."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from warnings import warn

import pandas as pd

from ldlkit.tables.cells.text import AmbiguousError
from ldlkit.tables.columns import Column, Remark
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Tables

_warns = ContextVar("warns", default=True)


class UnlikeTrainingWarning(UserWarning):
    """New rows differ so much from the training rows that their predictions may be wrong.

    A table model's own `predict` gives it where `predict_table` would refuse the rows or add a
    note, but not for a few blanks or unseen levels. Held-out folds are never refused.
    """


def read_as_trained(
    tables: Tables, columns: Sequence[Column], trained: Spelling
) -> dict[str, pd.Series]:
    """Each column's cells. What the table shows of its spelling wins over what training did.

    An option wins over both, but a column's own unambiguous numbers outrank `decimal`. The training
    file's mark is not used if the other gives more numbers of the size seen in training.
    """
    read, unclear = {}, []
    for column in columns:
        table = tables.holding(column.name)
        try:
            with table.naming_errors():
                read[column.name] = column.read_new(table[column.name], table, table.spelling)
        except AmbiguousError:
            unclear.append((column, table))
    # Only now, as any other column may hold a clue.
    assumed = [each.assumed_spelling(table[each.name], table, trained) for each, table in unclear]
    for (column, table), spelling in zip(unclear, assumed, strict=True):
        spelling = spelling.completed_by(table.presumed)
        read[column.name] = column.read_new(table[column.name], table, spelling)
    return {column.name: read[column.name] for column in columns}


def remarks_on(cells: Mapping[str, pd.Series], columns: Sequence[Column]) -> list[Remark]:
    return [remark for column in columns for remark in column.remarks(cells[column.name])]


def warn_if_unlike_training(cells: Mapping[str, pd.Series], columns: Sequence[Column]) -> None:
    for remark in remarks_on(cells, columns) if _warns.get() else ():
        if remark.gravity != "routine":
            warn(remark.text, UnlikeTrainingWarning, stacklevel=2)


@contextmanager
def known_rows() -> Iterator[None]:
    """No warnings in this thread: the rows are of the training table, or were checked already."""
    token = _warns.set(False)
    try:
        yield
    finally:
        _warns.reset(token)
