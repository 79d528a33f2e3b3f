"""Dates as a spreadsheet stores them: days since 30 December 1899.

They are read for the years 1927 to 2099. In training, a column must also have a date's name. At
prediction, where training had dates, they are refused if over 20 years outside those. A column that
was learned as numbers may still come as written dates.
"""

import re
from typing import Literal

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.cells.samples import name_words

SERIAL_TEXT = r"\d{5}(?:[.,]\d+)?"

_SERIAL_OF_1970 = 25569
_FIRST, _END = 10_000, 73_051  # 1927 to 2099: neither years nor yyyymm fall between
_RECENT = 36_526, 51_136  # 2000 to 2039
_DATE_NAME = re.compile(
    r"(?<!\b(?:to|at|by|of) )(?<!\bper )"
    r"\b(?:date|datetime|timestamp|birthdate|birthday|dob|datum|fecha)\d*\b"
    r"|^(?:day|week|month|when|born|created|updated|modified)$"
    r"|(?:[^e]ed|born|paid|seen|sent|sold|taken) (?:at|on)$"
)


def is_serial(numbers: Array) -> Array:
    return (numbers >= _FIRST) & (numbers < _END)


def from_serials(numbers: Array) -> Array:
    return np.round((numbers - _SERIAL_OF_1970) * 86400).astype("datetime64[s]")


def days_since_1970(dates: Array) -> Array:
    return (dates - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def to_serials(dates: Array) -> Array:
    return days_since_1970(dates) + _SERIAL_OF_1970


def evidence_of_serials(numbers: pd.Series) -> Literal["clear", "some", "none"]:
    """It is clear if both the name and the values are those of dates.

    The latest must then be past 1970, since days counted from 1960 or 1970 would otherwise pass.
    """
    values = numbers.to_numpy(np.float64, na_value=np.nan)
    low, high = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if not _may_be_dates(numbers.name, low, high):
        return "none"
    if is_date_name(numbers.name):
        return "clear" if low >= _FIRST and high >= _SERIAL_OF_1970 else "some"
    return "some" if numbers.count() >= 10 else "none"


def may_have_been_serials(name: str, low: float, high: float) -> bool:
    """Whether a column that was learned as numbers of this range held dates."""
    return low >= _FIRST and _may_be_dates(name, low, high)


def _may_be_dates(name: object, low: float, high: float) -> bool:
    is_recent = _RECENT[0] <= low < high < _RECENT[1]
    return is_recent or (_FIRST <= high < _END and is_date_name(name))


def is_date_name(name: object) -> bool:
    return bool(_DATE_NAME.search(name_words(name)))
