"""Blocks of words or of embeddings as a few scores each, for AutoLDL's members to learn from.

Networks and trees would be slow and poor on thousands of weak features. On the scores they are
quick, weigh the blocks and the other columns, and bend what is only linear in each block.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from scipy import sparse

from ldlkit._support.arrays import dense
from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.auto.block_scores import Known, LinearScorer, linear_scores
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.networks.ensemble import DistributionNetwork
from ldlkit.estimators.pilot import filled
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.training.roles import Roles, Span
from ldlkit.training.scaling import best_storage
from ldlkit.training.splits import Split

_ROWS_FOR_THREE_FOLDS = 20_000
_NARROWEST_FOUND = 200
_ROWS_A_WEIGHT = 10


@storable("network-scorer", span="span", network="network")
@dataclass(frozen=True)
class NetworkScorer:
    span: Span
    network: DistributionNetwork

    def scores(self, X: Matrix) -> Array:
        return _as_scores(self.network._distribution(dense(X[:, slice(*self.span)])))


Fit: TypeAlias = tuple[LinearScorer | NetworkScorer, list[Array]]


@storable("condenser", plain="plain", scorers="scorers")
@dataclass(frozen=True)
class Condenser:
    plain: Array
    """The features that are in no block, and come first."""
    scorers: list[LinearScorer | NetworkScorer]
    """Only of the blocks that were of use."""

    def apply(self, X: Matrix) -> Matrix:
        return _side_by_side(X[:, self.plain], [scorer.scores(X) for scorer in self.scorers])


def condensed(data: TrainingSet) -> tuple[Condenser | None, TrainingSet]:
    """The same rows in the same folds, with held-out scores in the place of any blocks."""
    spans = list(data.roles.blocks.values()) or _unmarked_blocks(data)
    if not spans:
        return None, data
    plain = np.setdiff1d(range(data.X.shape[1]), np.r_[*(slice(*span) for span in spans)])
    X, roles = data.X[:, plain], _renumbered(data.roles, plain)
    grouped = data.with_target(groups=HeldOut(replace(data, splits=None)).units)
    narrow = replace(grouped, X=_side_by_side(X, []), roles=roles, feature_names=None, whole=None)
    fits = _fits(data, spans, narrow) if HeldOut(narrow).possible else []
    condenser = Condenser(plain, [scorer for scorer, _ in fits])
    scores = [each for _, sets in fits for each in sets]
    roles = _with_shared_effects(roles, scores, len(plain), data.n_labels)

    def narrowed(rows: TrainingSet) -> TrainingSet:
        return replace(rows, X=condenser.apply(rows.X), roles=roles)

    whole = data.reweighted(narrowed).whole if data.whole else None
    return condenser, replace(narrow, X=_side_by_side(X, scores), roles=roles, whole=whole)


def _fits(data: TrainingSet, spans: list[Span], narrow: TrainingSet) -> list[Fit]:
    """Each block by itself, if it tells what a linear model of the `narrow` rows cannot."""
    units, fits = HeldOut(replace(narrow, splits=None)).units, list[Fit]()
    known = Known.of(narrow, _folds_for_every_row(narrow, units))
    for span in spans:
        if fit := linear_scores(data, span, known, units):
            fits.append(fit)
        is_embedding = (data.spread.mean[slice(*span)] < 0).any()
        # Each network learns from all folds but one, and so from later rows too.
        if fit and is_embedding and not data.target.is_forward:
            fits.append(_network_scores(data, span, narrow, known.splits))
    return fits


def _side_by_side(plain: Matrix, scores: list[Array]) -> Matrix:
    if not plain.shape[1] and not scores:
        return np.zeros((plain.shape[0], 1))
    if sparse.issparse(plain):
        return best_storage(sparse.hstack([plain, *map(sparse.csr_array, scores)], "csr"))
    return best_storage(np.hstack([plain, *scores]))


def _unmarked_blocks(data: TrainingSet) -> list[Span]:
    """TF-IDF features from any Pipeline: many fractions, mostly zero, in rows of one length."""
    mean = data.spread.mean
    are_fractions = data.spread.std**2 + mean**2 <= 0.99 * mean
    runs = np.flatnonzero(np.diff(are_fractions, prepend=False, append=False)).reshape(-1, 2)

    def are_terms(start: int, stop: int) -> bool:
        some = sparse.csr_array(data.X[:1000, start:stop])
        squares = some.power(2).sum(axis=1)
        have_one_length = np.mean(np.isclose(squares, squares.max()) & (squares > 0)) > 0.5
        return bool(have_one_length and some.nnz < 0.2 * np.prod(some.shape))

    wide = [(start, stop) for start, stop in runs.tolist() if stop - start >= _NARROWEST_FOUND]
    return [span for span in wide if are_terms(*span)]


def _folds_for_every_row(data: TrainingSet, units: Array) -> list[Split]:
    """Those of tuning. Rows that they never test, such as the earliest, score one another."""
    n_folds = 3 if len(data) > _ROWS_FOR_THREE_FOLDS else 5
    held_out = HeldOut(data, n_folds, enough=len(data))
    rest = np.setdiff1d(range(len(data)), held_out.rows)
    masks = [units[rest] % n_folds == fold for fold in range(n_folds)]
    more = [(rest[~mask], rest[mask]) for mask in masks if mask.any() and not mask.all()]
    return held_out.splits + more


def _network_scores(data: TrainingSet, span: Span, narrow: TrainingSet, splits: list[Split]) -> Fit:
    network = DistributionNetwork(int(np.clip(len(splits), 2, 5)))
    rows = replace(filled(narrow), X=dense(data.X[:, slice(*span)]), roles=Roles(), splits=splits)
    scores = np.zeros(rows.D.shape)
    scores[HeldOut(rows).rows] = _as_scores(network._fit_as_member(rows))
    return NetworkScorer(span, network), [scores]


def _as_scores(shares: Array) -> Array:
    logs = np.log(np.maximum(shares, 1e-4))
    return logs - logs.mean(axis=1, keepdims=True)


def _with_shared_effects(roles: Roles, scores: list[Array], start: int, n_labels: int) -> Roles:
    """Few rows could not show which score is which label's, so the members are told."""
    widths = [each.shape[1] for each in scores]
    if not scores or len(scores[0]) > _ROWS_A_WEIGHT * sum(widths) * n_labels:
        return roles
    families = {
        f"scores {number}": np.arange(first, stop)
        for number, (first, stop) in enumerate(pairwise(np.cumsum([start, *widths])))
        if stop - first == n_labels
    }
    return replace(roles, per_label=roles.per_label | families)


def _renumbered(roles: Roles, plain: Array) -> Roles:
    def moved(positions: Array) -> Array:
        return np.where(positions < 0, -1, plain.searchsorted(positions))

    return replace(
        roles,
        available=None if roles.available is None else moved(roles.available),
        per_label={name: moved(positions) for name, positions in roles.per_label.items()},
        previous=None if roles.previous is None else moved(roles.previous),
        time=None if roles.time is None else int(plain.searchsorted(roles.time)),
        series=roles.series and tuple(plain.searchsorted(roles.series).tolist()),
        blocks={},
    )
