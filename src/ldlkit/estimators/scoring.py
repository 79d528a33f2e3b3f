"""Distributions and scores from any estimator: either kind of ours, a Pipeline, or the user's."""

from dataclasses import dataclass, field
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRequest

from ldlkit import metrics
from ldlkit._support.arrays import check_row_order
from ldlkit._support.types import Data
from ldlkit.training.inputs import over_labels


def predict_distribution(model: Any, X: Data) -> Data:
    """The n x m shares that a fitted regressor or classifier predicts."""
    return model.predict_proba(X) if hasattr(model, "predict_proba") else model.predict(X)


def chosen_by_search(model: Any) -> Any:
    """The model that a fitted parameter search chose; any other model is itself."""
    return getattr(model, "best_estimator_", model)


def final_step(model: Any) -> Any:
    """The estimator at the end of any Pipelines, or that a fitted search chose."""
    model = chosen_by_search(model)
    return final_step(model[-1]) if isinstance(model, Pipeline) else model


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
        D = y if names is None else over_labels(y, names)
        P = predict_distribution(model, X)
        value = self.measure(D, P, sample_weight=sample_weight, **self.options)
        return value if self.measure.larger_is_better else -value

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
