"""Distributions and scores from any estimator: any kind of ours, a Pipeline, or the user's."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from ldlkit import metrics
from ldlkit._support.arrays import check_row_order
from ldlkit._support.types import Array, Data
from ldlkit.estimators.base import LabelSetLearner
from ldlkit.relevance import Relevance
from ldlkit.training.inputs import over_labels
from ldlkit.training.target import Target


def predict_distribution(model: Any, X: Data) -> Data:
    """The n x m shares that a fitted regressor or classifier predicts."""
    if isinstance(estimator := final_step(model), LabelSetLearner):
        return estimator.predict_shares(last_input(model, X))
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


def chosen_by_search(model: Any) -> Any:
    """The model that a fitted parameter search chose; any other model is itself."""
    return getattr(model, "best_estimator_", model)


def final_step(model: Any) -> Any:
    """The estimator at the end of any Pipelines, or that a fitted search chose."""
    model = chosen_by_search(model)
    return final_step(model[-1]) if isinstance(model, Pipeline) else model


def last_input(model: Any, X: Data) -> Data:
    """X as it reaches the `final_step`."""
    if not isinstance(model := chosen_by_search(model), Pipeline):
        return X
    return last_input(model[-1], model[:-1].transform(X) if len(model) > 1 else X)


def predicts_sets(model: Any) -> bool:
    return isinstance(final_step(model), LabelSetLearner)


def predicted_sets(model: Any, X: Data) -> Array | None:
    """The n x m mask of the relevant labels, if the model predicts those by itself."""
    return np.asarray(model.predict(X), dtype=bool) if predicts_sets(model) else None


def takes_gaps(model: Any) -> bool:
    """Whether an estimator, or the one that ends a Pipeline, learns from rows with gaps."""
    return getattr(final_step(model), "takes_gaps", False)


@dataclass(frozen=True)
class _Scorer:
    measure: metrics.Measure
    options: dict[str, Any] = field(default_factory=dict)

    def __call__(self, model: Any, X: Data, y: Data, sample_weight: Data = None) -> float:
        check_row_order(X=X, D=y)
        estimator = final_step(model)
        names = getattr(estimator, "label_names_", getattr(estimator, "classes_", None))
        measure, options = self.measure, self.options
        of_sets = isinstance(measure, metrics.SetMeasure)
        if names is None:
            D = y
        elif of_sets:
            own = getattr(estimator, "relevance", Relevance())
            D = Target.over(y, names).relevant_by(Relevance(**options) if options else own)
        else:
            D = over_labels(y, names)
        by_itself = of_sets and not measure.of_ranks and predicts_sets(model)
        P = model.predict(X) if by_itself else predict_distribution(model, X)
        value = measure(D, P, sample_weight=sample_weight, **options)
        return value if measure.larger_is_better else -value

    def get_metadata_routing(self) -> MetadataRequest:
        request = MetadataRequest(owner="ldlkit.scorer")
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def _accept_sample_weight(self) -> bool:
        """Without routing, a search asks this of each scorer in a dict, and has no public way."""
        return True


def scorer(measure: str | metrics.Measure = "kl", **options: Any) -> _Scorer:
    """A measure as `scoring=` for scikit-learn, signed so that larger is better.

    scikit-learn's `make_scorer` will not do: with two labels it passes only one column.
    """
    return _Scorer(metrics.get(measure), options)
