"""Work shared among threads, with the same result on any number of them."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
from joblib import cpu_count

from ldlkit._support.arrays import row_blocks
from ldlkit._support.threads import blas_threads, one_blas_thread
from ldlkit._support.types import Array, Matrix

Item = TypeVar("Item")
Result = TypeVar("Result")

_ROWS_A_TASK = 4096

_own = threading.local()


@contextmanager
def all_cores() -> Iterator[None]:
    """Lend the threads that BLAS may use to `in_parallel`, so that outer limits hold for both."""
    if hasattr(_own, "pool"):
        yield
        return
    n_threads = min(blas_threads(), cpu_count())

    def enrol() -> None:
        _own.pool, _own.is_worker = pool, True

    with one_blas_thread(), ThreadPoolExecutor(n_threads, initializer=enrol) as pool:
        _own.pool, _own.is_worker = pool if n_threads > 1 else None, False
        try:
            yield
        finally:
            del _own.pool
            pool.shutdown(cancel_futures=True)


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The results in the order of the items. Calls may nest."""
    items = list(items)
    with all_cores():
        if _own.pool is None:
            return [function(item) for item in items]
        futures = [_own.pool.submit(function, item) for item in items]
        # A worker that only waited could starve the pool, so it takes back what has not begun.
        done = {
            index: function(items[index])
            for index, future in enumerate(futures)
            if _own.is_worker and future.cancel()
        }
        return [done[i] if i in done else future.result() for i, future in enumerate(futures)]


def by_blocks(function: Callable[[Matrix], Array], X: Matrix) -> Array:
    """`function` of the rows, a few thousand to a task."""
    if X.shape[0] <= _ROWS_A_TASK:
        with one_blas_thread():  # more would round differently
            return function(X)
    blocks = row_blocks(X.shape[0], 1, _ROWS_A_TASK)
    return np.concatenate(in_parallel(lambda block: function(X[block]), blocks))
