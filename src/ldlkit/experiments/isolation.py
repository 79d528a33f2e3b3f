"""Running a function in another process, which can crash or be stopped without harm to this one.

A process pool will not do: one crash fails all of its tasks, and no single task can be stopped.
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

from joblib import wrap_non_picklable_objects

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


def run_isolated(task: Callable[[], Result], seconds: float | None, code: str = "") -> Result:
    """The task's result; TimeoutError after `seconds`; ChildProcessError if it gives none.

    Workers take seconds to start and so are used again, unless `code`, a digest of the user's own
    code, has changed: a worker would not see edits to a module that it has imported.
    """
    try:
        message = pickle.dumps(wrap_non_picklable_objects(task, keep_wrapper=False))
    except (pickle.PicklingError, TypeError) as error:
        raise ChildProcessError(f"It cannot be sent to a worker process: {error}") from None
    worker = _idle_worker(code) or _Worker()
    try:
        succeeded, result = worker.run(message, seconds, code)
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


def _idle_worker(code: str) -> "_Worker | None":
    with suppress(queue.Empty):
        while not (worker := _idle.get_nowait()).suits(code):
            worker.close()
        return worker
    return None


class _Worker:
    def __init__(self) -> None:
        self._code, self._killed = "", False
        start = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import _serve; _serve()"
        self._process = subprocess.Popen(
            [sys.executable, "-c", start, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(_THREAD_LIMITS, "1"),
            start_new_session=True,  # so that whatever a model starts is killed with it
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        _alive.add(self)

    def suits(self, code: str) -> bool:
        current = code == self._code or not (code and self._code)
        return current and not self._killed and self._process.poll() is None

    def run(self, message: bytes, seconds: float | None, code: str) -> tuple[bool, Any]:
        self._code = code or self._code
        alarm = threading.Timer(seconds or 0, self.kill)
        try:
            _send(self._requests, (sys.path, Path.cwd(), message))
            pickle.load(self._answers)  # the task is loaded: imports are not charged to it
            if seconds:
                alarm.start()
            return pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            if self._killed and seconds:
                raise TimeoutError(f"Stopped at the time limit of {seconds:g} s.") from None
            raise ChildProcessError(f"The process crashed ({self._ending()}).") from None
        finally:
            alarm.cancel()

    def kill(self) -> None:
        if self._killed:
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
        sys.path[:], folder, message = inbox.get()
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
        _send(answers, answer)
