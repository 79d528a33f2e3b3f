"""Running a function in another process, which can crash or be stopped without harm to this one.

The pools of loky and Pebble will not do. They stand on `multiprocessing`, which refuses to start a
process from a Dask worker, and a busy worker of theirs outlives a parent that is killed.
"""

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import cloudpickle

from ldlkit.experiments.modules import is_library

Result = TypeVar("Result")

# One thread each, so that N workers use N cores, and results do not depend on N.
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)

_idle: queue.SimpleQueue["_Worker"] = queue.SimpleQueue()
_alive: set["_Worker"] = set()


def run_isolated(task: Callable[[], Result], seconds: float | None) -> Result:
    """The task's result; TimeoutError after `seconds`; ChildProcessError if it gives none."""
    try:
        message = cloudpickle.dumps(task)
    except (pickle.PicklingError, TypeError) as error:
        raise ChildProcessError(f"It cannot be sent to a worker process: {error}") from None
    worker = _idle_worker() or _Worker()
    try:
        succeeded, result = worker.run(message, seconds)
    except BaseException:
        worker.close()
        raise
    _idle.put(worker)
    if not succeeded:
        raise ChildProcessError(result)
    return result


@atexit.register
def stop_workers() -> None:
    for worker in list(_alive):
        worker.kill()


def _idle_worker() -> "_Worker | None":
    with suppress(queue.Empty):
        while not (worker := _idle.get_nowait()).is_current():
            worker.close()
        return worker
    return None


class _Worker:
    """A process that runs one task after another, since it takes seconds to start."""

    def __init__(self) -> None:
        self._killed, self._search_path, self._owner = False, list(sys.path), os.getpid()
        self._imported: dict[str, int] = {}
        serve = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"
        self._process = subprocess.Popen(
            [sys.executable, "-c", serve, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(_THREAD_LIMITS, "1"),
            start_new_session=True,  # so that whatever a model starts is killed with it
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        _alive.add(self)

    def is_current(self) -> bool:
        """False also if the user has edited a module that this worker would not import again."""
        alive = not self._killed and self._process.poll() is None
        edited = any(_modified(file) != time for file, time in self._imported.items())
        return alive and not edited and sys.path == self._search_path

    def run(self, message: bytes, seconds: float | None) -> tuple[bool, Any]:
        alarm = threading.Timer(seconds or 0, self.kill)
        try:
            _send(self._requests, (Path.cwd(), message))
            pickle.load(self._answers)  # the task is loaded: imports are not charged to it
            if seconds:
                alarm.start()
            succeeded, result, imported = pickle.load(self._answers)
            self._imported = imported | self._imported
            return succeeded, result
        except (EOFError, OSError, pickle.UnpicklingError):
            if self._killed and seconds:
                raise TimeoutError(f"Stopped at the time limit of {seconds:g} s.") from None
            raise ChildProcessError(f"The process crashed ({self._ending()}).") from None
        finally:
            alarm.cancel()

    def kill(self) -> None:
        if self._killed or os.getpid() != self._owner:  # a fork must leave its parent's workers
            return
        self._killed = True
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(self._process.pid, signal.SIGKILL)
            else:
                self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._process:
            _alive.discard(self)

    def _ending(self) -> str:
        status = self._process.wait()
        return f"exit status {status}" if status >= 0 else str(signal.strsignal(-status))


def _modified(file: str) -> int:
    try:
        return Path(file).stat().st_mtime_ns
    except OSError:
        return 0


def _editable_modules() -> dict[str, int]:
    """When the file of each imported module that is no library's was last changed."""
    return {
        file: _modified(file)
        for name, module in list(sys.modules.items())
        if not is_library(name) and (file := getattr(module, "__file__", None))
    }


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    # The pipes get descriptors of their own, so that a model's prints cannot garble them.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(requests))
        os._exit(0)  # the parent is gone, even if in the middle of a task

    threading.Thread(target=listen, daemon=True).start()
    while True:
        folder, message = inbox.get()
        try:
            try:
                os.chdir(folder)
                task = pickle.loads(message)
            finally:
                _send(answers, "started")
            answer = True, task()
        except BaseException as error:  # also a model's sys.exit()
            answer = False, f"{type(error).__name__}: {error}"
        sys.stdout.flush()
        _send(answers, (*answer, _editable_modules()))
