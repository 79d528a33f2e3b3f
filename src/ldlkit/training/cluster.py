from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def connected(scheduler: str | None, *, for_joblib: bool = False) -> Iterator[None]:
    """Send Dask's and joblib's work to the scheduler at that address; None changes nothing."""
    if scheduler is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise ValueError("A scheduler needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = Client(scheduler, timeout=10)
    except OSError:
        raise OSError(f"No Dask scheduler answers at {scheduler}.") from None
    with client, parallel_config(backend="dask"):
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise OSError(f"The scheduler at {scheduler} has no workers.") from None
        if for_joblib and sum(client.nthreads().values()) < 2:  # it would keep the work here
            raise ValueError(
                f"The cluster at {scheduler} has one thread in all, and needs at least two. "
                "Start another worker, or give this one more threads."
            )
        yield
