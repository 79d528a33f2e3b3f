"""What ldlkit needs of its host: the threads of BLAS, the cache of Numba, and a cluster."""

import importlib
import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from ldlkit import AAKNN, SABFGS, datasets
from ldlkit._support.threads import blas_threads, one_blas_thread
from ldlkit.training.cluster import connected


@pytest.fixture
def two_threads():
    """Set by a thread that then ends, as threadpoolctl ignores others while its caller lives."""

    def set_threads(count):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(threadpool_limits, count, "blas").result()

    before = blas_threads()
    set_threads(2)
    try:
        if blas_threads() != 2:
            pytest.skip("this BLAS has no threads that a whole process shares")
        yield
    finally:
        set_threads(before)


@pytest.mark.parametrize("first_out", [0, 1])
def test_overlapping_limits_leave_blas_as_it_was(two_threads, first_out):
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
        limits = [(thread, thread.submit(one_blas_thread).result()) for thread in (one, other)]
        for thread, limit in limits:
            thread.submit(limit.__enter__).result()
        assert blas_threads() == 1
        for thread, limit in limits[first_out], limits[1 - first_out]:
            thread.submit(limit.__exit__, None, None, None).result()
    assert blas_threads() == 2


def test_fits_and_predictions_in_threads_leave_blas_as_it_was(two_threads):
    X, D = datasets.make_distributions(300, 8, 3, random_state=0)
    for _ in range(5):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda kind: kind(1).fit(X, D).predict(X), [SABFGS, AAKNN] * 4))
        assert blas_threads() == 2


@pytest.fixture
def new_process(tmp_path, monkeypatch):
    """Gives a compiled loop as a new process would find it, with its cache in tmp_path/cache."""
    source = "from ldlkit._support.compiled import compiled\n@compiled\ndef first(x): return x[0]"
    (tmp_path / "some_loop.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    yield lambda: importlib.reload(importlib.import_module("some_loop")).first
    del sys.modules["some_loop"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("length", [0, 50])
def test_a_damaged_cache_is_rebuilt(new_process, tmp_path, suffix, length):
    assert new_process()(np.ones(1)) == 1
    (file,) = tmp_path.rglob(f"*.{suffix}")
    whole = file.read_bytes()
    file.write_bytes(whole[:length])
    assert new_process()(np.ones(1)) == new_process()(np.ones(1)) == 1
    assert file.stat().st_size > len(whole) / 2


def test_a_cache_that_cannot_be_written_is_done_without(new_process, tmp_path):
    new_process()(np.ones(1))
    (file,) = tmp_path.rglob("*.nbc")
    file.unlink()
    file.mkdir()  # unlike permissions, this also stops root
    assert new_process()(np.ones(1)) == 1


def test_a_loops_own_error_still_shows(new_process):
    with pytest.raises(numba.TypingError):
        new_process()(1.0)


def test_a_cluster_of_one_thread_is_refused_rather_than_passed_over():
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster,
        pytest.raises(ValueError, match="one thread in all"),
        connected(cluster.scheduler_address, for_joblib=True),
    ):
        pass
