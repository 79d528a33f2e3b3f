"""A table's time, and the column that tells its series apart.

The series are those of the column that identifies the rows together with the time, the group first;
failing that, the group. The 2,000 longest are told apart. A date that nobody named is the time if
it is the only one that has no blank or wild cell and is no date of birth.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ldlkit._support.names import option
from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.tables.cells.codes import is_identifier
from ldlkit.tables.cells.numbers import holds_numbers
from ldlkit.tables.cells.samples import name_words
from ldlkit.tables.cells.text import Distinct, as_text, as_typed
from ldlkit.tables.columns import kind_of
from ldlkit.tables.columns.category import CategoryColumn
from ldlkit.tables.columns.date import DateColumn, days_of, extent_of_days, years_of
from ldlkit.tables.columns.number import NumberColumn
from ldlkit.tables.columns.time import CalendarColumn
from ldlkit.tables.table import Table

NAMED_TIMES = "time", "calendar", "period"
"""The kinds that `kind_of_time` gives."""

_OF_BIRTH = {"birth", "birthdate", "birthday", "born", "dob"}


def kind_of_time(table: Table, name: str) -> str:
    cells = table[name]
    if DateColumn.recognises(cells):
        return "time"
    if CalendarColumn.suits(cells):
        return "calendar"
    if not holds_numbers(cells):
        raise ValueError(
            f"{table.name}: {option('time')} needs dates, quarters, or numbers such as a year or "
            f"a wave, but {name!r} holds {as_typed(cells.iloc[0])!r}."
        )
    return "period"


def only_date(X: pd.DataFrame) -> str | None:
    """The one feature that can say when each row happened, if there is just one."""
    dates = [name for name, dtype in X.dtypes.items() if dtype.kind == "M"]
    plausible = [str(name) for name in dates if _can_be_time(X[name])]
    return plausible[0] if len(plausible) == 1 else None


def _can_be_time(dates: pd.Series) -> bool:
    if dates.isna().any() or _OF_BIRTH.intersection(name_words(dates.name).split()):
        return False
    days = days_of(dates)
    return dates.nunique() > 2 and not extent_of_days(days).is_wild(days).any()


def times_of(cells: pd.Series) -> Array:
    """As the column's first feature. A blank date, in a later table, counts as the earliest."""
    times = years_of(days_of(cells)) if cells.dtype.kind == "M" else cells.to_numpy(float)
    return np.where(np.isnan(times), np.nan_to_num(np.fmin.reduce(times)), times)


def series_among(
    columns: Mapping[str, pd.Series], times: pd.Series, preferred: Sequence[str] = ()
) -> str | None:
    """The column whose values recur and that, with the time, identifies the rows."""
    moments = pd.factorize(times)[0]
    n_pairs = np.square(np.bincount(moments + 1)).sum() - len(moments)
    ranks = {}
    for name, cells in columns.items() if n_pairs else ():
        n_series = _n_series(cells, moments)
        # Rows of one time must have had several chances to agree, and in an amount many.
        if n_series and (rank := _rank(cells)) and n_pairs >= 4**rank * n_series:
            ranks[name] = name not in preferred, rank, n_series, name
    return min(ranks, key=ranks.__getitem__, default=None)


def _n_series(cells: pd.Series, moments: Array) -> int:
    """0 if two rows of one time agree in it, or if its values hardly recur."""
    if cells.dtype.kind == "f" and (cells.iloc[:100] % 1 > 0).any():
        return 0
    codes, keys, _ = Distinct.of(as_text(cells) if cells.dtype == object else cells).categories()
    if codes.min() < 0 or 2 * len(keys) > len(codes):
        return 0
    return len(keys) * pd.Index(moments * len(keys) + codes).is_unique


def _rank(cells: pd.Series) -> int:
    """Names come before whole numbers, which may also be amounts; 0 for anything else."""
    kind = kind_of(cells)
    if kind is NumberColumn:
        return 1 if is_identifier(cells) else 2
    return int(kind is CategoryColumn)


def in_order_of_time(data: Dataset, name: str | None) -> Dataset:
    """Test rows that all come later make a forecast. With a named time, they must."""
    if data.is_test is None or data.times is None:
        return data
    last = int(np.where(data.is_test, -np.inf, data.times).argmax())
    first = int(np.where(data.is_test, data.times, np.inf).argmin())
    if data.times[first] <= data.times[last]:
        if not data.is_forward:
            return data
        test, training = (
            f"row {data.row_names[row]} has {as_typed(data.X[name].iloc[row])}"
            for row in (first, last)
        )
        raise ValueError(
            f"With {option('time')}, the test rows must come after the training rows, but in "
            f"{name!r} test {test} and training {training}."
        )
    note = f"The test rows all come later in {name!r}, so all other splits go forward in time too."
    return data if data.is_forward else replace(data, is_forward=True, notes=[*data.notes, note])
