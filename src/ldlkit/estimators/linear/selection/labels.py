"""Which labels a chosen feature moves: a few of its own, or all of them together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc, gammaln, stdtr

from ldlkit._support.types import Array
from ldlkit.estimators.linear.selection.regression import Caution, Regression
from ldlkit.optim.features.moments import Moments
from ldlkit.relevance import largest

_SLIGHT = 0.1
"""Of a feature's largest effect, how much the labels that it leaves alone may typically move."""
_LEAST_P_TO_ZERO = 0.01


@dataclass(frozen=True)
class LabelMoves:
    """A row for each chosen feature of a regression, and a column for each label."""

    is_specific: Array
    """The labels that a feature is named for. A common feature has none."""
    is_pure: Array
    """For each feature, whether it is specific and the other labels show no sign of moving."""
    doubts: Array
    """A bound on the chance that any label which stays looks as much moved."""
    noise: Array
    """Each label's residual variance."""
    up_to_shift: bool
    """Whether a number added to all scores changes nothing, as under a softmax. If not, a
    feature's effects sum to zero, and so it moves two labels at least."""

    @classmethod
    def of(cls, fit: Regression, moments: Moments, caution: Caution, *, up_to_shift: bool) -> Self:
        (inflation, freedom), cross = caution, moments.cross[fit.features]
        effects, totals = fit.inverse @ cross, moments.label_covariance.diagonal()
        noise = totals * moments.total_weight - np.vecdot(effects.T, cross.T)
        noise = np.maximum(noise, 1e-8 * totals.max() * moments.total_weight)
        variances = np.outer(fit.inverse.diagonal() * inflation / fit.freedom, noise)
        if up_to_shift:
            effects = effects - np.median(effects, axis=1, keepdims=True)
        squares = effects**2
        slight = _SLIGHT**2 * squares.max(axis=1, keepdims=True)
        is_specific = _fewest_that_tell(squares / (variances + slight), 1 if up_to_shift else 2)
        evidence, rest = squares / variances, ~is_specific
        is_quiet = chdtrc(rest.sum(axis=1), (evidence * rest).sum(axis=1)) > _LEAST_P_TO_ZERO
        doubts = 2 * len(noise) * stdtr(freedom[:, None], -np.sqrt(evidence))
        return cls(is_specific, is_specific.any(axis=1) & is_quiet, doubts, noise, up_to_shift)

    def split(self, weights: Array, inverse: Array) -> tuple[Array, Array]:
        """The nearest weights in which pure features move only their labels, and their part W.

        Nearness is in the predictions; `inverse` is that of the features' X'X.
        """
        pure = np.flatnonzero(self.is_pure)
        if pure.size:
            gram = np.linalg.inv(inverse[np.ix_(pure, pure)])
            bases = [self._basis(labels) for labels in self.is_specific[pure]]
            owners = np.repeat(np.arange(len(pure)), [len(basis) for basis in bases])
            moves = np.vstack(bases)
            weighted = moves / self.noise
            amounts = np.linalg.solve(
                gram[np.ix_(owners, owners)] * (weighted @ moves.T),
                np.vecdot((gram @ weights[pure])[owners], weighted),
            )
            allowed = (owners == np.arange(len(pure))[:, None]) * amounts @ moves
            weights = weights + inverse[:, pure] @ gram @ (allowed - weights[pure])
        rest = ~self.is_specific
        if self.up_to_shift:
            weights = weights - weights.mean(axis=1, keepdims=True, where=rest)
        weights = np.where(rest & self.is_pure[:, None], 0, weights)
        return weights, np.where(rest, 0, weights)

    def _basis(self, labels: Array) -> Array:
        """Rows that span the effects which move only these labels."""
        own = np.eye(len(labels))[labels]
        return np.vstack([own, np.ones(len(labels))]) if self.up_to_shift else own[1:] - own[0]


def _fewest_that_tell(evidence: Array, fewest: int) -> Array:
    """In each row of squared z values, the few labels that describe it more briefly than all do.

    A description pays for what it leaves out, for each size that it states, and for saying which
    labels it means. It may name half of them.
    """
    n_labels = evidence.shape[1]
    counts = np.arange(fewest, max(fewest, n_labels // 2) + 1)
    counts = np.append(counts[(counts < n_labels) & (n_labels > 2)], n_labels)
    told = (-np.sort(-evidence, axis=1)).cumsum(axis=1)[:, counts - 1]
    sizes = np.maximum(np.minimum(counts - (fewest - 1), n_labels - 1), 1)
    ways = gammaln(n_labels + 1) - gammaln(counts + 1) - gammaln(n_labels - counts + 1)
    costs = sizes * (1 + np.log1p(evidence.max(axis=1, keepdims=True))) + 2 * ways - told
    best = counts[costs.argmin(axis=1)]
    return largest(evidence, best % n_labels)
