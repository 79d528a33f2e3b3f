"""Numbers with either decimal mark, thousands separators, per cent and currency signs."""

import numpy as np
import pandas as pd

from ldlkit._support.names import option
from ldlkit._support.types import Array
from ldlkit.tables.cells.missing import NO_NUMBER_KEYS
from ldlkit.tables.cells.samples import is_text, some_filled
from ldlkit.tables.cells.text import AmbiguousError, Distinct, refuse_cell

_YES_NO = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}
FLAGS = _YES_NO | {"0": 0, "1": 1}
_LIMIT = "^(?:[<>]=?|[≤≥]) ?"


def _pattern(decimal: str, thousands: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+"
    return rf"[+-]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?"


def _bare(keys: pd.Series) -> pd.Series:
    signed = keys.str.replace("\u2212", "-").str.replace("\u2019", "'")
    return signed.str.replace(f"{_LIMIT}| ?[$€£¥] ?| ?%$", "", regex=True)


def _readings(bare: pd.Series) -> tuple[Array, Array]:
    """Which texts are numbers if the decimal mark is a point, and which if it is a comma."""
    point, comma = (bare.str.fullmatch(_pattern(*marks)).to_numpy(bool) for marks in (".,", ",."))
    return point, comma


def decimal_mark(texts: pd.Series) -> str | None:
    """The mark that most of the unambiguous numbers among `texts` use."""
    point, comma = _readings(_bare(texts.str.normalize("NFKC").str.strip().str.lower()))
    lead = (point & ~comma).sum() - (comma & ~point).sum()
    return None if lead == 0 else "." if lead > 0 else ","


def holds_numbers(cells: pd.Series) -> bool:
    if not is_text(cells):
        return cells.dtype.kind in "biuf"
    values = Distinct.of(some_filled(cells))
    point, comma = _readings(_bare(values.keys))
    numeric = point | comma | _says_unknown(values)
    # Limits beside other words are the ends of a scale, as in "<18", "18-64" and ">64".
    plain = numeric & ~values.keys.str.contains(_LIMIT).to_numpy(bool)
    if not (plain & (point | comma)).any():
        return is_yes_no(values)
    return values.mostly(plain) or bool(numeric[values.present].all()) or is_yes_no(values)


def _says_unknown(values: Distinct) -> Array:
    return values.keys.isin(NO_NUMBER_KEYS).to_numpy() & values.present


def is_yes_no(values: Distinct) -> bool:
    words = values.keys.str.rstrip(".")
    return bool(
        words.isin(_YES_NO).any() and words.isin([*_YES_NO, *NO_NUMBER_KEYS, "0", "1"]).all()
    )


def is_percent(column: pd.Series) -> bool:
    return column.dtype.kind not in "biuf" and bool(_texts(column).str.endswith("%").any())


def limits_among(column: pd.Series) -> pd.Series:
    """The cells that give only a limit, such as <0.5."""
    return column[_texts(column).str.contains(_LIMIT).to_numpy(bool)]


def _texts(column: pd.Series) -> pd.Series:
    return column.astype("string").fillna("").str.strip()


def as_numbers(column: pd.Series, decimal: str | None = ".") -> tuple[Array, str | None]:
    """Finite floats, or NaN where missing; and the decimal mark, if the cells show it.

    Yes and no are 1 and 0, 25% is 0.25, <3 is 1.5 and >3 is 3. Where the cells leave the mark open
    (1,234), `decimal` settles it, and None refuses them.
    """
    shown = None
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(np.float64, na_value=np.nan)
    elif column.dtype != object:
        numbers, shown = _parse(Distinct.of(column), decimal)
    else:  # a spreadsheet's column, in which real numbers need no reading
        is_number = np.array([isinstance(cell, int | float) for cell in column.to_numpy()], bool)
        numbers = np.empty(len(column))
        numbers[is_number] = column.to_numpy()[is_number]
        numbers[~is_number], shown = _parse(Distinct.of(column[~is_number]), decimal)
    if column.dtype.kind not in "biu" and (infinite := np.isinf(numbers)).any():
        refuse_cell(column, int(infinite.argmax()), "is not a finite number.")
    return numbers, shown


def _parse(values: Distinct, decimal: str | None) -> tuple[Array, str | None]:
    if is_yes_no(values):
        flags = values.keys.str.rstrip(".").map(FLAGS)
        return flags.to_numpy(np.float64)[values.codes], None
    bare, present = _bare(values.keys), ~values.keys.isin(NO_NUMBER_KEYS).to_numpy()
    point, comma = _readings(bare)
    values.refuse_any(present & ~(point | comma), "is not a number. Correct it or leave it blank.")
    only_point, only_comma = point & ~comma, comma & ~point
    if only_point.any() and only_comma.any():
        rarer = min(only_point, only_comma, key=lambda uses: values.counts[uses].sum())
        values.refuse_any(rarer, "has another decimal mark than the rest of its column.")
    shown = "." if only_point.any() else "," if only_comma.any() else None
    if (mark := shown or decimal) is None:
        values.refuse_any(
            present & bare.str.contains("[.,]").to_numpy(bool),
            f"may have decimals or thousands. Name the decimal mark with {option('decimal')}.",
            AmbiguousError,
        )
    plain = bare.str.replace("[. ']" if mark == "," else "[, ']", "", regex=True)
    numbers = plain.str.replace(",", ".").where(present, "nan").astype(np.float64).to_numpy()
    is_below = values.keys.str.startswith(("<", "≤")).to_numpy(bool) & (numbers > 0)
    numbers = np.where(is_below, numbers / 2, numbers)
    percent = values.keys.str.endswith("%").to_numpy(bool)
    if percent.any():
        values.refuse_any(present & ~percent & (numbers != 0), "lacks the % of its column.")
    return np.where(percent, numbers / 100, numbers)[values.codes], shown
