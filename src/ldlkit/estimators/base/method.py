"""How a class becomes one of ldlkit's methods, be it a model or an enhancement."""

from dataclasses import dataclass
from typing import Any, TypeVar, dataclass_transform

from ldlkit._support.state import storable

Kind = TypeVar("Kind", bound=type[Any])

METHODS: dict[str, type[Any]] = {}
"""Every registered class, by its name in commands and model files."""


@dataclass(frozen=True)
class Method:
    """What `ldlkit models` says of a method. `name` is used in commands and model files."""

    name: str
    paper: str
    choose_when: str
    departures: str = ""


@dataclass_transform(eq_default=False)
def register(kind: Kind) -> Kind:
    """Make a class known under its `method.name`, to the commands, `compare` and model files.

    As in a dataclass, its annotated attributes become the parameters of its constructor.
    """
    name = kind.method.name
    if name in METHODS and METHODS[name].__qualname__ != kind.__qualname__:
        raise ValueError(f"The name {name!r} belongs to {METHODS[name].__name__}.")
    if unknown := [key for key in (*kind.rules, *kind.search_space) if not hasattr(kind, key)]:
        raise ValueError(
            f"{kind.__name__} has no parameter {unknown[0]!r} for its rules or search."
        )
    METHODS[name] = storable(name)(dataclass(repr=False, eq=False)(kind))
    return kind
