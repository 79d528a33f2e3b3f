"""Every exported estimator, by the name that commands and model files use."""

from collections.abc import Mapping
from typing import Any

from ldlkit import estimators
from ldlkit._support.names import resolve
from ldlkit._support.state import storable
from ldlkit.estimators.base import Learner

_EXPORTED = [getattr(estimators, name) for name in estimators.__all__]

MODELS: dict[str, type[Learner]] = {
    kind.method.name: kind
    for kind in _EXPORTED
    if isinstance(kind, type) and issubclass(kind, Learner)
}
for _name, _kind in MODELS.items():
    storable(_name)(_kind)


def create(name: str, **parameters: Any) -> Learner:
    """The model of that name. A misspelt model or parameter gets the nearest right name."""
    return create_from(MODELS, "model", name, parameters)


def create_from(kinds: Mapping[str, type], noun: str, name: str, parameters: dict[str, Any]) -> Any:
    kind = kinds[resolve(name, sorted(kinds), noun)]
    known = kind().get_params()
    if parameters and not known:
        raise ValueError(f"The {noun} {name!r} has no parameters.")
    model = kind(**{resolve(key, known, f"{name} parameter"): v for key, v in parameters.items()})
    model._check_parameters()
    return model
