"""Fitting other libraries' estimators, which take a target as arrays and fit parameters."""

from typing import Any

from sklearn import config_context
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from ldlkit._support.types import Data
from ldlkit.datasets import Dataset
from ldlkit.estimators.scoring import final_step
from ldlkit.training.splits import Splitting


def is_search(step: Any) -> bool:
    return hasattr(step, "param_grid") or hasattr(step, "param_distributions")


def core_of(model: Any) -> Any:
    """The estimator inside any Pipelines and parameter searches."""
    step = final_step(model)
    return core_of(step.estimator) if is_search(step) else step


def fit_foreign(model: Any, data: Dataset, y: Data) -> Any:
    """Fit with the data's weights. Any search inside splits as the data's groups or times ask."""
    parameters = {}
    if data.weights is not None:
        parameters["sample_weight"] = data.weights
    own_folds = {}
    if data.groups is not None or data.is_forward:
        own_folds = {s: s.cv for s in [model, *model.get_params().values()] if is_search(s)}
    if data.groups is not None and not own_folds and has_fit_parameter(core_of(model), "groups"):
        parameters["groups"] = data.groups
    for search, folds in own_folds.items():
        search.cv = Splitting(5 if folds is None else folds).of(data.target)
    fit_passing(model, data.X, y, parameters)
    for search, folds in own_folds.items():
        search.cv = folds  # positions in these rows would be wrong for the next fit
    return model


def fit_passing(model: Any, X: Data, y: Data, parameters: dict[str, Any]) -> Any:
    """Fit, with the parameters going to the estimator inside any Pipelines and searches."""
    path = _path_to_core(model)
    # Routing would refuse whatever the user has not requested step by step.
    with config_context(enable_metadata_routing=False):
        model.fit(X, y, **{path + name: value for name, value in parameters.items()})
    return model


def _path_to_core(model: Any) -> str:
    if isinstance(model, Pipeline):
        name, step = model.steps[-1]
        return f"{name}__{_path_to_core(step)}"
    return _path_to_core(model.estimator) if is_search(model) else ""
