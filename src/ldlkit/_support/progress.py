"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(title: str, total: int | None, show: bool = True) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the amount of work just done."""
    if not show:
        yield lambda amount: None
    elif sys.stderr.isatty():
        from rich import progress as bars
        from rich.console import Console

        columns = (
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TaskProgressColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
        )
        console = Console(stderr=True)
        with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(title, total=total)
            yield lambda amount: bar.advance(task, amount)
    else:
        started = printed = time.monotonic()
        done = 0

        def advance(amount: int) -> None:
            nonlocal done, printed
            done, now = done + amount, time.monotonic()
            if total and done and now - printed > _SECONDS_BETWEEN_LINES:
                left = timedelta(seconds=round((now - started) * (total - done) / done))
                print(f"{title}: {done / total:.0%}, about {left} left", file=sys.stderr)
                printed = now

        yield advance
