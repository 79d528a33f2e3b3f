from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from typing import NoReturn, Self

import numpy as np
import pandas as pd

from ldlkit._support.types import Array
from ldlkit.tables.cells.missing import MISSING_KEYS


class AmbiguousError(ValueError):
    """A cell can be read in two ways, and its column does not show which is meant."""


def as_typed(value: object) -> str:
    """A cell as the user would have typed it: 7 and not 7.0, a date without its midnight."""
    if isinstance(value, str):
        return value
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return str(value.date())
    return str(value)


def without_point(texts: pd.Series, full_stop: str = ".") -> pd.Series:
    """2.0 as 2, since a column of codes is saved that way once it has a gap; "No." as "No"."""
    return texts.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True).str.rstrip(full_stop)


def refuse_cell(
    column: pd.Series, position: int, problem: str, error: type[ValueError] = ValueError
) -> NoReturn:
    """Raise an error about one cell; its row goes by the column's index."""
    value = as_typed(column.iloc[position])
    shown = repr(value if len(value) < 60 else value[:57] + "...")
    raise error(f"Row {column.index[position]}, column {column.name!r}: {shown} {problem}")


@dataclass(frozen=True)
class Distinct:
    """A column's distinct values, which `codes` maps back onto its rows."""

    column: pd.Series
    codes: Array
    spellings: pd.Series
    """As typed, but for spaces at the ends."""
    keys: pd.Series
    """Without letter case, stray spaces or choice of Unicode form; empty if missing."""

    @classmethod
    def of(cls, column: pd.Series, missing: Collection[str] = MISSING_KEYS) -> Self:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        if isinstance(values.dtype, pd.StringDtype):
            spellings = pd.Series(values).fillna("")
        else:
            spellings = pd.Series([as_typed(value) for value in values], dtype=str)
        spellings = spellings.str.strip()
        keys = spellings.str.lower()
        if (unusual := spellings.str.contains("[^ -~]|  ")).any():  # all but plain ASCII
            tidied = spellings[unusual].str.normalize("NFKC").str.replace(r"\s+", " ", regex=True)
            keys[unusual] = tidied.str.strip().str.casefold()
        return cls(column, codes, spellings, keys.mask(keys.isin(missing), ""))

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.codes, minlength=len(self.keys))

    @cached_property
    def present(self) -> Array:
        return (self.keys != "").to_numpy()

    def mostly(self, matches: Array) -> bool:
        """Whether at least half of the rows that have a value have one of these."""
        return bool(
            matches.any() and 2 * self.counts[matches].sum() >= self.counts[self.present].sum()
        )

    def refuse_any(self, wrong: Array, problem: str, error: type[ValueError] = ValueError) -> None:
        if wrong.any():
            refuse_cell(self.column, int(np.argmax(wrong[self.codes])), problem, error)

    def categories(self) -> tuple[Array, list[str], list[str]]:
        """Each row's level (-1 if missing), and the levels' keys and commonest spellings."""
        keys = without_point(self.keys).where(self.present)
        level_of_value, levels = pd.factorize(keys, sort=True)
        commonest = np.lexsort((self.counts, level_of_value))
        commonest = commonest[level_of_value[commonest] >= 0]
        names = np.empty(len(levels), dtype=object)
        names[level_of_value[commonest]] = without_point(self.spellings, "").to_numpy()[commonest]
        return level_of_value[self.codes], levels.tolist(), names.tolist()


def as_text(column: pd.Series) -> pd.Series:
    """Every cell as typed."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("")
    if column.dtype.kind in "iub":
        return column.astype(str).mask(column.isna(), "")
    if column.dtype == object:
        return column.map(as_typed).astype(str)
    codes, values = pd.factorize(column, use_na_sentinel=False)
    texts = pd.Series([as_typed(value) for value in values.astype(object)], dtype=str).array
    return pd.Series(texts.take(codes), column.index, name=column.name)


def is_ordered(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)


def as_categories(column: pd.Series) -> pd.Series:
    """Every cell as typed, with each spelling held once. An order of the levels is kept."""
    if is_ordered(column):
        return column
    cells = as_text(column) if column.dtype == object else column  # lists cannot be hashed
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    places, spellings = pd.factorize(as_text(pd.Series(values)), sort=True)
    categories = pd.Categorical.from_codes(places[codes], spellings)
    return pd.Series(categories, column.index, name=column.name, copy=False)
