"""Dates in any common spelling. Whether day or month comes first is never guessed."""

import numpy as np
import pandas as pd

from ldlkit._support.names import option
from ldlkit._support.types import Array
from ldlkit.tables.cells.samples import is_text, some_filled
from ldlkit.tables.cells.serials import SERIAL_TEXT, from_serials, is_serial
from ldlkit.tables.cells.text import AmbiguousError, Distinct, refuse_cell
from ldlkit.tables.cells.zones import with_offsets

_TIME = r"(?:[ t,]+\d{1,2}:\d\d.*)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-(?:0\d|1[0-2])){_TIME}"
_YEAR_LAST = rf"(?:\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d){_TIME}"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_NAMED = (
    rf"{_WEEKDAY}(?:{_DAY}[ -]{_MONTH},?[ -]\d{{2,4}}|{_MONTH} (?:{_DAY},? )?\d{{4}}"
    rf"|{_MONTH} {_DAY} \d\d:\d\d.* \d{{4}}){_TIME}"
)
_NO_DATE = "is not a date, nor a spreadsheet's serial number for one from 1927 to 2099."


def holds_dates(cells: pd.Series) -> bool:
    if not is_text(cells):
        return cells.dtype.kind == "M"
    values = Distinct.of(some_filled(cells))
    spelled = values.keys.str.fullmatch(f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}")
    return values.mostly(spelled.to_numpy(bool))


def day_comes_first(values: Distinct) -> bool | None:
    """What a number above 12 shows, if there is one."""
    return _order_shown(_fields(values.keys[values.keys.str.fullmatch(_YEAR_LAST)]))


def as_dates(column: pd.Series, day_first: bool | None = None) -> tuple[Array, bool | None]:
    """Times in UTC, or NaT where missing; and whether the day came first, if the year came last."""
    if column.dtype.kind == "M":
        return _in_utc(column), None
    if column.dtype.kind in "iuf":
        serials = column.to_numpy(np.float64, na_value=np.nan)
        if (wrong := ~is_serial(serials) & ~np.isnan(serials)).any():
            refuse_cell(column, int(wrong.argmax()), _NO_DATE)
        return from_serials(serials), None
    values = Distinct.of(column)
    texts, order = values.keys.str.upper().where(values.present), None
    if (other := values.present & ~values.keys.str.fullmatch(_YEAR_FIRST).to_numpy(bool)).any():
        texts[other], order = _respelled(values, other, day_first)
    texts = with_offsets(texts)
    dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True, cache=False)
    if (other := dates.isna() & values.present).any():  # far slower, so only where needed
        slow = pd.to_datetime(texts[other], format="mixed", errors="coerce", utc=True)
        dates = dates.dt.as_unit("us").fillna(slow.dt.as_unit("us"))
    values.refuse_any(dates.isna().to_numpy() & values.present, "is not a valid date.")
    return _in_utc(dates)[values.codes], order


def _respelled(
    values: Distinct, chosen: Array, day_first: bool | None
) -> tuple[pd.Series, bool | None]:
    """The chosen values with the year first, or with their month's name; and the order taken."""
    keys = values.keys.where(chosen, "")
    year_last, named, numeric = (
        keys.str.fullmatch(form).to_numpy(bool) for form in (_YEAR_LAST, _NAMED, SERIAL_TEXT)
    )
    serials = keys.where(numeric, "nan").str.replace(",", ".").astype(np.float64).to_numpy()
    values.refuse_any(chosen & ~(year_last | named | is_serial(serials)), _NO_DATE)
    texts = keys.str.upper()
    if numeric.any():
        texts[numeric] = from_serials(serials[numeric]).astype(str)
    if not year_last.any():
        return texts[chosen], None
    fields = _fields(texts[year_last])
    day_first = _order_shown(fields) if day_first is None else day_first
    if day_first is None:
        unclear = fields[0].astype(int) != fields[1].astype(int)
        values.refuse_any(
            unclear.reindex(texts.index, fill_value=False).to_numpy(),
            f"may start with the day or the month. Say which: {option('day_first', True)} or "
            f"{option('day_first', False, flag='--month-first')}.",
            AmbiguousError,
        )
    day, month = (fields[0], fields[1]) if day_first else (fields[1], fields[0])
    year = fields[2].astype(int)
    year = year.where(year > 99, year + np.where(year < 69, 2000, 1900))
    texts[year_last] = year.astype(str) + "-" + month + "-" + day + fields[3]
    return texts[chosen], day_first


def _fields(year_last: pd.Series) -> pd.DataFrame:
    return year_last.str.extract(r"(\d+)\D(\d+)\D(\d+)(.*)")


def _order_shown(fields: pd.DataFrame) -> bool | None:
    first, second = (fields[[0, 1]].astype(float).max() > 12).tolist()
    return first if first or second else None


def _in_utc(dates: pd.Series) -> Array:
    return pd.DatetimeIndex(pd.to_datetime(dates, utc=True)).tz_convert(None).to_numpy("M8[s]")
