"""Long, wide and larger-than-memory data."""

import sys
import tempfile
import tracemalloc
from pathlib import Path
from unittest.mock import patch

import dask.array
import numpy as np
import pandas as pd
from clock import timed
from distributed import Client, wait
from harness import Table, problem, run_process, sections
from sklearn.svm import LinearSVC

from ldlkit import LDLM, LDLSF, SABFGS, datasets, metrics, predict_distribution
from ldlkit.optim.solvers.blocked_ridge import BlockedRidge


def peak_megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def long():
    X, D = problem("1020000x100x10")
    X, D, X_test, D_test = X[:-20_000], D[:-20_000], X[-20_000:], D[-20_000:]
    table = Table(
        "A million rows of 100 features",
        "job",
        "seconds",
        "extra MB",
        "0/1 loss",
        "ratio",
    )
    products, _ = timed(lambda: (X.T @ X, X.T @ D), budget=2)
    table.row("X'X and X'D", products, "", "", "")

    def report(title, model, ratio):
        model.fit(X[:70_000], D[:70_000])  # compiles
        seconds, _ = timed(lambda: model.fit(X, D), budget=3)
        loss = metrics.zero_one_loss(D_test, predict_distribution(model, X_test))
        table.row(title, seconds, peak_megabytes(lambda: model.fit(X, D)), loss, ratio(seconds))
        return seconds

    report("LDLSF(300, 500)", LDLSF(300, 500), lambda s: f"{s / products:.1f}x the products' time")
    LDLM(1000.0).fit(X[:999], D[:999])
    tenth, _ = timed(lambda: LDLM(1000.0).fit(X[:100_000], D[:100_000]), budget=2)
    ours = report("LDLM(1000)", LDLM(1000.0), lambda s: f"{s / tenth:.1f}x its time on 100,000")
    report("SABFGS(10)", SABFGS(10.0), lambda _: "")
    theirs, peer = timed(lambda: LinearSVC().fit(X, D.argmax(axis=1)))
    loss = 1 - peer.score(X_test, D_test.argmax(axis=1))
    table.row("LinearSVC", theirs, "", loss, f"{theirs / ours:.1f}x LDLM's time")


def wide():
    X, D = datasets.make_distributions(105_000, 50_000, 5, density=0.001, random_state=2027)
    X, D, X_test, D_test = X[:-5000], D[:-5000], X[-5000:], D[-5000:]
    constant = metrics.kl(D_test, np.tile(D.mean(axis=0), (5000, 1)))
    table = Table("Sparse 100000 x 50000", "model", "seconds", "extra MB", "KL / constant's")
    for model in LDLSF(100, 150), LDLM(3e6), SABFGS(1e4):
        seconds, peak = timed(lambda: peak_megabytes(lambda: model.fit(X, D)))
        table.row(
            model, seconds, peak, metrics.kl(D_test, predict_distribution(model, X_test)) / constant
        )


# The usual peak would count mapped files, and a limit would count what Arrow only reserves.
WATCHED = """
import atexit, pathlib, sys, threading, time
status, sizes = pathlib.Path("/proc/self/status"), []
def watch():
    while True:
        sizes.append(int(status.read_text().split("RssAnon:")[1].split()[0]) / 1024)
        time.sleep(0.02)
threading.Thread(target=watch, daemon=True).start()
atexit.register(lambda: print(max(sizes)))
"""
FIT_MAPPED = """
import numpy, ldlkit
X, D = (numpy.load(f"{sys.argv[1]}/{name}.npy", mmap_mode="r") for name in "XD")
model = ldlkit.%s.fit(X, D)
print("iterations:", model.n_iter_, file=sys.stderr)
"""


def seconds_and_own_megabytes(code, *arguments):
    with tempfile.NamedTemporaryFile() as output:
        command = sys.executable, "-c", WATCHED + code, *arguments
        return run_process(*command, output=output.name)[0], float(output.read().split()[-1])


def streamed():
    X, D = problem("250000x100x10")
    table = Table("4 GB of features", "source", "model", "seconds", "own MB")
    with tempfile.TemporaryDirectory() as folder:
        for name, part in ("X", X), ("D", D):
            whole = np.lib.format.open_memmap(
                f"{folder}/{name}.npy", "w+", float, (22 * len(X), part.shape[1])
            )
            whole.reshape(22, *part.shape)[:] = part
            whole.flush()
        for model in "LDLSF(300, 500)", "LDLM(1000.0)", "SABFGS(10.0)":
            table.row("memory map", model, *seconds_and_own_megabytes(FIT_MAPPED % model, folder))
        Path(folder, "X.npy").unlink()

        frame = pd.concat(
            [pd.DataFrame(X).add_prefix("x"), pd.DataFrame(D).add_prefix("y")], axis=1
        )
        (parts := Path(folder, "parts")).mkdir()
        frame.to_parquet(parts / "0.parquet", row_group_size=25_000)
        for copy in range(1, 22):
            (parts / f"{copy}.parquet").hardlink_to(parts / "0.parquet")
        # Rounded to five decimals, as many rows make a CSV of about the same size.
        header, _, rows = frame.to_csv(index=False, float_format="%.5f").partition("\n")
        with (text := Path(folder, "rows.csv")).open("w") as file:
            file.writelines([header, "\n", *[rows] * 22])
        for title, source in (
            ("Parquet folder", parts),
            (f"CSV of {text.stat().st_size / 2**30:.1f} GB", text),
        ):
            command = "from ldlkit.cli import main; main()", "fit", source
            options = "--labels", "y0..y9", "--model", "ldlsf", "-o", f"{folder}/m.ldl"
            table.row(title, "ldlsf, tuned", *seconds_and_own_megabytes(*command, *options))


def passes():
    """What one pass costs on two Dask workers of one core each, in ten blocks."""
    X, D = problem("1000000x100x10")
    table = Table(
        "Two Dask workers",
        "model",
        "fit, s",
        "passes",
        "s a pass",
        "bytes from a block",
    )
    evaluate, seconds = BlockedRidge.evaluate, []

    def clocked(*arguments):
        took, result = timed(lambda: evaluate(*arguments), most=1)
        seconds.append(took)
        return result

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        rows, shares = (
            dask.array.from_array(part, (100_000, -1), name=False).persist() for part in (X, D)
        )
        wait([rows, shares])
        for model in LDLSF(300, 500), LDLM(1000.0), SABFGS(10.0):
            model.fit(rows[:200_000], shares[:200_000])  # imports and compiles
            seconds.clear()
            with patch.object(BlockedRidge, "evaluate", clocked):
                total, _ = timed(lambda: model.fit(rows, shares), most=1)
            cells = (
                (len(seconds), float(np.median(seconds)), 8 * (model.coef_.size + 11))
                if seconds
                else [""] * 3
            )
            table.row(model, total, *cells)


if __name__ == "__main__":
    sections(long=long, wide=wide, streamed=streamed, passes=passes)
