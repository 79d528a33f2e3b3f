"""Enough of a long column to judge it by."""

import re

import numpy as np
import pandas as pd

from ldlkit._support.names import canonical

_SHORT = 5000


def some_filled(cells: pd.Series, size: int = 1000) -> pd.Series:
    """All of a short column; of a long one, ten stretches from its start to its end."""
    if len(cells) <= _SHORT:
        return cells.dropna()
    starts = np.linspace(0, len(cells) - size // 10, 10).astype(int)
    some = cells.iloc[(starts[:, None] + np.arange(size // 10)).ravel()].dropna()
    return some if len(some) >= 100 else cells.dropna().iloc[:size]


def is_nested(cells: pd.Series) -> bool:
    return (
        cells.dtype == object
        and not some_filled(cells).iloc[:100].map(pd.api.types.is_scalar).all()
    )


def is_text(cells: pd.Series) -> bool:
    """Whether its type leaves open what it holds."""
    is_category = isinstance(cells.dtype, pd.CategoricalDtype)
    return cells.dtype.kind in "OU" and not is_category and not is_nested(cells)


def name_words(name: object) -> str:
    """``orderDate`` and ``Order_date`` as "order date"."""
    return canonical(re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", str(name)))
