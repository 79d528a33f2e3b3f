from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ldlkit._support.arrays import as_floats
from ldlkit._support.names import counted
from ldlkit._support.types import Array, Data
from ldlkit.incomplete import as_incomplete
from ldlkit.training.target import Target


@dataclass(frozen=True, repr=False)
class Dataset:
    """Features X and label distributions D, as arrays or as data frames."""

    name: str
    X: Data
    D: Data
    weights: Array | None = None
    groups: Array | None = None
    notes: list[str] = field(default_factory=list)
    """What was skipped or left out in reading."""
    is_ordered: bool = field(default=False, kw_only=True)
    """Whether the labels form a scale."""
    is_test: Array | None = field(default=None, kw_only=True)
    """Which rows are set aside for scoring, if that is given."""
    preparation: Any = field(default=None, kw_only=True)
    """For a table, the unfitted `TablePreparation` that knows how its columns were read."""

    def __post_init__(self) -> None:
        for name in "X", "D", "weights", "groups", "is_test":
            part = getattr(self, name)
            if isinstance(part, list | tuple) or (
                name in {"weights", "groups", "is_test"} and part is not None
            ):
                object.__setattr__(self, name, part := np.asarray(part))
            if part is not None and part.shape[:1] != self.X.shape[:1]:
                raise ValueError(
                    f"{self.name}: X has shape {self.X.shape}, but {name} has {part.shape}."
                )

    def __len__(self) -> int:
        return self.D.shape[0]

    def __repr__(self) -> str:
        return f"<{self.name}: {self.size}>"

    @property
    def size(self) -> str:
        sizes = len(self), self.X.shape[1], self.D.shape[1]
        return ", ".join(map(counted, sizes, ["row", "feature", "label"]))

    @property
    def label_names(self) -> list[str]:
        return [str(name) for name in getattr(self.D, "columns", range(self.D.shape[1]))]

    @property
    def row_names(self) -> Array:
        """A file's row numbers, the items of a vote table, or else positions."""
        return np.asarray(self.D.index) if hasattr(self.D, "iloc") else np.arange(len(self))

    @cached_property
    def target(self) -> Target:
        """All but X, checked, in the form that models and splits take."""
        target = Target.of(self.D, self.weights, self.groups, allow_gaps=True)
        return replace(target, is_ordered=self.is_ordered, is_test=self.is_test)

    @cached_property
    def shares(self) -> Array:
        """D as an array whose rows sum to one, but for any gaps, which are NaN."""
        return as_incomplete(self.D)

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(as_floats(self.D, "D")).any())

    def with_shares(self, shares: Array) -> Self:
        """The same rows and label names with other shares."""
        named = hasattr(self.D, "iloc")
        return replace(
            self, D=type(self.D)(shares, self.D.index, self.D.columns) if named else shares
        )

    def take(self, rows: Array) -> Self:
        def pick(values: Data) -> Data:
            indexer: Data = getattr(values, "iloc", values)
            return None if values is None else indexer[rows]

        # A few rows with gaps may not show whether they are percentages, as all of them do.
        whole = self.with_shares(self.shares) if self.has_gaps else self
        parts = {
            name: pick(getattr(whole, name)) for name in ("X", "D", "weights", "groups", "is_test")
        }
        return replace(self, **parts)
