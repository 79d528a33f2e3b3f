"""Reading, measures, files, explanations and whole commands, beside the nearest peer."""

import pickle
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from clock import timed
from harness import Table, problem, run_process, sections
from scipy import stats
from sklearn.inspection import permutation_importance
from sklearn.metrics.pairwise import paired_cosine_distances

import ldlkit
from ldlkit import metrics
from ldlkit.estimators.catalogue import MODELS

LABELS = ["a", "b", "c"]
command = partial(run_process, sys.executable, "-m", "ldlkit")


def votes(n_rows):
    random = np.random.default_rng(2027)
    X, D = problem(f"{n_rows}x12x3")
    table = pd.DataFrame(X.round(4)).add_prefix("x")
    table["region"] = np.array([f"region {level}" for level in range(30)])[
        random.integers(30, size=n_rows)
    ]
    table["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        random.integers(999, size=n_rows), "D"
    )
    table.loc[::50, "x0"] = np.nan
    table[LABELS] = random.multinomial(200, D)
    return table.rename_axis("id").reset_index()


def tables():
    table = Table("Tables", "job", "rows", "ours, s", "pandas, s", "ours / pandas")
    with tempfile.TemporaryDirectory() as folder:
        for ending, read, write, sizes in (
            ("csv", pd.read_csv, pd.DataFrame.to_csv, [100_000, 1_000_000]),
            ("parquet", pd.read_parquet, pd.DataFrame.to_parquet, [1_000_000]),
            ("xlsx", partial(pd.read_excel, engine="calamine"), pd.DataFrame.to_excel, [20_000]),
        ):
            for n_rows in sizes:
                frame, path = votes(n_rows), Path(folder, f"t.{ending}")
                written = frame.iloc[:100_000, 2:6]
                for job, rows, ours, theirs in (
                    (
                        "write",
                        len(written),
                        partial(ldlkit.write_table, written, path),
                        partial(write, written, path, index=False),
                    ),
                    (
                        "read",
                        n_rows,
                        partial(ldlkit.read_dataset, path, LABELS),
                        partial(read, path),
                    ),
                ):
                    if job == "read":
                        write(frame, path, index=False)
                    seconds = timed(ours, budget=4)[0], timed(theirs, budget=4)[0]
                    table.row(f"{job} {ending}", f"{rows:,}", *seconds, seconds[0] / seconds[1])


def commands():
    sizes = 200, 100_000, 1_000_000
    table = Table(
        "Whole commands with ldlsf: seconds (peak MB)", "command", *(f"{n:,} rows" for n in sizes)
    )
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder, "t.csv"), Path(folder, "m.ldl")
        training = data, "--labels", "a,b,c"
        for n_rows in sizes:
            ldlkit.write_table(votes(n_rows), data)
            jobs = {
                "fit": ("fit", *training, "--model", "ldlsf", "-o", model),
                "predict": ("predict", model, data, "--keep", "id"),
                "explain -o": ("explain", model, "-o", Path(folder, "r.html")),
                "evaluate --folds 3": ("evaluate", *training, "--model", "ldlsf", "--folds", 3),
                "compare --folds 3": (
                    "compare",
                    *training,
                    "--models",
                    "ldlsf",
                    "--folds",
                    3,
                    "-o",
                    Path(folder, str(n_rows)),
                ),
            }
            for name, job in list(jobs.items())[: 4 if n_rows == sizes[-1] else None]:
                rows.setdefault(name, []).append("{:.1f} ({:,.0f})".format(*command(*job)))
    for name, cells in rows.items():
        table.row(name, *cells, *[""] * (len(sizes) - len(cells)))


def functions():
    table = Table("Measures, files and explanations", "job", "ours, s", "peer", "peer, s", "ratio")

    def row(job, ours, peer, theirs):
        ours()
        seconds = timed(ours, budget=0.5)[0], timed(theirs, budget=0.5)[0]
        table.row(job, seconds[0], peer, seconds[1], f"{seconds[1] / seconds[0]:.1f}x")

    for size in "200x5x6", "500000x5x10", "20000x5x200":
        _, D = problem(size)
        P, shape = np.roll(D, 1, axis=0), "{:,} x {}".format(*D.shape)
        row(
            f"kl, {shape}",
            partial(metrics.kl, D, P),
            "SciPy",
            lambda: stats.entropy(D, P, axis=1).mean(),
        )
        row(
            f"cosine, {shape}",
            partial(metrics.cosine, D, P),
            "scikit-learn",
            lambda: paired_cosine_distances(D, P).mean(),
        )
    _, D = problem("2000x5x10")
    row(
        "kendall, 2,000 x 10",
        partial(metrics.kendall, D, D[::-1]),
        "SciPy",
        lambda: stats.kendalltau(D, D[::-1], axis=1),
    )

    data = ldlkit.read_dataset(votes(5000), LABELS)
    with tempfile.TemporaryDirectory() as folder:
        path, other = Path(folder, "m.ldl"), Path(folder, "m.pickle")
        for name in "ldlsf", "forest":
            model = ldlkit.fit_dataset(name, data)
            row(
                f"save {name}",
                partial(ldlkit.save, model, path),
                "pickle",
                lambda: other.write_bytes(pickle.dumps(model)),
            )
            row(
                f"load {name}",
                partial(ldlkit.load, path),
                "pickle",
                lambda: pickle.loads(other.read_bytes()),
            )
            few = data.take(np.arange(1000))
            shuffle = partial(
                permutation_importance, model, few.X, few.D, scoring=ldlkit.scorer(), n_repeats=1
            )
            row(f"explain {name}", partial(ldlkit.explain, model, few), "scikit-learn", shuffle)


def models():
    """Every model at its defaults. Peers for these are in the other benchmarks."""
    shapes = {
        "small": "200x10x4",
        "long": "8000x20x5",
        "wide": "150x1000x4",
        "many labels": "500x10x50",
    }
    inputs = {name: problem(shape) for name, shape in shapes.items()}
    inputs["sparse"] = ldlkit.datasets.make_distributions(
        1000, 1000, 4, density=0.01, random_state=2027
    )
    table = Table("Seconds to fit / milliseconds to predict", "model", *inputs)
    for name, kind in MODELS.items():
        kind().fit(*problem("60x3x3"))  # compiles
        cells = []
        for X, D in inputs.values():
            fit, model = timed(lambda: kind().fit(X, D), most=1)
            predict, _ = timed(lambda: ldlkit.predict_distribution(model, X), most=1)
            cells.append(f"{fit:.2f} / {1000 * predict:.0f}")
        table.row(name, *cells)


if __name__ == "__main__":
    sections(tables=tables, commands=commands, functions=functions, models=models)
