"""The models of a comparison: named, checked, seeded, and paired with what to tune."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from ldlkit._support.names import resolve
from ldlkit.estimators.base import Learner
from ldlkit.estimators.scoring import final_step
from ldlkit.workflow.fitting import as_estimator, name_of
from ldlkit.workflow.foreign import core_of

TRIVIAL = ("mean", "majority")

Grid: TypeAlias = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Sequence[Any]]]
Tuning: TypeAlias = bool | Mapping[str, Grid | bool]


@dataclass(frozen=True)
class Entrant:
    estimator: Any
    candidates: Sequence[dict[str, Any]] = ()
    """The settings to choose among, inside each training set."""


def enter(models: Any, tune: Tuning, max_candidates: int | None, seed: int) -> dict[str, Entrant]:
    """The models by name, followed by the trivial predictors."""
    estimators = _named(models)
    if not estimators:
        raise ValueError("There is no model to compare.")
    for name in TRIVIAL:
        trivial = as_estimator(name)
        if type(estimators.setdefault(name, trivial)) is not type(trivial):
            raise ValueError(f"The name {name!r} belongs to a trivial predictor. Choose another.")
    if isinstance(tune, Mapping):
        grids = {resolve(name, estimators, "compared model"): grid for name, grid in tune.items()}
    else:
        grids = dict.fromkeys(estimators, tune)
    entrants = {}
    for name, estimator in estimators.items():
        candidates = _candidates(name, estimator, grids.get(name, False))
        drawn = np.random.RandomState(seed).permutation(len(candidates))[:max_candidates]
        entrants[name] = Entrant(_seeded(estimator, seed), [candidates[i] for i in sorted(drawn)])
    return entrants


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the repeats.

    >>> distinct_names(["a", "b", "a"])
    ['a', 'b', 'a (2)']
    """
    taken: list[str] = []
    for name in names:
        numbered = (f"{name} ({count})" for count in range(2, len(taken) + 2))
        taken.append(next(option for option in [name, *numbered] if option not in taken))
    return taken


def _named(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        return {str(name): _estimator(model) for name, model in models.items()}
    single = isinstance(models, str) or hasattr(models, "fit") or not isinstance(models, Iterable)
    estimators = [_estimator(model) for model in ([models] if single else models)]
    names = distinct_names(name_of(core_of(estimator)) for estimator in estimators)
    return dict(zip(names, estimators, strict=True))


def _estimator(model: Any) -> Any:
    if isinstance(model, type):
        raise ValueError(f"{model.__name__} is a class. Pass an instance: {model.__name__}().")
    if not isinstance(model, str) and not (hasattr(model, "fit") and hasattr(model, "get_params")):
        raise ValueError(
            f"A {type(model).__name__} is not a model. Pass a model's name, or a scikit-learn "
            "estimator with fit, predict and get_params."
        )
    try:
        estimator = as_estimator(model)
    except (TypeError, RuntimeError, AttributeError) as error:
        raise ValueError(f"scikit-learn cannot clone {type(model).__name__}: {error}") from None
    if isinstance(core := core_of(estimator), Learner):
        core._check_parameters()
    return estimator


def _seeded(estimator: Any, seed: int) -> Any:
    """Without a seed, a resumed run would differ from an unbroken one."""
    unseeded = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return estimator.set_params(**dict.fromkeys(unseeded, seed)) if unseeded else estimator


def _candidates(name: str, estimator: Any, grid: Grid | bool) -> list[dict[str, Any]]:
    if grid is True:
        grid = _search_space(estimator)
    if not grid:
        return []
    try:
        candidates = list(ParameterGrid(grid))
        for candidate in candidates:
            clone(estimator).set_params(**candidate)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The grid for {name!r} cannot be used: {error}") from None
    return candidates


def _search_space(estimator: Any) -> dict[str, Any]:
    step = final_step(estimator)
    paths = [f"{path}__" for path, value in estimator.get_params().items() if value is step]
    space = getattr(step, "search_space", {})
    return {"".join(paths[:1]) + parameter: values for parameter, values in space.items()}
