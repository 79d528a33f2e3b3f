from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def compiled(loop: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile a self-contained loop on its first call, so that only fitting imports Numba."""

    @cache
    def machine_code() -> Callable[Arguments, Result]:
        import numba

        jit = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
        dispatcher = jit(loop)
        with suppress(RuntimeError):  # no writable folder: compile once per process instead
            dispatcher.enable_caching()
        return dispatcher

    @wraps(loop)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return machine_code()(*args, **kwargs)

    return call
