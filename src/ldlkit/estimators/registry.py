"""Finding and making the registered methods by name."""

from typing import Any, TypeVar

from ldlkit._support.names import resolve
from ldlkit.estimators.base import Learner
from ldlkit.estimators.base.method import METHODS

Base = TypeVar("Base")


def registered(base: type[Base]) -> dict[str, type[Base]]:
    """The methods of one kind, such as all `Learner`s, in order of name."""
    return {name: kind for name, kind in sorted(METHODS.items()) if issubclass(kind, base)}


def create(name: str, base: type[Any] = Learner, /, **parameters: Any) -> Any:
    """The method of that name. A misspelt method or parameter gets the nearest right name."""
    kinds = registered(base)
    kind = kinds[resolve(name, kinds, base.noun)]
    known = kind().get_params()
    if parameters and not known:
        raise ValueError(f"The {base.noun} {name!r} has no parameters.")
    made = kind(**{resolve(key, known, f"{name} parameter"): v for key, v in parameters.items()})
    made._check_parameters()
    return made
