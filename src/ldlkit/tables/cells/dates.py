"""Dates in any common spelling. Whether day or month comes first is never guessed."""

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.cells.text import Distinct

_TIME = r"(?:[ t,]+\d{1,2}:\d\d.*)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|(?:19|20)\d\d-(?:0\d|1[0-2])){_TIME}"
_YEAR_LAST = rf"(?:\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d){_TIME}"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_NAMED = rf"(?:{_DAY}[ -]{_MONTH},?[ -]\d{{2,4}}|{_MONTH} (?:{_DAY},? )?\d{{4}}){_TIME}"


def _spelled_as_dates(values: Distinct) -> Array:
    return values.keys.str.fullmatch(f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}").to_numpy(bool)


def looks_like_dates(values: Distinct) -> bool:
    return values.mostly(_spelled_as_dates(values))


def day_comes_first(values: Distinct) -> bool | None:
    """What a number above 12 shows, if there is one."""
    year_last = values.keys[values.keys.str.fullmatch(_YEAR_LAST)]
    first, second = (year_last.str.extract(r"(\d+)\D(\d+)").astype(float).max() > 12).tolist()
    return first if first or second else None


def as_dates(column: pd.Series, day_first: bool | None = None) -> Array:
    """Times in UTC, or NaT where missing."""
    if column.dtype.kind == "M":
        return _in_utc(column)
    values = Distinct.of(column)
    values.refuse_any(values.present & ~_spelled_as_dates(values), "is not a date.")
    texts = values.keys.str.upper().where(values.present)
    year_last = values.keys.str.fullmatch(_YEAR_LAST).to_numpy(bool)
    if year_last.any():
        parts = texts[year_last].str.extract(r"(\d+)\D(\d+)\D(\d+)(.*)")
        first, second = parts[0].astype(int), parts[1].astype(int)
        day_first = day_comes_first(values) if day_first is None else day_first
        if day_first is None:
            unclear = (first != second).reindex(texts.index, fill_value=False).to_numpy()
            values.refuse_any(
                unclear,
                "may start with the day or the month. Say which: --day-first or --month-first.",
            )
        day, month = (parts[0], parts[1]) if day_first else (parts[1], parts[0])
        year = parts[2].astype(int)
        year = year.where(year > 99, year + np.where(year < 69, 2000, 1900))
        texts[year_last] = year.astype(str) + "-" + month + "-" + day + parts[3]
    dates = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
    if (other := dates.isna() & values.present).any():  # far slower, so only where needed
        slow = pd.to_datetime(texts[other], format="mixed", errors="coerce", utc=True)
        dates = dates.dt.as_unit("us").fillna(slow.dt.as_unit("us"))
    values.refuse_any(dates.isna().to_numpy() & values.present, "is not a valid date.")
    return _in_utc(dates)[values.codes]


def _in_utc(dates: pd.Series) -> Array:
    return (dates.dt.tz_convert(None) if dates.dt.tz else dates).to_numpy("datetime64[s]")
