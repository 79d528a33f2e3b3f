"""Dividing rows into those to train on and those to test on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, KFold, ShuffleSplit

from ldlkit._support.names import counted, option
from ldlkit._support.rules import COUNT, Number
from ldlkit._support.types import Array, Data
from ldlkit.training.forward import LATER_SHARE, Split, forward_splits
from ldlkit.training.target import Target

Folds: TypeAlias = Any
"""A number of folds, a scikit-learn splitter, or a list of `Split`s."""

DEFAULT_FOLDS = 10
FORWARD_FOLDS = 5

_FOLD_COUNT = Number(least=2, whole=True, also=(None,))
_SHARE = Number(positive=True, below=1, also=(None,))
_RULES = {
    "repeats": COUNT,
    "test_size": _SHARE,
    "train_share": _SHARE,
    "seed": Number(whole=True, below=2**31),
}


@dataclass(frozen=True)
class Splitting:
    """How to split: as the target's test rows or the user's `folds` say, or else at random.

    A target that `is_forward` is split in time instead, and given splits must be forward too.
    Random splits are k-fold or, with a `test_size`, a hold-out instead. Repeat r is seeded
    with ``seed + r``, so more repeats add splits and change none.
    """

    folds: Folds = None
    repeats: int = 1
    test_size: float | None = None
    train_share: float | None = None
    """Train on only this share of each training set, as for a learning curve."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name, rule in _RULES.items():
            if (value := getattr(self, name)) not in rule:
                raise ValueError(f"{name} must be {rule}, not {value!r}.")
        if isinstance(self.folds, Iterable) and not isinstance(self.folds, str):
            object.__setattr__(self, "folds", list(self.folds))  # a generator runs only once
        elif not _is_splitter(self.folds) and self.folds not in _FOLD_COUNT:
            raise ValueError(
                "folds must be a whole number of at least 2, a scikit-learn splitter or a list of "
                f"(train, test) positions, not {self.folds!r}."
            )
        if self.folds not in _FOLD_COUNT and self.test_size:
            raise ValueError(f"The splits are given, so {option('test_size')} does not apply.")

    def of(self, target: Target, copies: Array | None = None) -> list[Split]:
        """The splits, as positions in the target. A row of weight 0 is in none.

        Random splits keep together a group, or else the rows that share a number in `copies`.
        """
        given = None if self.is_random(target) else self._given(target)
        return [
            (self._thinned(train, seed), test)
            for seed in range(self.seed, self.seed + self.repeats)
            for train, test in given or self._random(target, copies, seed)
        ]

    def is_random(self, target: Target) -> bool:
        return self._is_open(target) and not target.is_forward

    def _is_open(self, target: Target) -> bool:
        return self.folds in _FOLD_COUNT and not len(_test_rows(target))

    def describe(self, target: Target, subject: str = "") -> str:
        """In words, with a `subject` such as " on 60 rows" after the method's name."""
        grouped = "grouped " * (target.groups is not None)
        if n_test := len(_test_rows(target)):
            method, subject = f"A given split, with {n_test:,} of {len(target):,} rows to test", ""
        elif isinstance(self.folds, list):
            method = counted(len(self.folds), "given split")
        elif _is_splitter(self.folds):
            method = _name(self.folds)
        elif target.is_forward:
            method = f"{counted(len(self._forward(target)), 'split')} forward in time"
        elif self.test_size:
            method = f"random {grouped}hold-out of {100 * self.test_size:g}%"
        else:
            method = f"{self.folds or DEFAULT_FOLDS}-fold {grouped}cross-validation"
        is_drawn = self.repeats > 1 or (bool(self.test_size) and not target.is_forward)
        text = f"{self.repeats} x " * is_drawn + method + subject
        if self.train_share:
            text += f", training on {100 * self.train_share:g}% of the rest"
        return text + f", seed {self.seed}" * (self.is_random(target) or bool(self.train_share))

    def _random(self, target: Target, copies: Array | None, seed: int) -> list[Split]:
        rows = np.flatnonzero(target.weights)
        units, noun = (
            (copies, "distinct row") if target.groups is None else (target.groups, "group")
        )
        if units is None:
            n_units, noun, folding, shuffling = len(rows), "row", KFold, ShuffleSplit
        else:
            units = units[rows]
            n_units, folding, shuffling = len(np.unique(units)), GroupKFold, GroupShuffleSplit
        size, folds = f"The data has {counted(n_units, noun)}", self.folds or DEFAULT_FOLDS
        if self.test_size:
            if np.ceil(self.test_size * n_units) >= n_units:
                asked = option("test_size", self.test_size)
                raise ValueError(f"{size}, so {asked} leaves none to train on.")
            splitter = shuffling(1, test_size=self.test_size, random_state=seed)
        else:
            if folds > n_units:
                advice = f" Pass {option('folds', n_units)} or fewer." * (n_units > 1)
                raise ValueError(f"{size}, so it cannot be split into {folds} folds.{advice}")
            splitter = folding(folds, shuffle=True, random_state=seed)
        parts = splitter.split(rows, groups=units)
        return [(rows[np.sort(train)], rows[np.sort(test)]) for train, test in parts]

    def _forward(self, target: Target) -> list[Split]:
        rows = np.flatnonzero(target.weights)
        assert target.times is not None
        n_folds = 1 if self.test_size else self.folds or FORWARD_FOLDS
        splits = forward_splits(target.times[rows], n_folds, self.test_size or LATER_SHARE)
        if not splits:
            raise ValueError("All rows have the same time, so they cannot be split forward.")
        return [(rows[train], rows[test]) for train, test in splits]

    def _given(self, target: Target) -> list[Split]:
        if self.repeats > 1 and not self.train_share:
            fixed = "forward in time" if self._is_open(target) else "given"
            raise ValueError(
                f"The splits are {fixed}, so {option('repeats')} cannot draw new ones."
            )
        if self._is_open(target):
            return self._forward(target)
        if len(_test_rows(target)):
            if self.folds is not None or self.test_size:
                other = option("test_size" if self.test_size else "folds")
                raise ValueError(f"The test rows are given, so {other} does not apply.")
            pairs = [(np.logical_not(target.is_test), _test_rows(target))]  # type: ignore[arg-type]
        else:
            pairs = self.folds if isinstance(self.folds, list) else _split_by(self.folds, target)
        if not pairs:
            raise ValueError(f"{option('folds')} holds no split.")
        return [_checked(pair, target, f"Split {number}") for number, pair in enumerate(pairs)]

    def _thinned(self, train: Array, seed: int) -> Array:
        if self.train_share is None:
            return train
        kept = max(round(self.train_share * len(train)), 1)
        return np.sort(np.random.RandomState(seed).permutation(train)[:kept])


