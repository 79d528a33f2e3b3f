"""Bayes' rule with a Gaussian for each label."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np

from ldlkit._support.arrays import dense
from ldlkit._support.state import storable, stores
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import (
    Choice,
    DistributionLearner,
    Method,
    Number,
    TrainingSet,
    register,
)
from ldlkit.estimators.linear.engine import Softmax
from ldlkit.estimators.papers import GENG_2016
from ldlkit.estimators.tuning.held_out import quick_folds
from ldlkit.optim.features.spaces import Space
from ldlkit.simplex import softmax

_MAX_COVARIANCE_CELLS = 5 * 10**7
_SMOOTHINGS = np.array([1e9, 300, 100, 30, 10, 3, 1, 0.3, 0.1, 0.01])


@storable("gaussians", priors="priors", means="means", variances="variances", axes="axes")
@dataclass(frozen=True)
class Gaussians:
    """For each label a prior, a mean, and variances along `axes` (None for the features' own)."""

    priors: Array
    means: Array
    variances: Array
    axes: Array | None

    @classmethod
    def fit(cls, rows: Matrix, masses: Array, *, full: bool) -> Self:
        """Row i counts for label j with the weight `masses[i, j]`."""
        totals = masses.sum(axis=0) + 1e-9 * masses.mean()
        shares, priors = (masses / totals).T, totals / totals.sum()
        means = shares @ rows
        if not full:
            return cls(priors, means, np.maximum(shares @ rows**2 - means**2, 0), None)
        rows = dense(rows)
        deviations = ((rows - m) * np.sqrt(s)[:, None] for m, s in zip(means, shares, strict=True))
        variances, axes = np.linalg.eigh([part.T @ part for part in deviations])
        return cls(priors, means, np.maximum(variances, 0), axes)

    def log_joint(self, rows: Matrix, smoothings: Array) -> Array:
        """ln(prior * density) up to a constant: smoothings x n x m."""
        precisions = 1 / (self.variances + smoothings[:, None, None])
        if self.axes is None:
            flat, pulls = (
                p.reshape(-1, rows.shape[1]) for p in (precisions, precisions * self.means)
            )
            distances = (flat @ (rows**2).T - 2 * pulls @ rows.T).reshape(*precisions.shape[:2], -1)
            distances += (precisions * self.means**2).sum(axis=2, keepdims=True)
        else:
            by_label = zip(self.means, self.axes, precisions.swapaxes(0, 1), strict=True)
            parts = [p @ ((rows @ axes - mean @ axes) ** 2).T for mean, axes, p in by_label]
            distances = np.stack(parts, axis=1)
        heights = np.log(self.priors) + np.log(precisions).sum(axis=2) / 2
        return (heights[..., None] - distances / 2).mT


@register
@stores(space="space_", gaussians="gaussians_", smoothing="smoothing_")
class PTBayes(DistributionLearner):
    """Row i is an example of label j with the weight D_ij, and each label is a Gaussian in X.

    The moments maximise the weighted likelihood, and P_j is in proportion to
    prior_j N(x; mean_j, covariance_j + smoothing I).

    Parameters
    ----------
    smoothing : float or "auto"
        Added to every variance; a large value gives the constant predictor. "auto" chooses by KL
        on held-out training rows.
    covariance : "diagonal" or "full"
    standardize : bool
        Whether `smoothing` is in the units of standardised features.

    Attributes
    ----------
    gaussians_ : Gaussians
        Priors, means and variances, in the coordinates of `space_`.
    smoothing_ : float
    """

    method = Method(
        "pt-bayes",
        GENG_2016,
        "A baseline that needs one pass over the rows.",
        "Uses weights and does not resample. Covariances are diagonal and smoothed by default. "
        "Works with log densities, where the paper's package underflows to the uniform row.",
    )
    rules = {
        "smoothing": Number(positive=True, also=("auto",)),
        "covariance": Choice("diagonal", "full"),
    }
    search_space = {"covariance": ["diagonal", "full"]}
    paper_settings = {
        "smoothing": 1e-14,
        "covariance": "full",
        "standardize": False,
    }

    smoothing: float | str = "auto"
    _: KW_ONLY
    covariance: str = "diagonal"
    standardize: bool = True

    def _fit(self, data: TrainingSet) -> None:
        full, n_features = self.covariance == "full", data.X.shape[1]
        if full and data.n_labels * n_features**2 > _MAX_COVARIANCE_CELLS:
            raise ValueError(
                f"PTBayes: {data.n_labels} full covariances of {n_features:,} features are too "
                "large. Use covariance='diagonal', or sa-bfgs."
            )
        self.space_ = Space.of(data.X, data.spread, self.standardize)
        rows, masses = self.space_.place(data.X), data.D * data.weights[:, None]
        self.gaussians_ = Gaussians.fit(rows, masses, full=full)
        if not isinstance(self.smoothing, str):
            self.smoothing_ = float(self.smoothing)
            return
        smoothings = _SMOOTHINGS * (np.mean((data.spread.std * self.space_.factor) ** 2) or 1)

        def path(train: Array, test: Array) -> Iterator[Array]:
            gaussians = Gaussians.fit(rows[train], masses[train], full=full)
            yield from gaussians.log_joint(rows[test], smoothings)

        self.smoothing_ = float(smoothings[0])
        if (held_out := quick_folds(data)).possible:
            trials = held_out.walk(smoothings, path)
            self.smoothing_ = Softmax().choose(held_out, trials).setting

    def _distribution(self, X: Matrix) -> Array:
        rows = self.space_.place(X)
        return softmax(self.gaussians_.log_joint(rows, np.array([self.smoothing_]))[0])
