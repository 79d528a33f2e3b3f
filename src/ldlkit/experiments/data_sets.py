"""The data sets of a comparison: named, checked and split."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from ldlkit._support.names import listing
from ldlkit._support.types import Data
from ldlkit.datasets import Dataset
from ldlkit.experiments.entrants import Entrant, distinct_names
from ldlkit.experiments.fingerprint import fingerprint
from ldlkit.tables.encoding_ahead import encode_ahead
from ldlkit.training.splits import Split, Splitting
from ldlkit.workflow.data_sources import as_dataset, is_pair
from ldlkit.workflow.held_out.adapting import refuses_gaps


def named_sets(data: Any, split: Data, test: Any) -> dict[str, Dataset]:
    if isinstance(data, Mapping):
        names = [str(name) for name in data]
        parts = [as_dataset(data[name], str(name), split=split, test=test) for name in data]
    else:
        is_one = isinstance(data, str) or hasattr(data, "shape") or is_pair(data)
        sources = [data] if is_one or not isinstance(data, Iterable) else data
        parts = [as_dataset(source, split=split, test=test) for source in sources]
        names = distinct_names(part.name for part in parts)
    if not parts:
        raise ValueError("There is no data set to compare on.")
    # Plain copies, since a subclass would have to travel to every worker.
    return {name: Dataset(name, **_content(part)) for name, part in zip(names, parts, strict=True)}


def splits_of(data: Dataset, splitting: Splitting, entrants: dict[str, Entrant]) -> list[Split]:
    """The set's splits. What every cell would fail on is raised once, here."""
    try:
        refusing = [name for name, entrant in entrants.items() if refuses_gaps(entrant.estimator)]
        if data.has_gaps and refusing:
            raise ValueError(
                f"It has missing shares, which {listing(refusing)} cannot learn from; "
                "incom-ldl and win-ldl can."
            )
        if len(data.X.shape) != 2:
            raise ValueError(f"X must have rows and columns, but its shape is {data.X.shape}.")
        return splitting.of(data.target, data.copies)
    except ValueError as error:
        raise ValueError(f"{data.name}: {error}") from None


def data_key(data: Dataset) -> str:
    return fingerprint(_content(data), encode_ahead(data))


def _content(data: Dataset) -> dict[str, Any]:
    """All that can change a score."""
    names = [field.name for field in fields(Dataset) if field.name not in {"name", "notes"}]
    return {name: getattr(data, name) for name in names}