def _test_rows(target: Target) -> Array:
    return np.flatnonzero([] if target.is_test is None else target.is_test)


def _is_splitter(folds: Folds) -> bool:
    return hasattr(folds, "split") and not isinstance(folds, str | type)


def _name(splitter: Any) -> str:
    """With its settings, unless they are long or only its address in memory."""
    text = " ".join(repr(splitter).split())
    return type(splitter).__name__ if len(text) > 100 or text.startswith("<") else text


def _split_by(splitter: Any, target: Target) -> list[Any]:
    top_labels = np.nan_to_num(target.shares).argmax(axis=1)
    try:
        return list(splitter.split(target.shares, top_labels, target.groups))
    except ValueError as error:
        if target.groups is None and "groups" in str(error):
            raise ValueError(
                f"{type(splitter).__name__} needs groups, and the data has none. "
                "Give read_dataset a group column, or the Dataset its groups."
            ) from None
        raise ValueError(f"{type(splitter).__name__} cannot split the data: {error}") from None


def _checked(pair: Any, target: Target, name: str) -> Split:
    if not hasattr(pair, "__len__") or len(pair) != 2:
        raise ValueError(f"{name} is not a pair of training rows and test rows.")
    train, test = _rows(pair[0], target, name, "training"), _rows(pair[1], target, name, "test")
    uses = np.bincount(np.concatenate([train, test]))
    if uses.max() > 1:
        row = uses.argmax()
        fault = "both trains and tests on" if row in train and row in test else "repeats"
        raise ValueError(f"{name} {fault} row {row}.")
    if target.is_forward and (times := target.times) is not None:
        first, last = test[times[test].argmin()], train[times[train].argmax()]
        if times[last] >= times[first]:
            raise ValueError(
                f"{name} is not forward in time: it trains on row {last}, which is no earlier than "
                f"its test row {first}."
            )
    return train, test


def _rows(given: Data, target: Target, name: str, role: str) -> Array:
    rows = np.asarray(given)
    if rows.dtype == bool and rows.shape == (len(target),):
        rows = np.flatnonzero(rows)
    if not rows.size:
        raise ValueError(f"{name} has no {role} rows.")
    if rows.ndim != 1 or rows.dtype.kind not in "iu":
        raise ValueError(
            f"{name} must give its {role} rows as positions, or as a mask of all rows."
        )
    if (outside := rows[(rows < 0) | (rows >= len(target))]).size:
        raise ValueError(f"{name} has row {outside[0]}, but the rows are 0 to {len(target) - 1}.")
    if not target.weights[rows].any():
        raise ValueError(f"{name} has only {role} rows of weight 0.")
    return rows[target.weights[rows] > 0].astype(np.intp)
