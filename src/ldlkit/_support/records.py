"""The fixed table of classes that a model file may hold, besides estimators."""

from typing import TypeVar

Record = TypeVar("Record", bound=type)

RECORDS: dict[str, type] = {}


def storable(kind: Record) -> Record:
    """Let a dataclass be saved. Its name and fields then belong to the file format."""
    RECORDS[kind.__name__] = kind
    return kind
