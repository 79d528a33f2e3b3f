"""Digests that change whenever data, a model's parameters or a user's own code does.

`joblib.hash` digests plain values. It knows a class only by name, so it would miss an edit, and
cloudpickle writes one differently in each process. Hence the walk over the user's definitions.
"""

import inspect
import json
import sys
from dataclasses import fields, is_dataclass
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from ldlkit.experiments.modules import is_library


def fingerprint(*values: Any) -> str:
    """A digest of the values' contents, which is the same in every process."""
    return joblib.hash(json.dumps(_Description().of(values)))


class _Description:
    """Turns objects into nested lists of plain values."""

    def __init__(self) -> None:
        self._visited: set[Any] = set()

    def of(self, value: Any) -> Any:
        match value:
            case None | bool() | int() | float() | str():
                return value
            case list() | tuple():
                return [self.of(item) for item in value]
            case set() | frozenset():
                return sorted((self.of(item) for item in value), key=json.dumps)
            case dict():
                return sorted((self.of(pair) for pair in value.items()), key=json.dumps)
            case np.ndarray() if value.dtype == object:
                return self.of(value.tolist())
            case np.ndarray():
                return joblib.hash(np.ascontiguousarray(value))
            case pd.DataFrame():
                rows = pd.util.hash_pandas_object(value, index=False).to_numpy()
                return self.of([list(map(str, [*value.columns, *value.dtypes])), rows])
            case _ if sparse.issparse(value):
                rows = sparse.csr_array(value)
                return self.of([rows.shape, rows.indptr, rows.indices, rows.data])
            case type() | FunctionType() | ModuleType():
                return self._definition(value)
            case CodeType():
                return [value.co_code.hex(), value.co_names, self.of(value.co_consts)]
            case partial():
                return self.of([value.func, value.args, value.keywords])
            case MethodType():
                return self.of([value.__func__, value.__self__])
            case _ if hasattr(value, "__sklearn_clone__") and value.__sklearn_clone__() is value:
                return joblib.hash(value)  # a frozen estimator brings along what it has learned
            case _ if hasattr(value, "get_params"):
                return self.of([type(value), value.get_params(deep=False)])
            case _ if is_dataclass(value):
                return self.of([type(value), [getattr(value, f.name) for f in fields(value)]])
        return [self.of(type(value)), joblib.hash(value)]

    def _definition(self, value: type | FunctionType | ModuleType) -> Any:
        """A library's definitions go by name and version, and the user's by what they do."""
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
        name = getattr(value, "__qualname__", "")
        if is_library(module):
            package = sys.modules.get(module.partition(".")[0])
            made = "<locals>" in name and isinstance(value, FunctionType)
            held = self.of(_closure(value)) if made and self._first_visit(value) else None
            return [module, name, str(getattr(package, "__version__", "")), held]
        if self._first_visit(value):
            parts = _function_parts(value) if isinstance(value, FunctionType) else _members(value)
            return [name, self.of(parts)]
        return name

    def _first_visit(self, value: object) -> bool:
        first = value not in self._visited
        self._visited.add(value)
        return first


def _function_parts(function: FunctionType) -> list[Any]:
    def names(code: CodeType) -> set[str]:
        inner = (names(part) for part in code.co_consts if isinstance(part, CodeType))
        return set(code.co_names).union(*inner)

    used = sorted(names(function.__code__) & function.__globals__.keys())
    return [
        function.__code__,
        function.__defaults__,
        function.__kwdefaults__,
        _closure(function),
        _code_and_constants({name: function.__globals__[name] for name in used}),
    ]


def _closure(function: Any) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _members(owner: type | ModuleType) -> list[Any]:
    return [getattr(owner, "__bases__", ()), _code_and_constants(dict(vars(owner)))]


def _code_and_constants(namespace: dict[str, Any]) -> dict[str, Any]:
    """Leave out loggers, locks and the like, which say nothing of a result."""
    kept = bool | int | float | str | tuple | list | dict | np.ndarray | np.generic
    found = {}
    for name, member in namespace.items():
        member = member.fget if isinstance(member, property) else member
        if callable(member) or isinstance(member, classmethod):
            member = inspect.unwrap(member)  # type: ignore[arg-type]
        is_code = isinstance(member, type | FunctionType | ModuleType | partial | BaseEstimator)
        if is_code or (isinstance(member, kept) and not name.startswith("__")):
            found[name] = member
    return found
