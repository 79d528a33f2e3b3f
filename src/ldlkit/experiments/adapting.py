"""Getting distributions out of any scikit-learn estimator. Each liberty taken is a warning."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import check_cv
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from ldlkit._support.arrays import as_floats, describe
from ldlkit._support.types import Array, Data
from ldlkit.datasets import Dataset
from ldlkit.estimators import MajorityLabel, MeanDistribution
from ldlkit.estimators.base import Learner
from ldlkit.estimators.scoring import final_step, predict_distribution, takes_gaps
from ldlkit.incomplete import fill_gaps, observed_mean
from ldlkit.simplex import clip, floor_for, one_hot, project
from ldlkit.training.splits import k_fold
from ldlkit.workflow.fitting import fit_dataset

_ROUNDING = 1e-6
_TRIVIAL = MeanDistribution, MajorityLabel


def fit_and_predict(model: Any, seen: Dataset, X: Data) -> tuple[Any, Array]:
    """A copy of the model fitted to `seen`, and the shares that it predicts for the rows X."""
    if isinstance(model, _TRIVIAL) and seen.has_gaps:  # they stand beside every other model
        seen = seen.with_shares(_filled(seen))
    if isinstance(final_step(model), Learner):
        fitted = fit_dataset(model, seen)
        return fitted, np.asarray(predict_distribution(fitted, X))
    core, shares = core_of(model), seen.shares
    if sparse.issparse(X) and not _takes_sparse(model):
        seen, X = replace(seen, X=seen.X.toarray()), X.toarray()
    if seen.weights is not None and not _takes_weights(final_step(model)):
        warnings.warn("Takes no sample weights, so it was fitted without them.", stacklevel=1)
        seen = replace(seen, weights=None)
    model = _suited(clone(model), seen)
    if is_top_label_model(core) and not isinstance(core, Learner):
        if seen.has_gaps:
            raise ValueError("A classifier needs top labels, which missing degrees leave unknown.")
        warnings.warn("A classifier: it was fitted to each row's top label.", stacklevel=1)
        fitted = fit_dataset(model, replace(seen, D=shares.argmax(axis=1)))
        return fitted, _class_shares(fitted, X, shares.shape[1])
    fitted = fit_dataset(model, replace(seen, D=shares))
    outputs = as_floats(predict_distribution(fitted, X), "The prediction")
    return fitted, _on_simplex(outputs, (X.shape[0], shares.shape[1]), seen)


def refuses_gaps(model: Any) -> bool:
    """Whether it is known to need every degree. Somebody else's regressor may take NaN."""
    core = core_of(model)
    if isinstance(core, Learner):
        return not (takes_gaps(core) or isinstance(model, _TRIVIAL))
    return is_top_label_model(core)


def core_of(model: Any) -> Any:
    """The estimator inside any Pipelines and parameter searches."""
    step = final_step(model)
    return core_of(step.estimator) if _is_search(step) else step


def is_top_label_model(model: Any) -> bool:
    core = core_of(model)
    return hasattr(core, "__sklearn_tags__") and get_tags(core).estimator_type == "classifier"


def _filled(data: Dataset) -> Array:
    """The shares, with what a row lacks split over its gaps as in the mean row."""
    return fill_gaps(data.shares, observed_mean(data.shares, data.weights))


def _is_search(step: Any) -> bool:
    return hasattr(step, "param_grid") or hasattr(step, "param_distributions")


def _takes_sparse(model: Any) -> bool:
    return hasattr(core_of(model), "__sklearn_tags__") and get_tags(model).input_tags.sparse


def _takes_weights(step: Any) -> bool:
    return has_fit_parameter(step.estimator if _is_search(step) else step, "sample_weight")


def _suited(model: Any, seen: Dataset) -> Any:
    """The model, changed where it could otherwise not learn from these rows."""
    if isinstance(model, Pipeline):
        name, step = model.steps[-1]
        return model.set_params(**{name: _suited(step, seen)})
    if _is_search(model) and seen.groups is not None:
        model.cv = (
            list(check_cv(model.cv).split(seen.X, seen.shares.argmax(axis=1), seen.groups))
            if hasattr(model.cv, "split")
            else k_fold(seen.target, model.cv or 5, seed=0)
        )
    core = core_of(model)
    # Only scikit-learn's own tags are trusted: a user's class seldom declares its outputs.
    if type(core).__module__.startswith("sklearn."):
        tags = get_tags(core)
        if tags.estimator_type == "regressor" and not tags.target_tags.multi_output:
            warnings.warn("Has one output, so a copy was fitted for each label.", stacklevel=1)
            return MultiOutputRegressor(model)
    if _is_search(model) and isinstance(model.estimator, Pipeline):
        # As any Pipeline, it gets a table's columns as they are.
        return Pipeline([("search", model)]) if isinstance(seen.X, pd.DataFrame) else model
    return model


def _class_shares(fitted: Any, X: Data, n_labels: int) -> Array:
    if not hasattr(fitted, "predict_proba"):
        warnings.warn("Has no predict_proba, so its label gets the whole share.", stacklevel=1)
        return one_hot(np.asarray(fitted.predict(X), dtype=int), n_labels)
    # A label that was never on top in training has no column of its own.
    return fitted.predict_proba(X) @ one_hot(np.asarray(fitted.classes_, dtype=int), n_labels)


def _on_simplex(outputs: Array, shape: tuple[int, int], seen: Dataset) -> Array:
    if outputs.shape != shape:
        raise ValueError(f"The prediction has shape {outputs.shape}, but should have {shape}.")
    if not np.isfinite(outputs).all():
        raise ValueError(f"The prediction has {describe(outputs[~np.isfinite(outputs)][0])}.")
    off = (outputs.min(axis=1) < -_ROUNDING) | (np.abs(outputs.sum(axis=1) - 1) > _ROUNDING)
    shares = np.maximum(outputs, 0)
    if off.any():
        warnings.warn(
            "Some predictions were not distributions. They were projected onto the simplex, and "
            "floored as ldlkit's own are.",
            stacklevel=1,
        )
        floor = floor_for(np.average(_filled(seen), axis=0, weights=seen.weights))
        shares[off] = clip(project(outputs[off]), floor)
    return shares
