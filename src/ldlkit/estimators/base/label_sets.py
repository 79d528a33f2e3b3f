"""The kind of model that predicts each row's set of relevant labels."""

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ldlkit import metrics
from ldlkit._support.arrays import check_row_order
from ldlkit._support.types import Array, Data, Matrix
from ldlkit.estimators.base.learner import Learner
from ldlkit.estimators.base.tasks import by_label
from ldlkit.relevance import Relevance
from ldlkit.training import inputs
from ldlkit.training.rows import TrainingSet
from ldlkit.training.target import Target


class LabelSetLearner(ClassifierMixin, Learner):
    """A multi-label classifier that learns from yes/no labels, or from distributions by a rule.

    It has no `predict_proba`, which scikit-learn would read as each label's own chance.
    """

    task = "label set"
    takes_empty_rows = True

    top_k: int | None
    share: float | None

    @property
    def classes_(self) -> Array:
        return self.label_names_

    @property
    def relevance(self) -> Relevance:
        """The rule that finds the relevant labels among shares."""
        return Relevance(self.top_k, self.share)

    def predict(self, X: Data) -> Data:
        """The n x m matrix with 1 for each relevant label, and else 0."""
        return by_label(self, lambda rows: self._chosen(rows).astype(int), X)

    def predict_shares(self, X: Data) -> Data:
        """The n x m shares. For yes/no labels, those are even among a row's yeses."""
        return by_label(self, self._shares, X)

    def decision_function(self, X: Data) -> Array:
        """The n x m scores, which rank the labels of a row."""
        return self._by_rows(self._offered_scores, X)

    def score(self, X: Data, y: Data, sample_weight: Data = None) -> float:
        """The micro F1 of the predicted sets."""
        predicted = self.predict(X)
        relevant = self._truth(X, y).relevant_by(self.relevance)
        return metrics.micro_f1(relevant, predicted, sample_weight=sample_weight)

    def _chosen(self, X: Matrix) -> Array:
        """The mask that is predicted for checked rows."""
        raise NotImplementedError

    def _check_combination(self) -> None:
        Relevance(self.top_k, self.share)

    def _check_state(self) -> None:
        super()._check_state()
        self._chosen(self.spread_.mean[None])

    def _target(self, y: Data, sample_weight: Data, groups: Data) -> Target:
        if inputs.is_class_labels(y):
            return Target.of_classes(y, sample_weight, groups)
        return Target.of_any(y, sample_weight, groups)

    def _truth(self, X: Data, y: Data) -> Target:
        """Of rows to judge the fitted model on."""
        check_is_fitted(self)
        check_row_order(X=X, D=y)
        truth = Target.over(y, self.label_names_)
        if len(truth) != (n_rows := inputs.shape_of(X)[0]):
            raise ValueError(f"X has {n_rows} rows but D has {len(truth)}.")
        return truth

    def _lesson(self, data: TrainingSet) -> TrainingSet:
        """A label that was not on offer is judged by the share that is filled in for it."""
        if (self.top_k or 0) >= data.n_labels:
            raise ValueError(f"top_k={self.top_k} would take all of the {data.n_labels} labels.")
        relevant, lesson = data.target.relevant_by(self.relevance), super()._lesson(data)
        if data.target.available is not None:
            relevant = np.where(data.target.available, relevant, self.relevance.of_shares(lesson.D))
        return lesson.with_target(relevant=relevant)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
