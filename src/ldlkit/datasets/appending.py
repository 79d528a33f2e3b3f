"""The rows of a second data set under those of a first, matched by name where both have names."""

import numpy as np
import pandas as pd
from scipy import sparse

from ldlkit._support.arrays import dense
from ldlkit._support.names import canonical, listing
from ldlkit._support.types import Array, Data
from ldlkit.training.inputs import encode_groups


def appended_features(first: Data, second: Data) -> Data:
    if isinstance(first, pd.DataFrame):
        second = _named_like(first, second, "features")
        if missing := [name for name in first if name not in second]:
            raise ValueError(f"The test rows lack the features {listing(missing)}.")
        columns = {name: _appended_column(first[name], second[name]) for name in first}
        return pd.DataFrame(columns).set_axis(first.index.append(second.index))
    _check_width(first, second, "features")
    if sparse.issparse(first) or sparse.issparse(second):
        return sparse.vstack([sparse.csr_array(first), sparse.csr_array(second)], format="csr")
    return np.vstack([first, second])


def appended_labels(first: Data, second: Data) -> Data:
    """A label that one side lacks, such as an answer that nobody gave there, is zero on it."""
    if not isinstance(first, pd.DataFrame):
        _check_width(first, second, "labels")
        return np.vstack([first, second])
    second = _named_like(first, second, "labels")
    new = [name for name in second if name not in first]
    if new and (lacking := [name for name in first if name not in second]):
        raise ValueError(
            f"The test rows have the labels {listing(new)} in place of {listing(lacking)}."
        )
    labels = [*first, *new]
    return pd.concat([part.reindex(columns=labels, fill_value=0) for part in (first, second)])


def appended_groups(first: Array, second: Array | None, n_second: int) -> Array:
    """Each side may have numbered its groups by itself, so those of the second are kept apart."""
    ours: Data = encode_groups(first, len(first))
    theirs = np.arange(n_second) if second is None else encode_groups(second, n_second)
    return np.concatenate([ours, ours.max() + 1 + theirs])


def appended_values(first: Array | None, second: Array | None) -> Array | None:
    """Known only if both sides know them."""
    return None if first is None or second is None else np.concatenate([first, second])


def _named_like(first: pd.DataFrame, second: Data, noun: str) -> pd.DataFrame:
    if not isinstance(second, pd.DataFrame):
        _check_width(first, second, noun)
        return pd.DataFrame(dense(second), columns=first.columns)
    spellings = {canonical(name): name for name in first}
    return second.rename(
        columns=lambda name: name if name in first else spellings.get(canonical(name), name)
    )


def _appended_column(first: pd.Series, second: pd.Series) -> pd.Series:
    column = pd.concat([first, second], ignore_index=True)
    if not isinstance(first.dtype, pd.CategoricalDtype):
        return column
    levels = dict.fromkeys([*first.cat.categories, *second.dropna().unique()])
    return column.astype(pd.CategoricalDtype(list(levels), first.cat.ordered))


def _check_width(first: Data, second: Data, noun: str) -> None:
    if first.shape[1:] != second.shape[1:]:
        raise ValueError(
            f"The test rows' {noun} have shape {second.shape}, but there are {first.shape[1]}."
        )
