from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ldlkit._support.arrays import check_row_order
from ldlkit._support.names import canonical, counted, listing, resolve
from ldlkit._support.types import Array, Data
from ldlkit.datasets.appending import (
    appended_features,
    appended_groups,
    appended_labels,
    appended_values,
)
from ldlkit.datasets.copies import copies_in
from ldlkit.incomplete import as_incomplete
from ldlkit.training.inputs import with_rest
from ldlkit.training.roles import RoleColumns
from ldlkit.training.target import Target

_PER_ROW = "X", "D", "weights", "votes", "groups", "times", "is_test"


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
    votes: Array | None = field(default=None, kw_only=True)
    """Each row's number of votes, if that is known."""
    weigh_votes: bool = field(default=True, kw_only=True)
    """Whether models are to trust each row as far as its `votes` warrant."""
    group_column: str | None = field(default=None, kw_only=True)
    """The table's column that the `groups` come from."""
    times: Array | None = field(default=None, kw_only=True)
    """A number for each row that rises with time. For a date, the year and its fraction."""
    is_forward: bool = field(default=False, kw_only=True)
    """Whether every split is to train on earlier `times` than it tests on."""
    is_test: Array | None = field(default=None, kw_only=True)
    """Which rows are set aside for scoring, if that is given."""
    preparation: Any = field(default=None, kw_only=True)
    """For a table, the unfitted `TablePreparation` that knows how its columns were read."""

    def __post_init__(self) -> None:
        check_row_order(**{name: getattr(self, name) for name in _PER_ROW})
        for name in _PER_ROW:
            part = getattr(self, name)
            if isinstance(part, list | tuple) or (name not in {"X", "D"} and part is not None):
                object.__setattr__(self, name, part := np.asarray(part))
            if part is not None and part.shape[:1] != self.X.shape[:1]:
                raise ValueError(
                    f"{self.name}: X has shape {self.X.shape}, but {name} has {part.shape}."
                )
        if self.is_test is not None and self.is_test.dtype != bool:
            raise ValueError(f"{self.name}: is_test must hold True or False for each row.")
        if self.is_forward and self.times is None:
            raise ValueError(f"{self.name}: is_forward needs the rows' times.")
        if (both := with_rest(self.D)) is not self.D:
            named = hasattr(both, "iloc")
            object.__setattr__(self, "D", both.set_axis(self.D.index) if named else both)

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
        target = Target.of_any(self.D, self.weights, self.groups, allow_gaps=True)
        return replace(
            target.with_votes(self.votes),
            weigh_votes=self.weigh_votes and self.votes is not None,
            is_ordered=self.is_ordered,
            times=self.times,
            is_forward=self.is_forward,
            is_test=self.is_test,
        )

    @property
    def roles(self) -> RoleColumns:
        """The columns of X that say what was on offer, and the like."""
        return getattr(self.preparation, "roles", None) or RoleColumns()

    @property
    def shares(self) -> Array:
        """D as an array whose rows sum to one, but for any gaps, which are NaN."""
        return self.target.shares

    @property
    def has_gaps(self) -> bool:
        return self.target.has_gaps

    @cached_property
    def copies(self) -> Array | None:
        """For a table that holds copies of rows, a number for each row that its copies share."""
        return copies_in(self.X, self.shares) if isinstance(self.X, pd.DataFrame) else None

    def with_shares(self, shares: Array) -> Self:
        """The same rows and label names with other shares."""
        named = hasattr(self.D, "iloc")
        return replace(
            self, D=type(self.D)(shares, self.D.index, self.D.columns) if named else shares
        )

    def with_test(self, other: "Dataset") -> Self:
        """These rows to train on, and then those of `other` to test on.

        Features and labels are matched by name where both have names, and else by position.
        """
        self._refuse_second_test()
        ours, theirs = self._in_known_units(), other._in_known_units()
        if ours is not self or theirs is not other:
            ours, theirs = self.with_shares(self.shares), other.with_shares(other.shares)
        is_weighted = self.weights is not None or other.weights is not None
        return replace(
            self,
            X=appended_features(self.X, other.X),
            D=appended_labels(ours.D, theirs.D),
            weights=np.r_[self.target.weights, other.target.weights] if is_weighted else None,
            votes=appended_values(self.votes, other.votes),
            times=appended_values(self.times, other.times),
            groups=None
            if self.groups is None
            else appended_groups(self.groups, other.groups, len(other)),
            is_test=np.arange(len(self) + len(other)) >= len(self),
        )

    def with_split(self, split: Data) -> Self:
        """With the rows marked "test", or True, to test on, and all others to train on.

        `split` has a mark for each row, or names the column of X that does, which is then dropped.
        """
        self._refuse_second_test()
        X = self.X
        if isinstance(split, str):
            if not isinstance(X, pd.DataFrame):
                raise ValueError(f"{self.name} has no named columns, such as {split!r}.")
            column = resolve(split, X.columns, "column")
            X, split = X.drop(columns=column), X[column]
        check_row_order(X=X, split=split)
        if np.shape(split) != (len(self),):
            raise ValueError(f"The split has shape {np.shape(split)}, for {len(self)} rows.")
        codes, marks = pd.factorize(np.asarray(split, dtype=object), use_na_sentinel=False)
        is_test = np.array([canonical(mark) in {"test", "true"} for mark in marks])
        if is_test.all() or not is_test.any():
            raise ValueError(
                f"The split must mark some rows 'test', but not all. It has {listing(marks)}."
            )
        return replace(self, X=X, is_test=is_test[codes])

    def without_test(self) -> Self:
        """The rows to train on."""
        if self.is_test is None:
            return self
        return replace(self.take(np.flatnonzero(~self.is_test)), is_test=None)

    def take(self, rows: Array) -> Self:
        def pick(values: Data) -> Data:
            indexer: Data = getattr(values, "iloc", values)
            return None if values is None else indexer[rows]

        whole = self._in_known_units()
        return replace(self, **{name: pick(getattr(whole, name)) for name in _PER_ROW})

    def _in_known_units(self) -> Self:
        """A few rows with gaps may not show whether they are percentages, as all of them do."""
        return self.with_shares(as_incomplete(self.D)) if np.any(pd.isna(self.D)) else self

    def _refuse_second_test(self) -> None:
        if self.is_test is not None:
            raise ValueError(f"{self.name} already has test rows. Give them in one way only.")
