import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


_helpers: list[Callable[..., object]] = []
_registering = threading.Lock()


def inlined(helper: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let compiled loops call this function."""
    _helpers.append(helper)
    return helper


def compiled(loop: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile a loop on its first call, so that only its callers wait for Numba's import.

    If Numba's cache is damaged or cannot be written, this process does without it.
    """
    dispatcher, use_cache = cache(_dispatcher), True

    @wraps(loop)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        nonlocal use_cache
        if use_cache:
            try:
                return dispatcher(loop, use_cache)(*args, **kwargs)
            except Exception:  # a cache fails in many ways; the loop's own error comes again below
                use_cache = False
                with suppress(OSError, RuntimeError):
                    _dispatcher(loop, True).recompile()  # empties the cache, for the next process
        return dispatcher(loop, use_cache)(*args, **kwargs)

    return call


def _dispatcher(loop: Callable[..., object], use_cache: bool) -> Any:
    import numba.extending

    # A helper adds up in the order written. Left free, a short loop that also stores is
    # vectorised or not by where its arrays happen to lie, and a fit would not repeat exactly.
    inline = numba.extending.register_jitable(forceinline=True, error_model="numpy", fastmath=False)
    with _registering:
        while _helpers:
            inline(_helpers.pop())
    fastmath = {"reassoc", "contract", "nsz"}
    return numba.njit(cache=use_cache, nogil=True, error_model="numpy", fastmath=fastmath)(loop)
