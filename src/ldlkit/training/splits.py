"""Dividing rows into those to train on and those to test on."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.model_selection import GroupKFold, GroupShuffleSplit, KFold, ShuffleSplit

from ldlkit._support.rules import COUNT, Number
from ldlkit._support.types import Array
from ldlkit.training.target import Target

Split: TypeAlias = tuple[Array, Array]
"""The positions of the training rows and of the test rows."""

Folds: TypeAlias = Any
"""A number of folds, a scikit-learn splitter, or a list of `Split`s."""

_SHARE = Number(positive=True, below=1, also=(None,))
_RULES = {
    "repeats": COUNT,
    "test_size": _SHARE,
    "train_share": _SHARE,
    "seed": Number(whole=True, below=2**31),
}


@dataclass(frozen=True)
class Splitting:
    """Repeated k-fold cross-validation or, with a `test_size`, repeated random hold-out.

    Repeat r is seeded with ``seed + r``, so more repeats add splits and change none.
    """

    folds: Folds = 10
    repeats: int = 1
    test_size: float | None = None
    train_share: float | None = None
    """Train on only this share of each training set, as for a learning curve."""
    seed: int = 0

    def __post_init__(self) -> None:
        for name, rule in _RULES.items():
            if (value := getattr(self, name)) not in rule:
                raise ValueError(f"{name} must be {rule}, not {value!r}.")
        if not hasattr(self.folds, "split") and self.folds not in (
            rule := Number(least=2, whole=True)
        ):
            raise ValueError(f"folds must be {rule}, not {self.folds!r}.")

    def of(self, target: Target) -> list[Split]:
        return [
            (self._thinned(train, seed), test)
            for seed in range(self.seed, self.seed + self.repeats)
            for train, test in self._once(target, seed)
        ]

    def __str__(self) -> str:
        if self.test_size:
            text = f"{self.repeats} x random hold-out of {100 * self.test_size:g}%"
        else:
            text = f"{self.repeats} x " * (self.repeats > 1) + f"{self.folds}-fold cross-validation"
        if self.train_share:
            text += f", training on {100 * self.train_share:g}% of the rest"
        return f"{text}, seed {self.seed}"

    def _once(self, target: Target, seed: int) -> list[Split]:
        if hasattr(self.folds, "split"):
            return list(self.folds.split(target.shares, groups=target.groups))
        if self.test_size:
            return [hold_out(target, self.test_size, seed)]
        return k_fold(target, self.folds, seed)

    def _thinned(self, train: Array, seed: int) -> Array:
        if self.train_share is None:
            return train
        kept = max(round(self.train_share * len(train)), 1)
        return np.sort(np.random.RandomState(seed).permutation(train)[:kept])


def k_fold(target: Target, folds: int, seed: int) -> list[Split]:
    """``KFold(folds, shuffle=True, random_state=seed)``, or `GroupKFold` if there are groups."""
    n_units, units = _independent_units(target)
    if not 2 <= folds <= n_units:
        raise ValueError(
            f"The data has {n_units} {units}, so it cannot be split "
            f"into {folds} folds. There must be at least 2, and no empty one."
        )
    splitter = (KFold if target.groups is None else GroupKFold)(
        folds, shuffle=True, random_state=seed
    )
    return list(splitter.split(np.arange(len(target)), groups=target.groups))


def hold_out(target: Target, test_size: float, seed: int) -> Split:
    """One `ShuffleSplit`, or `GroupShuffleSplit` if there are groups, with its rows in order."""
    n_units, units = _independent_units(target)
    if np.ceil(test_size * n_units) >= n_units:
        raise ValueError(
            f"The data has {n_units} {units}, so test_size={test_size} leaves none to train on."
        )
    splitter = (ShuffleSplit if target.groups is None else GroupShuffleSplit)(
        1, test_size=test_size, random_state=seed
    )
    train, test = next(splitter.split(np.arange(len(target)), groups=target.groups))
    return np.sort(train), np.sort(test)


def _independent_units(target: Target) -> tuple[int, str]:
    if target.groups is None:
        return len(target), "rows"
    return len(np.unique(target.groups)), "groups"
