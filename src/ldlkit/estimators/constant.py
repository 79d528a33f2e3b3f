"""The two trivial predictors, which any useful model must beat."""

import numpy as np
from sklearn.utils import Tags

from ldlkit._support.state import stores
from ldlkit._support.types import Array, Matrix
from ldlkit.estimators.base import (
    DistributionLearner,
    Method,
    TopLabelLearner,
    TrainingSet,
    register,
)
from ldlkit.estimators.tuning.calibration import Calibration
from ldlkit.simplex import floored


@register
@stores(mean="mean_")
class MeanDistribution(DistributionLearner):
    """Predicts the mean training distribution, `mean_`, for every row.

    Where some labels were not on offer, it holds the proportions that best suit the others.

    Examples
    --------
    >>> MeanDistribution().fit([[0], [0]], [[90, 10], [0, 2]]).predict([[5]]).tolist()
    [[0.45, 0.55]]
    """

    method = Method("mean", "", "The constant predictor: the best KL without any features.")

    takes_votes = takes_offers = True

    def _fit(self, data: TrainingSet) -> None:
        self.mean_ = floored(data.mean)

    def _distribution(self, X: Matrix) -> Array:
        return np.tile(self.mean_, (X.shape[0], 1))


@register
@stores(frequencies="frequencies_", calibration="calibration_")
class MajorityLabel(TopLabelLearner):
    """Predicts the label that is most often on top; `frequencies_` says how often each is."""

    method = Method("majority", "", "The best 0/1 loss without any features.")
    takes_votes = True

    def _fit(self, data: TrainingSet) -> None:
        counts = np.bincount(data.D.argmax(axis=1), data.weights, data.n_labels)
        self.frequencies_ = counts / counts.sum()
        self.calibration_ = Calibration.constant(data.mean)

    def _scores(self, X: Matrix) -> Array:
        return np.tile(self.frequencies_, (X.shape[0], 1))

    def _distribution(self, X: Matrix) -> Array:
        return self.calibration_.apply(self._scores(X))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
