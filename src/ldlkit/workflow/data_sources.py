"""What fitting, checking, `evaluate` and `compare` accept as data."""

import os
from dataclasses import replace
from typing import Any

import pandas as pd

from ldlkit._support.names import canonical, listing
from ldlkit._support.types import Data
from ldlkit.datasets import Dataset
from ldlkit.tables import read_dataset


def as_dataset(source: Any, name: str = "data", *, split: Data = None, test: Any = None) -> Dataset:
    """The data set, with the test rows that `split` marks or that `test` holds."""
    if isinstance(source, Dataset):
        data = source
    elif isinstance(source, str | os.PathLike):
        data = read_dataset(source)
    elif is_pair(source):
        data = Dataset(name, *source)
    else:
        raise ValueError(
            f"A {type(source).__name__} is not a data set. Pass a Dataset, such as read_dataset "
            "gives for a table, a pair (X, D) of arrays, or a benchmark's name."
        )
    if split is not None:
        data = data.with_split(split)
    return data if test is None else data.with_test(as_dataset(test, "test"))


def in_label_order(data: Dataset, labels: list[str]) -> Dataset:
    """Labels that the data lacks, such as a rating that nobody gave, count as zero."""
    if not isinstance(data.D, pd.DataFrame):
        return data
    spellings = {canonical(label): label for label in labels}
    if unknown := [name for name in data.label_names if canonical(name) not in spellings]:
        raise ValueError(f"The model's labels are {listing(labels)}, not {listing(unknown)}.")
    D = data.D.rename(columns=lambda name: spellings[canonical(name)])
    return replace(data, D=D.reindex(columns=labels, fill_value=0))


def is_pair(source: Any) -> bool:
    return (
        isinstance(source, tuple | list)
        and len(source) == 2
        and all(hasattr(part, "shape") for part in source)
    )
