"""Features that mean more than a number: what was on offer, at what price, before, and when."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from ldlkit._support.arrays import RowError, dense
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.simplex import restricted

Span = tuple[int, int]
"""The start and the stop of some neighbouring features."""


@storable(
    "roles",
    available="available",
    per_label="per_label",
    previous="previous",
    time="time",
    series="series",
    blocks="blocks",
)
@dataclass(frozen=True, eq=False)
class Roles:
    """By position in X. An array has a position for each label, or -1 if the label has none."""

    available: Array | None = None
    """Flags, 1 where the label is on offer. A label with no flag always is."""
    per_label: dict[str, Array] = field(default_factory=dict)
    """By name, the features that have a value for each label."""
    previous: Array | None = None
    """Each label's earlier share or count."""
    time: int | None = None
    series: Span | None = None
    """The levels that tell the series of a panel apart."""
    blocks: dict[str, Span] = field(default_factory=dict)
    """By name, features that share one scale, such as the words of a text."""

    @property
    def families(self) -> list[Array]:
        """The positions of all that has one for each label."""
        every = self.available, self.previous, *self.per_label.values()
        return [positions for positions in every if positions is not None]

    def on_offer(self, X: Matrix) -> Array | None:
        """An n x m mask, or None if every label always is."""
        if self.available is None:
            return None
        mask = by_label(X, self.available, lacking=1) > 0.5
        if not (has_any := mask.any(axis=1)).all():
            raise RowError("No label is on offer", int(has_any.argmin()))
        return mask

    def offered(self, shares: Array, X: Matrix) -> Array:
        """The shares among the labels that are on offer."""
        return restricted(shares, self.on_offer(X))

    def previous_shares(self, X: Matrix) -> Array | None:
        """A row with no earlier result is all zero."""
        if self.previous is None:
            return None
        counts = by_label(X, self.previous)
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)

    def times(self, X: Matrix) -> Array | None:
        return None if self.time is None else self.time_of(X)

    def time_of(self, X: Matrix) -> Array:
        return dense(X[:, [self.time]])[:, 0].astype(float)

    @property
    def n_series(self) -> int:
        start, stop = self.series or (0, 0)
        return stop - start + 1

    def series_numbers(self, X: Matrix) -> Array:
        """0 for a row with none of the levels, and so for all rows of a single series."""
        start, stop = self.series or (0, 0)
        return (X[:, start:stop] @ np.arange(1, stop - start + 1)).round().astype(int)


class TableFeatures(Protocol):
    """What a fitted `TablePreparation` can tell a model."""

    def roles_for(self, labels: Array) -> Roles: ...

    def blocks(self) -> dict[str, Span]: ...

    def get_feature_names_out(self) -> Array: ...


def by_label(X: Matrix, positions: Array, lacking: float = 0) -> Array:
    """The n x m values of a feature that has a position for each label."""
    return np.where(positions < 0, lacking, dense(X[:, positions])).astype(float)


@storable(
    "role-columns",
    available="available",
    per_label="per_label",
    previous="previous",
    time="time",
    series="series",
)
@dataclass(frozen=True)
class RoleColumns:
    """`Roles` by the names of a table's columns. A dict leads from a label to its column."""

    available: dict[str, str] = field(default_factory=dict)
    per_label: dict[str, dict[str, str]] = field(default_factory=dict)
    previous: dict[str, str] = field(default_factory=dict)
    time: str | None = None
    series: str | None = None

    @property
    def columns(self) -> list[str]:
        families = self.available, *self.per_label.values(), self.previous
        names = [name for family in families for name in family.values()]
        return list(dict.fromkeys([*names, *filter(None, [self.time, self.series])]))

    def at(self, spans: Mapping[str, Span], labels: Iterable[object]) -> Roles:
        """From the features that each column became, of which the first holds its value."""
        names: Sequence[str] = [str(label) for label in labels]

        def positions(family: dict[str, str]) -> Array:
            return np.array([spans[family[name]][0] if name in family else -1 for name in names])

        return Roles(
            positions(self.available) if self.available else None,
            {name: positions(family) for name, family in self.per_label.items()},
            positions(self.previous) if self.previous else None,
            spans[self.time][0] if self.time else None,
            spans[self.series] if self.series else None,
        )
