"""The usual kinds of model: one predicts the shares, and the other the top label."""

from collections.abc import Callable

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from ldlkit import metrics
from ldlkit._support.arrays import check_row_order
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.estimators.base.learner import Learner
from ldlkit.incomplete import as_incomplete, fill_gaps
from ldlkit.training import inputs, streaming
from ldlkit.training.target import Target


class DistributionLearner(RegressorMixin, Learner):
    """A regressor whose predictions are distributions."""

    task = "distribution"

    def predict(self, X: Data) -> Data:
        """The n x m shares; each row is non-negative and sums to one."""
        return by_label(self, self._shares, X)

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """Minus the mean KL divergence, so that larger is better.

        For a model that takes gaps, a row's gaps count as one label.
        """
        D, P = _true_and_predicted(self, X, y)
        if self.takes_gaps:
            D = as_incomplete(D)
            D = fill_gaps(D, P) if D.shape == P.shape else np.nan_to_num(D, nan=1)
        return -metrics.kl(D, P, sample_weight=sample_weight)

    def _target(self, y: Data, sample_weight: Data, groups: Data) -> Target:
        if len(inputs.shape_of(y)) == 1 and inputs.is_class_labels(y):
            raise ValueError(
                "D must have one column per label. For class labels, pass pandas.get_dummies(y) "
                "or use a classifier such as LDLM."
            )
        return super()._target(y, sample_weight, groups)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        tags.target_tags.positive_only = True
        tags.regressor_tags.poor_score = True
        return tags


class TopLabelLearner(ClassifierMixin, Learner):
    """A classifier that learns from distributions, or from plain class labels."""

    task = "top label"

    @property
    def classes_(self) -> Array:
        return self.label_names_

    def predict(self, X: Data) -> Array:
        """The top label of each row."""
        return self._by_rows(
            lambda rows: self.classes_[self._offered_scores(rows).argmax(axis=1)], X
        )

    def predict_proba(self, X: Data) -> Data:
        """The n x m shares, whose largest is at the predicted label."""
        return by_label(self, self._shares, X)

    def decision_function(self, X: Data) -> Array:
        """The n x m scores; with two labels, the second minus the first, as in scikit-learn."""
        scores = self._by_rows(self._offered_scores, X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """The share of rows whose top label is found; any of several tied ones is right."""
        if inputs.is_class_labels(y):
            check_row_order(X=X, y=y)
            return super().score(X, y, sample_weight)
        D, P = _true_and_predicted(self, X, y)
        return 1 - metrics.zero_one_loss(D, P, sample_weight=sample_weight)

    def _target(self, y: Data, sample_weight: Data, groups: Data) -> Target:
        if inputs.is_class_labels(y):
            return Target.of_classes(y, sample_weight, groups)
        return super()._target(y, sample_weight, groups)


def by_label(model: Learner, function: Callable[[Matrix], Array], X: Data) -> Data:
    """A data frame in gives a data frame out, if the labels came as named columns."""
    values = model._by_rows(function, X)
    if streaming.is_dask(X) or not (hasattr(X, "iloc") and model.label_names_.dtype == object):
        return values
    from pandas import DataFrame

    return DataFrame(values, index=X.index, columns=model.label_names_)


def _true_and_predicted(model: Learner, X: Data, D: Data) -> tuple[Data, Array]:
    check_row_order(X=X, D=D)
    P = model._by_rows(model._shares, X)
    return inputs.in_label_order(D, model.label_names_), P
