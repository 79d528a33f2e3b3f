"""How the rows' true shares lie around a model's predictions, and what votes add to that."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import digamma, expit, gammaln, logit, softmax

from ldlkit._support.types import Array
from ldlkit.training.dispersion import overdispersion

_MOST_KINDS = 8
_CELLS_SEEN = 20_000
_FEWEST_SEEN = 300
_LEAST_SHARE = 1e-9
_TILT_VARIANCE = 4.0
_POWER_VARIANCE = 0.25


@dataclass(frozen=True)
class Belief:
    """What is known of each row's true shares: a mixture of Dirichlet distributions."""

    chances: Array
    """kinds x rows."""
    alpha: Array
    """kinds x labels x rows; 0 for a label that is not on offer."""

    def moments(self) -> tuple[Array, Array]:
        """Each share's mean and variance, as rows x labels."""
        total = self.alpha.sum(axis=1, keepdims=True)
        means, chances = self.alpha / total, self.chances[:, None]
        mean = (chances * means).sum(axis=0)
        variance = chances * (means * (1 - means) / (total + 1) + (means - mean) ** 2)
        return mean.T, variance.sum(axis=0).T

    def draw(self, rows: Array, rng: np.random.Generator) -> Array:
        """Possible true shares for these rows."""
        kinds = (rng.random(len(rows)) > self.chances[:-1, rows].cumsum(axis=0)).sum(axis=0)
        # A row has a vote, so one alpha is at least 1, and the sum does not underflow.
        amounts = rng.standard_gamma(self.alpha[kinds, :, rows])
        return amounts / amounts.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class SharePrior:
    """A row is of one of a few kinds, such as clear-cut, contested, or more positive than it seems.

    A row of kind k has the true shares Dirichlet(size[k] * softmax(power * log P + tilt[k])).
    Several kinds follow truths that are no Dirichlet, and let a vote for one label speak for
    those that go with it, such as its neighbours on a scale.
    """

    power: float
    kinds: Array
    """A row for each kind: the log of its odds, the log of its size, and its tilt."""

    @classmethod
    def of(cls, counts: Array, P: Array) -> "SharePrior":
        """From votes that the predictions P did not see. Kinds are added while they pay."""
        rows = _Rows.sample(counts, P)
        votes = rows.counts.sum(axis=0)
        rho = overdispersion((rows.counts / votes).T, rows.P.T, votes, rows.weights)
        start = np.r_[0, -logit(np.clip(rho, 1e-6, 0.9)), np.zeros(P.shape[1])]
        best, loss = cls(1.0, start[None])._fitted(rows)
        while len(best.kinds) < _MOST_KINDS:
            richer, its_loss = best._split(rows)._fitted(rows)
            if loss - its_loss < richer._n_free - best._n_free:  # Akaike's criterion
                break
            best, loss = richer, its_loss
        return best

    def given(self, counts: Array, P: Array) -> Belief:
        rows = _Rows.of(counts, P, np.ones(len(P)))
        alpha = self._alpha(rows)
        return Belief(softmax(self._log_chances(rows, alpha), axis=0), alpha + rows.counts)

    @property
    def _n_free(self) -> int:
        """A lone kind is not tilted, so that a few votes cannot undo the model."""
        return self.kinds.size if len(self.kinds) > 1 else 2

    def _alpha(self, rows: "_Rows") -> Array:
        tilted = np.exp(self.kinds[:, 2:, None]) * (np.exp(self.power * rows.logs) * (rows.P > 0))
        return tilted * (np.exp(self.kinds[:, 1:2]) / tilted.sum(axis=1))[:, None]

    def _log_chances(self, rows: "_Rows", alpha: Array) -> Array:
        """Of each kind together with each row's votes, but for a constant."""
        odds, size = self.kinds[:, :1], np.exp(self.kinds[:, 1:2])
        voted = alpha[:, rows.labels, rows.rows]
        of_labels = gammaln(voted + rows.sizes) - gammaln(voted)
        of_totals = (gammaln(size) - gammaln(size + rows.totals))[:, rows.total_of_row]
        of_rows = [np.bincount(rows.rows, each, len(rows.weights)) for each in of_labels]
        return odds - np.logaddexp.reduce(odds) + of_totals + of_rows

    def _slopes(self, rows: "_Rows", alpha: Array, members: Array) -> Array:
        """Of the log-likelihood in log alpha, times how far each row belongs to each kind."""
        size, voted = np.exp(self.kinds[:, 1:2]), alpha[:, rows.labels, rows.rows]
        slopes = np.zeros_like(alpha)
        slopes[:, rows.labels, rows.rows] = digamma(voted + rows.sizes) - digamma(voted)
        slopes += (digamma(size) - digamma(size + rows.totals))[:, None, rows.total_of_row]
        return slopes * alpha * members[:, None]

    def _loss(self, rows: "_Rows") -> tuple[float, Array]:
        """Minus the log posterior, and its gradient."""
        alpha = self._alpha(rows)
        joint = self._log_chances(rows, alpha)
        top = joint.max(axis=0)
        chances = np.exp(joint - top)
        members = chances * (rows.weights / (total := chances.sum(axis=0)))
        slopes = self._slopes(rows, alpha, members)
        odds, sizes, tilts = self.kinds[:, 0], self.kinds[:, 1], self.kinds[:, 2:]
        in_size = slopes.sum(axis=1)
        in_scores = slopes - alpha * (in_size / np.exp(sizes)[:, None])[:, None]
        # The prior keeps rho = 1 / (1 + size) off 0 and 1, so that few rows claim no certainty.
        prior = np.sum(sizes - 2 * np.logaddexp(0, sizes))
        prior -= (np.sum(tilts**2) / _TILT_VARIANCE + (self.power - 1) ** 2 / _POWER_VARIANCE) / 2
        in_power = np.vdot(in_scores.sum(axis=0), rows.logs) - (self.power - 1) / _POWER_VARIANCE
        in_kinds = np.c_[
            members.sum(axis=1) - softmax(odds) * rows.weights.sum(),
            in_size.sum(axis=1) + 1 - 2 * expit(sizes),
            in_scores.sum(axis=2) - tilts / _TILT_VARIANCE,
        ]
        return -rows.weights @ (top + np.log(total)) - prior, -np.r_[in_power, in_kinds.ravel()]

    def _fitted(self, rows: "_Rows") -> tuple["SharePrior", float]:
        def unpacked(values: Array) -> SharePrior:
            return SharePrior(values[0], values[1:].reshape(self.kinds.shape))

        found = minimize(
            lambda values: unpacked(values)._loss(rows),
            np.r_[self.power, self.kinds.ravel()],
            method="L-BFGS-B",
            jac=True,
            bounds=[(0, 5)]
            + [(-20, 20)] * self._n_free
            + [(0, 0)] * (self.kinds.size - self._n_free),
            options={"maxiter": 100, "maxcor": 30, "ftol": 1e-7},
        )
        return unpacked(found.x), found.fun

    def _split(self, rows: "_Rows") -> "SharePrior":
        """Each kind in two, which part in size, and along the main direction of its errors."""
        alpha = self._alpha(rows)
        members = softmax(self._log_chances(rows, alpha), axis=0) * rows.weights
        size = alpha.sum(axis=1, keepdims=True)
        errors = np.sqrt((alpha + rows.counts) / (size + rows.counts.sum(axis=0)))
        errors -= np.sqrt(alpha / size)
        scatter = (errors * members[:, None]) @ errors.transpose(0, 2, 1)
        variances, directions = np.linalg.eigh(scatter / (members.sum(axis=1) + 1)[:, None, None])
        tilts = directions[:, :, -1] * np.sqrt(np.abs(variances[:, -1:]) * alpha.shape[1]) * 2
        step = np.c_[np.zeros(len(tilts)), np.full(len(tilts), 0.5), tilts]
        return SharePrior(self.power, np.r_[self.kinds + step, self.kinds - step])


