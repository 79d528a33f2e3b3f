from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import ParamSpec, TypeVar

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

        # A helper adds up in the order written. Left free, a short loop that also stores is
        # vectorised or not by where its arrays happen to lie, and a fit would not repeat exactly.
        inline = numba.extending.register_jitable(
            forceinline=True, error_model="numpy", fastmath=False
        )
        while _helpers:
            inline(_helpers.pop())
        jit = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
        dispatcher = jit(loop)
        with suppress(RuntimeError):  # no writable folder: compile once per process instead
            dispatcher.enable_caching()
        return dispatcher

    @wraps(loop)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return machine_code()(*args, **kwargs)

    return call
