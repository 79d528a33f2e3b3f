from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_WORTH_THREADS = 3_000_000


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def blas_threads() -> int:
    """How many threads BLAS may use, which already reflects any limit set from outside."""
    return max((library.num_threads for library in _blas().lib_controllers), default=1)


def one_blas_thread() -> AbstractContextManager[object]:
    return _blas().limit(limits=1)


def threads_for(n_cells: int) -> AbstractContextManager[object]:
    """Keep BLAS to one thread on a small matrix, where waking others costs more than they save."""
    return nullcontext() if n_cells >= _WORTH_THREADS else one_blas_thread()
