from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


_helpers: list[Callable[..., object]] = []


def inlined(helper: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let compiled loops call this function."""
    _helpers.append(helper)
    return helper


def compiled(loop: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile a loop on its first call, so that only its callers wait for Numba's import."""

    @cache
    def machine_code() -> Callable[Arguments, Result]:
        import numba.extending

        options: Any = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
        while _helpers:
            numba.extending.register_jitable(forceinline=True, **options)(_helpers.pop())
        dispatcher = numba.njit(nogil=True, **options)(loop)
        with suppress(RuntimeError):  # no writable folder: compile once per process instead
            dispatcher.enable_caching()
        return dispatcher

    @wraps(loop)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return machine_code()(*args, **kwargs)

    return call
