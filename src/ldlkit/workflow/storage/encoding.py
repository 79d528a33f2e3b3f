"""Models as JSON and a list of arrays. Classes are looked up by name in fixed tables only."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

import ldlkit.workflow.review  # noqa: F401 (adds Review to the table of records)
from ldlkit._support.records import RECORDS
from ldlkit._support.types import Array
from ldlkit.estimators.registry import MODELS
from ldlkit.tables import TablePreparation

_ESTIMATORS: dict[str, type] = {**MODELS, "table-preparation": TablePreparation}
_NAMES = {kind: name for name, kind in _ESTIMATORS.items()}


class UnknownKindError(ValueError):
    """The file names a class that this release does not have."""


def encode(value: Any, arrays: list[Array]) -> Any:
    """JSON for `value`. Its numeric arrays are appended to `arrays`, and referred to by place."""

    def each(named: dict[str, Any]) -> dict[str, Any]:
        return {name: encode(part, arrays) for name, part in named.items()}

    match value:
        case np.generic():
            return encode(value.item(), arrays)
        case None | bool() | int() | float() | str():
            return value
        case list() | tuple():
            parts = [encode(part, arrays) for part in value]
            return parts if isinstance(value, list) else {"tuple": parts}
        case dict():
            return {"dict": each(value)}
        case np.ndarray() if value.dtype == object:
            return {"objects": encode(value.tolist(), arrays)}
        case np.ndarray():
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case sparse.csr_array():
            return {"csr": encode([value.data, value.indices, value.indptr, value.shape], arrays)}
        case np.random.RandomState():  # its draws are already in the fitted attributes
            return None
        case Pipeline():
            return {"pipeline": encode(list(value.steps), arrays)}
    if type(value) in _NAMES:
        state = {name: part for name, part in vars(value).items() if _is_learned(name)}
        parameters = each(value.get_params(deep=False))
        return {"estimator": _NAMES[type(value)], "parameters": parameters, "state": each(state)}
    if is_dataclass(value) and RECORDS.get(type(value).__name__) is type(value):
        state = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"record": type(value).__name__, "state": each(state)}
    raise TypeError(
        f"A model file cannot hold a {type(value).__name__}: only ldlkit's own estimators, "
        "alone or in a Pipeline after TablePreparation."
    )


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
        case {"estimator": name, "parameters": parameters, "state": state}:
            estimator = _look_up(name, _ESTIMATORS)(**each(parameters))
            vars(estimator).update({k: v for k, v in each(state).items() if _is_learned(k)})
            return estimator
        case {"record": name, "state": state}:
            return _look_up(name, RECORDS)(**each(state))
        case dict():
            raise KeyError(next(iter(node), "an empty entry"))
    return node


def _is_learned(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _look_up(name: str, table: dict[str, type]) -> Any:
    if name not in table:
        raise UnknownKindError(repr(name))
    return table[name]
