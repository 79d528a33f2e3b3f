"""Which parameters the rows cannot tell from others, and how to say so."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ldlkit._support.arrays import dense
from ldlkit._support.names import listing
from ldlkit._support.types import Array
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.classical.problem import Coordinates, among, ordinary

_ALIASED = 1e-7
"""A feature is dropped if earlier ones leave no more than this share of its variance."""
_NEAR_COPY = 1e-3
_FEWEST_AS_REFERENCE = 30


@dataclass(frozen=True)
class Features:
    """The ordinary features that vary."""

    names: Array
    is_flag: Array
    constant: Array
    """The names of those that do not."""
    references: dict[str, int | None]
    """Of the columns that have rows with no level: its name, and its place if it has a flag."""

    @classmethod
    def of(cls, data: TrainingSet, coordinates: Coordinates) -> Self:
        names, X = data.feature_names, dense(data.X[:, coordinates.columns])
        if names is None:
            names = np.array([f"x{column}" for column in range(data.X.shape[1])])
        is_constant = ordinary(data, coordinates.choices)
        is_constant[coordinates.columns] = False
        is_flag = ((X == 0) | (X == 1)).all(axis=0)
        names, constant = names[coordinates.columns], names[is_constant]
        references = _references(names, X, coordinates.offset, len(data) / data.share_of_whole)
        return cls(names, is_flag, constant, dict(references))


def _references(
    names: Array, X: Array, means: Array, n_rows: float
) -> Iterator[tuple[str, int | None]]:
    """A table gives a rare level no flag. Too few such rows would make a poor reference for all
    other levels, and for new ones, so they join the most common.
    """
    levels = defaultdict(list)
    for place, name in enumerate(names.tolist()):
        if " = " in name:
            levels[name.partition(" = ")[0]].append(place)
    for column, places in levels.items():
        rest, top = 1 - means[places].sum(), places[means[places].argmax()]
        if rest > 1e-9 and np.isin(X[:, places].sum(axis=1), [0, 1]).all():
            if len(places) > 1 and rest < min(_FEWEST_AS_REFERENCE / n_rows, means[top]):
                yield f"{names[top]} or a rare one", top
            else:
                yield f"{column} = any other", None


class Aliasing:
    """As in R, of terms that follow from each other the last is dropped.

    Flags come after amounts and from rare to common, so the reference level is the most common.
    """

    def __init__(self, information: Array, coordinates: Coordinates, features: Features) -> None:
        self._features, self._coordinates = features, coordinates
        r, end, n_columns = coordinates.family.n_sloped, coordinates.n_slopes, len(features.names)
        ranking = np.argsort(features.is_flag * coordinates.offset.round(12), kind="stable")
        if features.references:
            ranking = ranking[[place not in features.references.values() for place in ranking]]
        weights = ranking[:, None] * r + np.arange(r)
        shared, intercepts = np.arange(n_columns * r, end), np.arange(end, len(information))

        by_score = np.vstack([intercepts[:r], weights])
        self._gram = information[by_score[:, None], by_score].sum(axis=2)
        self._kept, self._columns = _independent(self._gram), np.append(-1, ranking)
        order = np.concatenate([intercepts, shared, weights[self._kept[1:]].ravel()])
        # Only offers and shared effects can alias a term whose feature is not.
        fine = _independent(among(information, order)) if coordinates.choices else order >= 0
        self.free, self.unsupported = np.sort(order[fine]), np.sort(order[~fine])

    def notes(self) -> tuple[list[str], list[str]]:
        """What is routine, and what deserves a warning. Tables abound in flags that are copies."""
        names, is_flag = self._features.names, self._features.is_flag
        kept, dropped = np.flatnonzero(self._kept), np.flatnonzero(~self._kept)
        inverse = np.linalg.inv(among(self._gram, kept))
        references, copies = list(self._features.references), defaultdict(list)
        for place, column in zip(dropped, self._columns[dropped], strict=True):
            parts = inverse @ self._gram[kept, place]
            sources = np.sort(self._columns[kept[1:][abs(parts[1:]) > 1e-3]])
            if self._are_levels(np.append(sources, column)):
                references.append(names[column])
            else:
                named = listing(names[sources], 4) or "the labels on offer"
                copies[named, is_flag[column]].append(names[column])
        inflation = self._gram.diagonal()[kept] * inverse.diagonal()
        near = names[np.sort(self._columns[kept[1:][inflation[1:] > 1 / _NEAR_COPY]])]
        found = {
            "Reference levels": references,
            "Dropped, as they never vary": self._features.constant,
            "Nearly collinear, so that only their joint effect is well known": near,
        }
        routine = [f"{what}: {listing(which, 20)}." for what, which in found.items() if len(which)]
        doubts: list[str] = []
        for (named, of_flags), copied in copies.items():
            note = f"Dropped, as collinear with {named}: {listing(copied)}."
            (routine if of_flags else doubts).append(note)
        return routine, doubts

    def _are_levels(self, columns: Array) -> bool:
        """Whether these are flags that share out the rows among them."""
        means = self._coordinates.offset[columns]
        return bool(self._features.is_flag[columns].all() and abs(means.sum() - 1) < 1e-9)


def _independent(gram: Array) -> Array:
    """Whether each column adds to those before it: the pivots of Cholesky's factor say."""
    sizes = gram.diagonal()
    is_seen = sizes > 1e-13 * sizes.max()
    factors = is_seen / np.sqrt(np.where(is_seen, sizes, 1))
    correlations = gram * factors * factors[:, None] + 1e-11 * np.eye(len(gram))
    return np.linalg.cholesky(correlations).diagonal() ** 2 > _ALIASED
