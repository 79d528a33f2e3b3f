import numpy as np
import pandas as pd

from ldlkit._support.types import Array

_FEWEST_DISTINCT = 10


def copies_in(X: pd.DataFrame, shares: Array) -> Array | None:
    """A number for each row of a table, which its copies share; None if there are no copies.

    Rows also recur by chance, as in a survey with few possible answers. There, equal features
    often come with different shares, and no column is fine enough to tell most rows apart.
    """
    X = X.apply(lambda cells: cells.map(str) if cells.dtype == object else cells)  # such as lists
    features = _numbered(X)
    if features.max() + 1 == len(X):
        return None
    labels = _numbered(pd.DataFrame(shares))
    rows = _numbered(pd.DataFrame({"features": features, "labels": labels}))
    n_distinct = rows.max() + 1
    if not _FEWEST_DISTINCT <= n_distinct < len(X) or features.max() + 1 < 0.9 * n_distinct:
        return None
    return rows if max(X.nunique().max(), labels.max() + 1) > n_distinct / 2 else None


def _numbered(table: pd.DataFrame) -> Array:
    """In the order of their first appearance; equal rows share a number."""
    return np.asarray(pd.factorize(pd.util.hash_pandas_object(table, index=False))[0])
