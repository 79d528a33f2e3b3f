"""Classical, robust and clustered covariances, in the free parameters of a finished search."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ldlkit._support.arrays import dense, sums_by
from ldlkit._support.types import Array
from ldlkit.estimators.linear.classical.problem import Chunk, among
from ldlkit.estimators.linear.classical.search import Search

FEWEST = 5
"""With fewer rows or groups behind a flag, their residuals vanish and a sandwich is too thin."""


@dataclass(frozen=True)
class Covariances:
    by_kind: dict[str, Array]
    """The last is the default."""
    n_rows: int
    n_groups: int
    thin: Array
    """A mask of the flags that too few rows or groups have, for the last kind."""

    @classmethod
    def of(cls, search: Search) -> Self:
        free, groups = search.free, search.data.groups
        n_rows, meat, grouped = _score_sums(search)
        by_group = grouped[0][1] if grouped else meat[:0]
        meats: dict[str, tuple[Array, Any]] = {"robust": (meat, np.arange(len(search.data)))}
        if (n_groups := len(by_group)) > 1:
            correction = n_groups / (n_groups - 1) * (n_rows - 1) / max(n_rows - len(free), 1)
            meats["clustered"] = correction * by_group.T @ by_group, groups
        bread = search.inverse_hessian()
        by_kind, r = {"classical": bread}, search.coordinates.family.n_sloped
        for kind, (meat, units) in meats.items():
            meat = among(meat + np.diag(search.problem.unit * search.prior), free)
            by_kind[kind] = sandwich = bread @ meat @ bread
            thin = _thin_flags(search, units)
            if thin.any():
                places = np.flatnonzero(np.isin(free, np.flatnonzero(thin.repeat(r))))
                least = np.vdot(bread, meat) / len(free) * bread[places, places]
                sandwich[places, places] = np.maximum(sandwich[places, places], least)
        return cls(by_kind, int(n_rows), n_groups, thin)


def _score_sums(search: Search) -> tuple[Any, ...]:
    """The number of rows, the sum of their gradients' outer products, and any groups' gradients."""
    likelihood, parameters = search.likelihood, search.parameters

    def of_chunk(chunk: Chunk) -> tuple[Any, ...]:
        rows = chunk.regressors
        gradients = rows.row_gradients(likelihood(rows.scores(parameters), chunk.seen).slopes).T
        by_group = [] if chunk.groups is None else [(chunk.groups, gradients)]
        return len(gradients), gradients.T @ gradients, by_group

    return search.problem.fold(of_chunk, _joined)


def _joined(parts: Iterable[tuple[Any, ...]]) -> tuple[Any, ...]:
    """Gradients are added up by group as often as it takes to bound their memory."""
    n_rows, meat = 0, 0
    pending: list[tuple[Array, Array]] = []
    for more_rows, more_meat, by_group in parts:
        n_rows, meat, pending = n_rows + more_rows, meat + more_meat, pending + by_group
        if pending and sum(len(groups) for groups, _ in pending) > 2 * len(pending[0][0]) + 10_000:
            pending = [_by_group(pending)]
    return n_rows, meat, [_by_group(pending)] if pending else []


def _by_group(parts: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    groups, rows = map(np.concatenate, zip(*parts, strict=True))
    numbers, places = np.unique(groups, return_inverse=True)
    return numbers, sums_by(places, rows)


def _thin_flags(search: Search, units: Any) -> Array:
    thin, r = search.features.is_flag.copy(), search.coordinates.family.n_sloped
    if thin.any():
        thin &= np.isin(np.arange(len(thin)), search.free // r)
    for place in np.flatnonzero(thin):
        is_set = dense(search.data.X[:, [search.coordinates.columns[place]]])[:, 0] > 0
        rarer = is_set if is_set.mean() < 0.5 else ~is_set
        if search.data.whole and rarer.sum() < FEWEST:  # a sample cannot tell
            mean = search.coordinates.offset[place]
            thin[place] = min(mean, 1 - mean) * len(rarer) / search.data.share_of_whole < FEWEST
        else:
            thin[place] = min(len(np.unique(units[side])) for side in (rarer, ~rarer)) < FEWEST
    return thin
