from contextlib import AbstractContextManager, nullcontext
from functools import cache

from threadpoolctl import ThreadpoolController

_WORTH_THREADS = 3_000_000


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def threads_for(n_cells: int) -> AbstractContextManager[object]:
    """Keep BLAS to one thread on a small matrix, where waking others costs more than they save."""
    return nullcontext() if n_cells >= _WORTH_THREADS else _blas().limit(limits=1)
