"""The search for a few features, each of which adds to the others beyond doubt."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ldlkit._support.types import Array
from ldlkit.estimators.linear.selection.evidence import Evidence
from ldlkit.estimators.linear.selection.labels import LabelMoves
from ldlkit.estimators.linear.selection.named import Named
from ldlkit.estimators.linear.selection.regression import Caution, Regression

MOST_DOUBT = 0.05
MOST_DOUBT_OF_ANY = 0.01
"""Unless one feature is so sure, none is named: noise alone should hardly ever give a finding."""
MOST_NAMED = 100
_ROWS_FOR_A_FEATURE = 3
_STAND_IN = -2 * np.log(20)
"""A feature stands in for a named one if the rows are a twentieth as likely under it, or more."""


@dataclass(frozen=True)
class Findings:
    """The regression on the sure features, and the labels that they move."""

    fit: Regression
    moves: LabelMoves
    doubts: Array
    """About every feature, when it was last tested."""
    factor: Array
    """From the sure features' units to those of `fit`."""

    @classmethod
    def of(cls, evidence: Evidence, among: Array | bool = True, *, up_to_shift: bool) -> Self:
        """Moments propose the features, and the rows strike out those that stay in doubt."""
        start = evidence.regression()
        doubts = np.ones(len(start.squares))
        fit = _pruned(_grown(replace(start, squares=start.squares * among)), evidence, doubts)
        fit, caution = _confirmed(fit, evidence, doubts)
        moves = LabelMoves.of(fit, evidence.moments, caution, up_to_shift=up_to_shift)
        factor = evidence.scaling.factor[fit.features]
        return cls(start.on(*fit.chosen), moves, np.minimum(doubts, 1), factor)

    def split(self, coef: Array) -> tuple[Array, Array]:
        """W + M and W, from free coefficients of the sure features in the user's units."""
        total, specific = self.moves.split((coef / self.factor).T, self.fit.inverse)
        return total.T * self.factor, specific.T * self.factor

    def widened(self, values: Array) -> Array:
        """From a column for each sure feature to one for every feature."""
        whole = np.zeros((*values.shape[:-1], len(self.doubts)), values.dtype)
        whole[..., self.fit.features] = values
        return whole

    def named(self, *, is_refit: bool) -> Named:
        places = self.fit.features
        pairs = np.argwhere((self.fit.are_alike & (self.fit.swaps > _STAND_IN)).T)
        label_doubts = np.clip(self.moves.doubts.T, self.doubts[places], 1)
        return Named(
            common=self.widened(self.moves.is_specific.sum(axis=1) == 0),
            specific=self.widened(self.moves.is_specific.T),
            sureness=1 - self.doubts,
            label_sureness=self.widened(1 - label_doubts),
            stand_ins=np.column_stack([places[pairs[:, 0]], pairs[:, 1]]),
            is_refit=is_refit,
        )


def _grown(fit: Regression) -> Regression:
    """Entry is lenient, as a feature may show its strength only once others have joined it."""

    def larger(fit: Regression) -> Regression | None:
        grown = fit.grown()
        return grown if grown and grown.doubts(grown.caution)[-1] < 1 else None

    while len(fit.chosen) < min(MOST_NAMED, fit.n_rows // _ROWS_FOR_A_FEATURE):
        # Swaps get one turn for each size, as rounding can send them round in a circle.
        if not (grown := larger(fit) or larger(fit := _swapped(fit))):
            break
        fit = grown
    return fit


def _pruned(fit: Regression, evidence: Evidence, doubts: Array) -> Regression:
    """Without the features that even moments leave in doubt. Their `doubts` are filled in."""
    while (own := fit.doubts(fit.caution)).max(initial=0) > MOST_DOUBT:
        weakest = own.argmax()
        if own[weakest] < 1:
            by_rows = fit.doubts(evidence.caution(fit))[weakest]
            doubts[fit.features[weakest]] = max(own[weakest], by_rows)
        fit = _swapped(fit.without([weakest]))
    return fit


def _confirmed(fit: Regression, evidence: Evidence, doubts: Array) -> tuple[Regression, Caution]:
    """Without the features that the rows leave in doubt. All their `doubts` are filled in."""
    while True:
        # A sure feature stays so, as to strike out another only leaves more unexplained.
        own, before = fit.doubts(caution := evidence.caution(fit)), doubts[fit.features]
        doubts[fit.features] = own = np.where(before <= MOST_DOUBT, before, own)
        if n_in_doubt := np.count_nonzero(own > MOST_DOUBT):
            weakest = np.argsort(-own, kind="stable")[: max(n_in_doubt // 2, 1)]
            fit = fit.without(_unentangled(fit, weakest))
        elif fit.chosen and own.min() > MOST_DOUBT_OF_ANY:
            fit = fit.on()
        else:
            return fit, caution


def _unentangled(fit: Regression, places: Array) -> Array:
    """Those whose estimates follow no earlier one's: once that has gone, they may be cleared."""
    covariance = fit.inverse[np.ix_(places, places)]
    follows = 4 * covariance**2 > np.outer(*[covariance.diagonal()] * 2)
    return places[~np.tril(follows, -1).any(axis=1)]


def _swapped(fit: Regression) -> Regression:
    """An early choice may be a mere likeness of several true features, or a poor copy of one."""
    for _ in fit.chosen:
        feature, place = np.unravel_index(fit.swaps.argmax(), fit.swaps.shape)
        if fit.swaps[feature, place] < 0.01:
            break
        fit = fit.on(*fit.without([place]).chosen, int(feature))
    return fit
