import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_WORTH_THREADS = 3_000_000

BLAS_SETTINGS = threading.RLock()
"""Hold this to change BLAS's threads, or to call a library that changes and restores them.

The setting is the whole process's, so a thread could save another's limit and later restore that.
"""


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def blas_threads() -> int:
    """How many threads BLAS may use, which already reflects any limit set from outside."""
    return max((library.num_threads for library in _blas().lib_controllers), default=1)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Where limits overlap, only the one that found more threads puts them back."""
    limit = ExitStack()
    with BLAS_SETTINGS:
        if blas_threads() > 1:
            limit.enter_context(_blas().limit(limits=1))
    try:
        yield
    finally:
        with BLAS_SETTINGS:
            limit.close()


def threads_for(n_cells: int) -> AbstractContextManager[object]:
    """Keep BLAS to one thread on a small matrix, where waking others costs more than they save."""
    return nullcontext() if n_cells >= _WORTH_THREADS else one_blas_thread()
