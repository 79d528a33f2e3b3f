"""Reading a new table's columns as those of the training table were read."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from ldlkit.tables.cells.dates import as_dates
from ldlkit.tables.cells.kinds import kind_of
from ldlkit.tables.cells.serials import days_since_1970, may_have_been_serials, to_serials
from ldlkit.tables.cells.text import AmbiguousError, refuse_cell
from ldlkit.tables.encoders import DateEncoder, Encoder, NumberEncoder
from ldlkit.tables.spelling import Spelling
from ldlkit.tables.table import Table, Tables

_TWENTY_YEARS = 7305


def read_as_trained(
    tables: Tables, encoders: Sequence[Encoder], trained: Spelling
) -> dict[str, pd.Series]:
    """Each encoder's column. What the table shows of its spelling wins over what training did."""
    columns, unclear = {}, []
    for encoder in encoders:
        table = tables.holding(encoder.column)
        try:
            columns[encoder.column] = _read(table, encoder, table.spelling)
        except AmbiguousError:
            unclear.append(encoder)
    # Only now, as any other column may hold a clue.
    assumed = [_assumed(tables.holding(each.column), each, trained) for each in unclear]
    for encoder, spelling in zip(unclear, assumed, strict=True):
        table = tables.holding(encoder.column)
        columns[encoder.column] = _read(table, encoder, spelling.completed_by(table.presumed))
    return {encoder.column: columns[encoder.column] for encoder in encoders}


def _read(table: Table, encoder: Encoder, spelling: Spelling) -> pd.Series:
    cells = table[encoder.column]
    if _learned_from_serials(encoder) and kind_of(cells) == "date":
        dates = table.read_as(cells, "date", spelling)
        table.notes.append(f"Read the dates in {cells.name!r} as serial numbers, as in training.")
        return pd.Series(to_serials(dates.to_numpy()), cells.index, name=cells.name)
    if isinstance(encoder, DateEncoder) and kind_of(cells) == "number":
        with suppress(ValueError):  # some may be written out
            cells = table.read_as(cells, "number")
    if isinstance(encoder, DateEncoder) and cells.dtype.kind == "f":
        with table.naming_errors():
            _check_origin(cells, encoder)
    return table.read_as(cells, encoder.kind, spelling)


def _learned_from_serials(encoder: Encoder) -> bool:
    return type(encoder) is NumberEncoder and may_have_been_serials(
        encoder.column, encoder.low, encoder.high
    )


def _check_origin(cells: pd.Series, encoder: DateEncoder) -> None:
    """Days that were counted from 1960 or 1970 look like serial numbers of decades earlier."""
    days = days_since_1970(as_dates(cells)[0])
    if (far := (days < encoder.low - _TWENTY_YEARS) | (days > encoder.high + _TWENTY_YEARS)).any():
        refuse_cell(
            cells,
            int(far.argmax()),
            "is not a date, and as a spreadsheet's serial number it is decades from those in "
            "training. Write the dates out, as in 2024-01-31.",
        )


def _assumed(table: Table, encoder: Encoder, trained: Spelling) -> Spelling:
    """The spelling of a column that could be read either way, with a note if it is training's."""
    shown = Spelling.agreed(table.shown)
    if kind_of(table[encoder.column]) == "date":
        if trained.day_first is None:  # its columns may even have differed
            return Spelling()
        if any(each.day_first is not None for each in table.shown):
            return shown
        first, other = ("day", "month") if trained.day_first else ("month", "day")
        how, option = f"the {first} first", f"--{other}-first"
    else:
        if shown.decimal or not _suits_training_range(table, encoder, trained.decimal):
            return shown
        if trained.decimal == table.presumed.decimal:
            return trained
        how, option = f"{trained.decimal!r} as the decimal mark", "--decimal"
    table.notes.append(
        f"Read {encoder.column!r} with {how}, as in training; {option} changes that."
    )
    return trained


def _suits_training_range(table: Table, encoder: Encoder, decimal: str | None) -> bool:
    """Whether this mark gives numbers of the training's size as often as the other mark does."""
    if decimal is None or not isinstance(encoder, NumberEncoder):
        return False
    low = encoder.low / 10 if encoder.low > 0 else encoder.low * 10
    high = encoder.high * 10 if encoder.high > 0 else encoder.high / 10

    def n_fitting(mark: str) -> int:
        numbers = table.read_as(table[encoder.column], "number", Spelling(mark))
        return int(numbers.between(low, high).sum())

    return n_fitting(decimal) >= n_fitting("," if decimal == "." else ".")
