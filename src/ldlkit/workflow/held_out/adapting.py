"""Getting distributions out of any scikit-learn estimator. Each liberty taken is a warning."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from ldlkit._support.arrays import as_floats, describe
from ldlkit._support.types import Array, Data
from ldlkit.datasets import Dataset
from ldlkit.estimators import MajorityLabel, MeanDistribution
from ldlkit.estimators.base import Learner
from ldlkit.estimators.baselines import LastResult, PreviousResult
from ldlkit.estimators.scoring import final_step, predict_distribution, takes_gaps
from ldlkit.incomplete import fill_gaps
from ldlkit.simplex import clip, floor_for, one_hot, project, restricted
from ldlkit.tables.by_label.offers import offers_of
from ldlkit.training.target import Target
from ldlkit.workflow.fitting import fit_copy, with_preparation
from ldlkit.workflow.foreign import core_of, fit_foreign

_ROUNDING = 1e-6
_TRIVIAL = MeanDistribution, MajorityLabel
_BASELINES = *_TRIVIAL, PreviousResult, LastResult


def fit_and_predict(model: Any, seen: Dataset, X: Data) -> tuple[Any, Array]:
    """A copy of the model fitted to `seen`, and the shares that it predicts for the rows X."""
    if isinstance(model, _TRIVIAL) and seen.has_gaps:  # they stand beside every other model
        known = np.where(offers_of(seen.X, seen), seen.shares, 0)
        seen = seen.with_shares(fill_gaps(known, seen.target.mean))
    if isinstance(model, _BASELINES) and seen.target.relevant is not None:
        seen = seen.with_shares(restricted(seen.shares, offers_of(seen.X, seen)))
    if isinstance(final_step(model), Learner):
        fitted = fit_copy(model, seen)
        return fitted, np.asarray(predict_distribution(fitted, X))
    fitted, P = _fit_and_predict_foreign(model, seen, X)
    offers = offers_of(X, seen)
    return fitted, P if offers.all() else restricted(P, offers)


def _fit_and_predict_foreign(model: Any, seen: Dataset, X: Data) -> tuple[Any, Array]:
    core, target = core_of(model), seen.target
    if sparse.issparse(X) and not _takes_sparse(model):
        seen, X = replace(seen, X=seen.X.toarray()), X.toarray()
    if seen.weights is not None and not has_fit_parameter(core, "sample_weight"):
        warnings.warn("Takes no sample weights, so it was fitted without them.", stacklevel=1)
        seen = replace(seen, weights=None)
    model = with_preparation(clone(model), seen)
    if is_top_label_model(core) and not isinstance(core, Learner):
        if target.has_gaps:
            raise ValueError("A classifier needs top labels, which missing shares leave unknown.")
        warnings.warn("A classifier: it was fitted to each row's top label.", stacklevel=1)
        fitted = fit_foreign(model, seen, target.shares.argmax(axis=1))
        return fitted, _class_shares(fitted, X, target.shape[1])
    y = target.shares if target.relevant is None else target.relevant
    fitted = fit_foreign(_for_each_label(model) if _has_one_output(core) else model, seen, y)
    outputs = as_floats(predict_distribution(fitted, X), "The prediction")
    return fitted, _on_simplex(outputs, (X.shape[0], target.shape[1]), target)


def refuses_gaps(model: Any) -> bool:
    """Whether it is known to need every share. Somebody else's regressor may take NaN."""
    core = core_of(model)
    if isinstance(core, Learner):
        return not (takes_gaps(core) or isinstance(model, _TRIVIAL))
    return is_top_label_model(core)


def is_top_label_model(model: Any) -> bool:
    core = core_of(model)
    return hasattr(core, "__sklearn_tags__") and get_tags(core).estimator_type == "classifier"


def _takes_sparse(model: Any) -> bool:
    return hasattr(core_of(model), "__sklearn_tags__") and get_tags(model).input_tags.sparse


def _has_one_output(core: Any) -> bool:
    """Only scikit-learn's own tags are trusted: a user's class seldom declares its outputs."""
    if not type(core).__module__.startswith("sklearn."):
        return False
    tags = get_tags(core)
    return tags.estimator_type == "regressor" and not tags.target_tags.multi_output


def _for_each_label(model: Any) -> Any:
    if isinstance(model, Pipeline):
        name, step = model.steps[-1]
        return model.set_params(**{name: _for_each_label(step)})
    warnings.warn("Has one output, so a copy was fitted for each label.", stacklevel=1)
    return MultiOutputRegressor(model)


def _class_shares(fitted: Any, X: Data, n_labels: int) -> Array:
    if not hasattr(fitted, "predict_proba"):
        warnings.warn("Has no predict_proba, so its label gets the whole share.", stacklevel=1)
        return one_hot(np.asarray(fitted.predict(X), dtype=int), n_labels)
    # A label that was never on top in training has no column of its own.
    return fitted.predict_proba(X) @ one_hot(np.asarray(fitted.classes_, dtype=int), n_labels)


def _on_simplex(outputs: Array, shape: tuple[int, int], seen: Target) -> Array:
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
        shares[off] = clip(project(outputs[off]), floor_for(seen.mean))
    return shares
