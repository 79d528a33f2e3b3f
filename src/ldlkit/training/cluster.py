from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def connected(scheduler: str | None) -> Iterator[None]:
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
    with client, parallel_config(backend="dask") as config:
        try:
            client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            raise OSError(f"The scheduler at {scheduler} has no workers.") from None
        # Told that there is one thread in all, joblib would keep the work in this process.
        count_threads = config["backend"].effective_n_jobs
        config["backend"].effective_n_jobs = lambda n_jobs: max(count_threads(n_jobs), 2)
        yield
