"""Blocks of words or of embeddings as a few scores each, for AutoLDL's members to learn from.

Networks and trees would be slow and poor on thousands of weak features. On the scores they are
quick, weigh the blocks and the other columns, and bend what is only linear in each block.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ldlkit._support.state import storable
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.auto.block_scores import BlockScores, cross_fit
from ldlkit.estimators.auto.softmax import BlendedSoftmax
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.training.roles import Roles, Span
from ldlkit.training.scaling import best_storage
from ldlkit.training.splits import Split

_ROWS_FOR_THREE_FOLDS = 20_000
_NARROWEST_FOUND = 200


@storable("condenser", plain="plain", blocks="blocks")
@dataclass(frozen=True)
class Condenser:
    plain: Array
    """The features that are in no block, and come first."""
    blocks: list[BlockScores]
    """Only those that were of use."""

    def apply(self, X: Matrix) -> Matrix:
        return _side_by_side(X[:, self.plain], [block.of(X) for block in self.blocks])


def condensed(data: TrainingSet) -> tuple[Condenser | None, TrainingSet]:
    """The same rows in the same folds, with held-out scores in the place of any blocks."""
    spans = list(data.roles.blocks.values()) or _unmarked_blocks(data)
    if not spans:
        return None, data
    plain = np.setdiff1d(range(data.X.shape[1]), np.r_[*(slice(*span) for span in spans)])
    units, X = HeldOut(replace(data, splits=None)).units, data.X[:, plain]
    roles = _renumbered(data.roles, plain)
    narrow = replace(data.with_target(groups=units), roles=roles, feature_names=None, whole=None)
    narrow, fits = replace(narrow, X=_side_by_side(X, [])), []
    if HeldOut(narrow).possible:
        splits = _folds_for_every_row(narrow, units)
        known = _from_plain_features(replace(narrow, splits=splits))
        fits = [fit for span in spans if (fit := cross_fit(data, span, known, splits, units))]
    condenser = Condenser(plain, [scorer for scorer, _ in fits])
    if data.whole:
        narrow = replace(narrow, whole=_condensed_blocks(data, condenser, roles).whole)
    return condenser, replace(narrow, X=_side_by_side(X, [scores for _, scores in fits]))


def _side_by_side(plain: Matrix, scores: list[Array]) -> Matrix:
    if not plain.shape[1] and not scores:
        return np.zeros((plain.shape[0], 1))
    if sparse.issparse(plain):
        return best_storage(sparse.hstack([plain, *map(sparse.csr_array, scores)], "csr"))
    return best_storage(np.hstack([plain, *scores]))


def _unmarked_blocks(data: TrainingSet) -> list[Span]:
    """TF-IDF features from any Pipeline: many fractions side by side, in rows of one length."""
    if not sparse.issparse(data.X):
        return []
    mean = data.spread.mean
    are_fractions = data.spread.std**2 + mean**2 <= 0.99 * mean
    runs = np.flatnonzero(np.diff(are_fractions, prepend=False, append=False)).reshape(-1, 2)

    def has_one_length(start: int, stop: int) -> bool:
        squares = data.X[:1000, start:stop].power(2).sum(axis=1)
        return bool(np.mean(np.isclose(squares, squares.max()) & (squares > 0)) > 0.5)

    wide = [(start, stop) for start, stop in runs.tolist() if stop - start >= _NARROWEST_FOUND]
    return [span for span in wide if has_one_length(*span)]


def _folds_for_every_row(data: TrainingSet, units: Array) -> list[Split]:
    """Those of tuning. Rows that they never test, such as the earliest, score one another."""
    n_folds = 3 if len(data) > _ROWS_FOR_THREE_FOLDS else 5
    held_out = HeldOut(data, n_folds, enough=len(data))
    rest = np.setdiff1d(range(len(data)), held_out.rows)
    masks = [units[rest] % n_folds == fold for fold in range(n_folds)]
    more = [(rest[~mask], rest[mask]) for mask in masks if mask.any() and not mask.all()]
    return held_out.splits + more


def _from_plain_features(data: TrainingSet) -> Array:
    """Held-out scores, beyond which a block must be of use."""
    data = data.with_target(is_forward=False)
    shares = data.roles.offered(np.tile(data.mean, (len(data), 1)), data.X)
    shares[HeldOut(data).rows] = BlendedSoftmax()._fit_as_member(data)
    return np.log(np.maximum(shares, 1e-12))


def _condensed_blocks(data: TrainingSet, condenser: Condenser, roles: Roles) -> TrainingSet:
    return data.reweighted(lambda rows: replace(rows, X=condenser.apply(rows.X), roles=roles))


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
