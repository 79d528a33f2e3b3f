"""Models as JSON and a list of arrays. Each part says what it stores: see `storable`."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from ldlkit._support.names import listing
from ldlkit._support.state import KINDS, stored_attributes
from ldlkit._support.types import Array


class UnknownKindError(ValueError):
    """The file names a part that this release does not have."""


def encode(value: Any, arrays: list[Array]) -> Any:
    """JSON for `value`. Its numeric arrays are appended to `arrays`, and referred to by place."""
    match value:
        case np.generic():
            return encode(value.item(), arrays)
        case None | bool() | int() | float() | str():
            return value
        case Path():
            return str(value)
        case list() | tuple():
            parts = [encode(part, arrays) for part in value]
            return parts if isinstance(value, list) else {"tuple": parts}
        case dict():
            return {"dict": _encode_each(value, arrays)}
        case np.ndarray() if value.dtype == object:
            return {"objects": encode(value.tolist(), arrays)}
        case np.ndarray():
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case sparse.csr_array():
            return {"csr": encode([value.data, value.indices, value.indptr, value.shape], arrays)}
        case np.random.RandomState():  # its draws are already in the fitted state
            return None
        case _ if type(value) is Pipeline:
            return {"pipeline": encode(list(value.steps), arrays)}
    node = {"kind": _kind_of(value), "state": _encode_each(_state_of(value), arrays)}
    if isinstance(value, BaseEstimator):
        node["parameters"] = _encode_each(value.get_params(deep=False), arrays)
    return node


def decode(node: Any, read_array: Callable[[int], Array]) -> Any:
    def each(named: dict[str, Any]) -> dict[str, Any]:
        return {name: decode(part, read_array) for name, part in named.items()}

    match node:
        case list():
            return [decode(part, read_array) for part in node]
        case {"tuple": parts}:
            return tuple(decode(parts, read_array))
        case {"dict": named}:
            return each(named)
        case {"objects": parts}:
            return np.array(decode(parts, read_array), dtype=object)
        case {"array": int(index)}:
            return read_array(index)
        case {"csr": parts}:
            *triple, shape = decode(parts, read_array)
            matrix = sparse.csr_array(tuple(triple), shape=shape)
            matrix.check_format()
            return matrix
        case {"pipeline": steps}:
            return Pipeline(decode(steps, read_array))
        case {"kind": kind, "state": state}:
            if kind not in KINDS:
                raise UnknownKindError(repr(kind))
            return _restored(KINDS[kind], each(node.get("parameters", {})), each(state))
        case dict():
            raise KeyError(next(iter(node), "an empty entry"))
    return node


def _encode_each(named: dict[str, Any], arrays: list[Array]) -> dict[str, Any]:
    return {name: encode(part, arrays) for name, part in named.items()}


def _kind_of(part: Any) -> str:
    for kind, known in KINDS.items():
        if type(part) is known:
            return kind
    raise TypeError(
        f"A model file cannot hold a {type(part).__name__}: only ldlkit's own estimators, "
        "alone or in a Pipeline after its own transformers, such as TablePreparation."
    )


def _state_of(part: Any) -> dict[str, Any]:
    """What it declares. Anything else that it has learned would be lost, so that is an error."""
    if isinstance(part, BaseEstimator):
        held = {name for name in vars(part) if name.endswith("_") and not name.startswith("_")}
    else:
        held = {field.name for field in fields(part)}
    declared = stored_attributes(type(part))
    if undeclared := held - set(declared.values()):
        raise TypeError(
            f"{type(part).__name__} does not say how to save {listing(sorted(undeclared))}. "
            'Give each a key in its decorator, as in @stores(key_in_the_file="attribute").'
        )
    return {key: getattr(part, name) for key, name in declared.items() if name in held}


def _restored(part: type, parameters: dict[str, Any], state: dict[str, Any]) -> Any:
    declared = stored_attributes(part)
    attributes = {declared[key]: value for key, value in state.items()}
    if not issubclass(part, BaseEstimator):
        return part(**attributes)
    estimator = part(**parameters)
    vars(estimator).update(attributes)
    return estimator
