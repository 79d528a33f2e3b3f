"""What `evaluate` and `compare` accept as data and as a number of jobs."""

import os
from typing import Any

from ldlkit.datasets import Dataset
from ldlkit.tables import read_dataset


def check_jobs(n_jobs: int | None) -> None:
    if n_jobs == 0:
        raise ValueError("The number of jobs must be at least 1, or -1 for all cores.")


def as_dataset(source: Any, name: str = "data") -> Dataset:
    if isinstance(source, Dataset):
        return source
    if isinstance(source, str | os.PathLike):
        return read_dataset(source)
    if is_pair(source):
        return Dataset(name, *source)
    raise ValueError(
        f"A {type(source).__name__} is not a data set. Pass a Dataset, such as read_dataset "
        "gives for a table, a pair (X, D) of arrays, or a benchmark's name."
    )


def is_pair(source: Any) -> bool:
    return (
        isinstance(source, tuple | list)
        and len(source) == 2
        and all(hasattr(part, "shape") for part in source)
    )
