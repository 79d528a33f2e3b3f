"""Data in blocks, wherever they live: in memory, on disk, or on the workers of a Dask cluster."""

import operator
import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from itertools import compress
from typing import Any

from ldlkit._support.threads import blas_threads, one_blas_thread

_MOST_THREADS = 8


class Blocks:
    """A lazy list. Functions run where the blocks are, and results come back in order."""

    def map(self, function: Callable[..., Any], *extras: Sequence[Any]) -> "Blocks":
        """``function(block, *extra)``, with one entry of each of the `extras` for each block."""
        raise NotImplementedError

    def only(self, kept: Iterable[bool]) -> "Blocks":
        raise NotImplementedError

    def results(self) -> Iterable[Any]:
        raise NotImplementedError

    def stored(self) -> "Blocks":
        """The same blocks, computed once and kept."""
        raise NotImplementedError

    @property
    def in_memory(self) -> bool:
        """Whether storing costs only this process's memory, which the data is known to fit."""
        return False

    @property
    def on_disk(self) -> bool:
        """Whether storing means writing to a file."""
        return False

    def sum(self, function: Callable[[Any], Any]) -> Any:
        """Added in order, so that the result does not depend on who finished first."""
        return reduce(operator.add, self.map(function).results())


class LocalBlocks(Blocks):
    """Blocks that this process loads, a few at a time. With `spill`, they are stored on disk."""

    def __init__(self, loaders: Sequence[Callable[[], Any]], *, spill: bool) -> None:
        self._loaders, self._spill = loaders, spill

    @property
    def in_memory(self) -> bool:
        return not self._spill

    @property
    def on_disk(self) -> bool:
        return self._spill

    def map(self, function: Callable[..., Any], *extras: Sequence[Any]) -> Blocks:
        def apply(load: Callable[[], Any], *extra: Any) -> Any:
            return function(load(), *extra)

        loaders = [partial(apply, *each) for each in zip(self._loaders, *extras, strict=True)]
        return LocalBlocks(loaders, spill=self._spill)

    def only(self, kept: Iterable[bool]) -> Blocks:
        return LocalBlocks(list(compress(self._loaders, kept)), spill=self._spill)

    def results(self) -> Iterator[Any]:
        if len(self._loaders) == 1:
            yield self._loaders[0]()
            return
        n_threads = min(blas_threads(), _MOST_THREADS)
        with one_blas_thread(), ThreadPoolExecutor(n_threads) as pool:
            for start in range(0, len(self._loaders), 8 * n_threads):  # bounds what waits its turn
                yield from pool.map(operator.call, self._loaders[start : start + 8 * n_threads])

    def stored(self) -> Blocks:
        keep = _Spill().keep if self._spill else lambda block: lambda: block
        return LocalBlocks(list(self.map(keep).results()), spill=self._spill)


class _Spill:
    """A temporary file without a name: only this process reads it, and it goes when that ends."""

    def __init__(self) -> None:
        self._file, self._lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def keep(self, block: Any) -> Callable[[], Any]:
        with self._lock:
            offset = self._file.seek(0, 2)
            pickle.dump(block, self._file, protocol=5)
        return partial(self._read, offset)

    def _read(self, offset: int) -> Any:
        with self._lock:
            self._file.seek(offset)
            return pickle.load(self._file)


class DaskBlocks(Blocks):
    """Dask's delayed values. A block that is lost with its worker is computed again."""

    def __init__(self, parts: Sequence[Any]) -> None:
        self._parts = parts

    def map(self, function: Callable[..., Any], *extras: Sequence[Any]) -> Blocks:
        from dask.delayed import delayed

        task = delayed(function, traverse=False)
        return DaskBlocks([task(*each) for each in zip(self._parts, *extras, strict=True)])

    def only(self, kept: Iterable[bool]) -> Blocks:
        return DaskBlocks(list(compress(self._parts, kept)))

    def results(self) -> Iterable[Any]:
        from dask.base import compute

        return compute(*self._parts)

    def stored(self) -> Blocks:
        from dask.base import persist

        return DaskBlocks(persist(*self._parts))