@dataclass(frozen=True)
class _Rows:
    """Votes and predictions as labels x rows, with what each step of a fit needs of them."""

    counts: Array
    P: Array
    weights: Array
    logs: Array
    labels: Array
    rows: Array
    sizes: Array
    """With `labels` and `rows`, the counts that are not zero."""
    totals: Array
    total_of_row: Array

    @classmethod
    def of(cls, counts: Array, P: Array, weights: Array) -> Self:
        counts, P = counts.T.copy(), P.T.copy()
        total_of_row, totals = pd.factorize(counts.sum(axis=0))
        logs = np.log(np.maximum(P, _LEAST_SHARE))
        labels, rows = counts.nonzero()
        return cls(
            counts, P, weights, logs, labels, rows, counts[labels, rows], totals, total_of_row
        )

    @classmethod
    def sample(cls, counts: Array, P: Array) -> Self:
        """Equal rows once. Of too many, some at random; those with a single vote come last."""
        rng, votes = np.random.default_rng(0), counts.sum(axis=1)
        most = max(_CELLS_SEEN // P.shape[1], _FEWEST_SEEN)
        rows = rng.permutation(np.flatnonzero(votes))
        rows = rows[np.argsort(votes[rows] <= 1, kind="stable")][: 50 * most]
        first, copies = distinct_rows(np.c_[counts[rows], P[rows]])
        n_seen = first[most] if len(first) > most else len(rows)
        rows = rows[first[:most]]
        return cls.of(counts[rows], P[rows], np.bincount(copies[:n_seen]).astype(float))


def distinct_rows(values: Array) -> tuple[Array, Array]:
    """Where each distinct row first stands, in rising order; and which of them each row is."""
    which = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(values), index=False))[0]
    return np.unique(which, return_index=True)[1], which
