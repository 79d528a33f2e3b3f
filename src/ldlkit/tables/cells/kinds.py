"""Whether a column holds numbers, dates or categories, or is no use as a feature."""

import re
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ldlkit.tables.cells.dates import MONTH, looks_like_dates
from ldlkit.tables.cells.numbers import is_yes_no, looks_numeric
from ldlkit.tables.cells.text import Distinct

Kind: TypeAlias = Literal["number", "date", "category"]

_SAMPLE = 5000
_IDENTIFIER = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|fips|geoid)$|^(?:index|row|key|unnamed.*)$)|[a-z]I[dD]$"
)


def kind_of(column: pd.Series) -> Kind:
    """By what most cells hold, so that a stray one is an error and does not change the kind."""
    if column.dtype.kind in "biuf":
        return "number"
    if column.dtype.kind == "M":
        return "date"
    if isinstance(column.dtype, pd.CategoricalDtype) or _is_nested(column):
        return "category"
    values = Distinct.of(_some_filled(column, _SAMPLE // 5))
    if not values.keys.str.match(rf"[^a-z]*\d|{MONTH}").any():  # spares the slower patterns
        return "number" if is_yes_no(values) else "category"
    if looks_numeric(values):
        return "number"
    return "date" if looks_like_dates(values) else "category"


def reason_to_leave_out(column: pd.Series, kind: Kind) -> str | None:
    """Why a column that nobody asked for by name should not be a feature."""
    if _is_empty(column):
        return "empty"
    if _is_nested(column):
        return "lists or records"
    if kind == "number":
        return "identifier" if _IDENTIFIER.search(str(column.name).strip()) else None
    if kind == "date":
        return None
    filled = _some_filled(column)
    if 2 * (n_distinct := filled.nunique()) > len(filled):  # a sample overstates how distinct
        filled = column.dropna()
        n_distinct = filled.nunique()
    if n_distinct > 2 and n_distinct > len(filled) * (0.5 if len(filled) > 40 else 0.9):
        words = np.mean([len(str(cell).split()) for cell in filled.iloc[:200]])
        return "free text" if words > 3 else "identifier"
    return None


def _is_empty(column: pd.Series) -> bool:
    return bool(pd.isna(column.values[:100]).all() and column.isna().all())


def _some_filled(column: pd.Series, size: int = _SAMPLE) -> pd.Series:
    """All of a short column; of a long one, ten stretches from its start to its end."""
    if len(column) <= _SAMPLE:
        return column.dropna()
    starts = np.linspace(0, len(column) - size // 10, 10).astype(int)
    some = pd.concat([column.iloc[start : start + size // 10] for start in starts]).dropna()
    return some if len(some) >= 100 else column.dropna().iloc[:size]


def _is_nested(column: pd.Series) -> bool:
    return (
        column.dtype == object
        and not _some_filled(column).iloc[:100].map(pd.api.types.is_scalar).all()
    )
