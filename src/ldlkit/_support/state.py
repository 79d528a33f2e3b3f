"""What each part keeps in a model file. Names in a file are fixed; those in the code are free."""

from collections.abc import Callable
from typing import TypeVar

Part = TypeVar("Part", bound=type)

KINDS: dict[str, type] = {}
"""All that a file can hold, by its name there. Nothing else is ever built from a file."""

_declared: dict[type, dict[str, str]] = {}


def stores(**attributes: str) -> Callable[[Part], Part]:
    """Declare what a class and its subclasses save, as ``key_in_the_file="attribute"``."""

    def declare(part: Part) -> Part:
        _declared.setdefault(part, {}).update(attributes)
        return part

    return declare


def storable(kind: str, /, **attributes: str) -> Callable[[Part], Part]:
    """Let a file hold a dataclass or an estimator under the name `kind`, with what it `stores`."""

    def enter(part: Part) -> Part:
        KINDS[kind] = part
        return stores(**attributes)(part)

    return enter


def stored_attributes(part: type) -> dict[str, str]:
    """For each key in the file, the attribute that it holds."""
    return {
        key: attribute
        for owner in reversed(part.__mro__)
        for key, attribute in _declared.get(owner, {}).items()
    }
