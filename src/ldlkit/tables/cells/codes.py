"""Whole numbers that name things, and measure nothing."""

import re

import numpy as np
import pandas as pd
from scipy import sparse, special

from ldlkit._support.types import Array, Data
from ldlkit.tables.cells.samples import is_text, some_filled
from ldlkit.tables.cells.text import as_text

MAX_LEVELS = 2000

_IDENTIFIER = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|fips|geoid)$|^(?:index|row|key|unnamed.*)$)|[a-z]I[dD]$"
)
_ROWS_TESTED = 50_000


def is_identifier(cells: pd.Series) -> bool:
    """By its name, or as codes that hardly recur: with some letters, or all of one great length."""
    if _IDENTIFIER.search(str(cells.name).strip()):
        return True
    if cells.dtype.kind in "iuf" and (cells.to_numpy(np.float64, na_value=np.nan)[:9] < 1e9).any():
        return False
    some = some_filled(cells, 5000)
    if some.nunique() < max(10, 0.9 * len(some)):
        return False
    if is_text(some):
        texts = as_text(some).str.strip()
        is_code = texts.str.fullmatch(r"[A-Za-z]{0,3}\d[\d-]{3,}\d[A-Za-z]{0,2}")
        n_marked = (is_code & ~texts.str.fullmatch(r"[1-9]\d*")).sum()
        if is_code.mean() > 0.9 and n_marked > max(1, len(some) / 200):
            return True
    if len(some) < 20 or not _are_whole(some):
        return False
    low, high = pd.to_numeric(some).agg(["min", "max"])
    are_times = any(low > 1e9 * unit and high < 2.2e9 * unit for unit in (1, 1e3, 1e6))
    return low >= 1e9 and len(f"{low:.0f}") == len(f"{high:.0f}") and not are_times


def are_too_long(cells: pd.Series) -> bool:
    """Whether most are whole numbers with more digits than a float holds."""
    if cells.dtype.kind in "fb":
        return False
    if cells.dtype.kind in "iu":
        sizes = np.abs(some_filled(cells).to_numpy(np.float64))
        return bool(2 * (sizes >= 1e15).sum() > len(sizes))
    return bool(as_text(some_filled(cells).iloc[:100]).str.fullmatch(r"-?\d{16,}").mean() > 0.5)


def _are_whole(cells: Data) -> bool:
    numbers = np.asarray(pd.to_numeric(cells, errors="coerce"), np.float64)
    return np.array_equal(numbers, numbers.round())


def recurring_codes(values: Array, shares: Array | None) -> list[float]:
    """The numbers that deserve a level each, as postal codes do; none for an amount.

    That takes 8 to 2,000 different values, in 2.5 rows each on average, and shares that clearly
    jump from one value to the next.
    """
    every = len(values) // _ROWS_TESTED + 1
    known = np.flatnonzero(~np.isnan(values[::every])) * every
    if (values[known] != np.round(values[known])).any():
        return []
    codes, level, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    if not 8 <= len(codes) <= min(MAX_LEVELS, len(known) / 2.5):
        return []
    are_codes = _look_postal(codes)
    if shares is not None:
        are_codes = _shares_jump(level, counts, shares[known], 0.8 if are_codes else 0.999)
    return codes[counts > 1].tolist() if are_codes else []


def _look_postal(codes: Array) -> bool:
    """Four to six digits, far apart, and not round as prices are."""
    are_sparse = codes[-1] - codes[0] > 10 * len(codes)
    are_uneven = np.mean(codes % 5 > 0) > 0.6
    return bool(codes[0] >= 1000 and codes[-1] < 1e6 and are_sparse and are_uneven)


def _shares_jump(level: Array, counts: Array, shares: Array, confidence: float) -> bool:
    """Whether a level's mean shares differ from those of its neighbours, clearly and by much.

    It is an F test of the second differences, which an effect that is smooth leaves near zero.
    """
    n_rows, n_levels = len(level), len(counts)
    shares = shares - shares.mean(axis=0)
    means = sparse.csr_array((1 / counts[level], (level, np.arange(n_rows)))) @ shares
    noise = ((shares - means[level]) ** 2).sum() / (n_rows - n_levels)
    bends = ((means[1:-1] - (means[:-2] + means[2:]) / 2) ** 2).sum(axis=1)
    variances = 1 / counts[1:-1] + (1 / counts[:-2] + 1 / counts[2:]) / 4
    roughness = np.mean(bends / variances)
    between = counts @ (means**2).sum(axis=1) / (n_levels - 1)
    # Neighbouring differences overlap, which halves the degrees of freedom.
    by_chance = special.fdtri((n_levels - 2) / 2, n_rows - n_levels, confidence)
    return bool(roughness > by_chance * noise and roughness - noise > 0.25 * (between - noise))
