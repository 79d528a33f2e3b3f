"""Reading, measures, files, explanations and whole commands, beside the nearest peer."""

import json
import pickle
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from clock import measured
from harness import Table, faster_by, problem, run_process, sections
from scipy import stats
from sklearn.inspection import permutation_importance
from sklearn.metrics.pairwise import paired_cosine_distances

import ldlkit
from ldlkit import metrics

LABELS = ["a", "b", "c"]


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


class SideBySide(Table):
    def __init__(self, title):
        super().__init__(title, "job", "ms", "MB", "peer", "its ms", "its MB", "faster by")

    def time(self, job, ours, peer, theirs, budget=0.5):
        ours()  # imports and compiles
        (seconds, memory, _), (peer_seconds, peer_memory, _) = (
            measured(each, budget=budget) for each in (ours, theirs)
        )
        peer_cells = peer, 1000 * peer_seconds, round(peer_memory)
        self.row(job, 1000 * seconds, round(memory), *peer_cells, faster_by(seconds, peer_seconds))


def tables():
    table = SideBySide("Tables")
    with tempfile.TemporaryDirectory() as folder:
        for ending, read, write, sizes in (
            ("csv", partial(pd.read_csv, parse_dates=["day"]), "to_csv", [200, 100_000, 1_000_000]),
            ("parquet", pd.read_parquet, "to_parquet", [1_000_000]),
            ("xlsx", partial(pd.read_excel, engine="calamine"), "to_excel", [20_000]),
        ):
            path = Path(folder, f"t.{ending}")
            for frame in map(votes, sizes):
                getattr(frame, write)(path, index=False)
                ours = partial(ldlkit.read_dataset, path, LABELS)
                job = f"read {ending}, {len(frame):,} rows"
                table.time(job, ours, "pandas", partial(read, path), budget=2)
            shares = pd.DataFrame(problem(f"{min(sizes[-1], 200_000)}x2x3")[1], columns=LABELS)
            shares["top_label"] = shares.idxmax(axis=1)
            ours = partial(ldlkit.write_table, shares, path)
            theirs = partial(getattr(shares, write), path, index=False)
            table.time(f"write {ending}, {len(shares):,} rows", ours, "pandas", theirs, budget=2)


def commands():
    """Each command with ldlsf, beside a script with a tuned ridge and one with a tuned lasso."""
    columns = "s (MB)", "ridge script", "ridge: faster by", "lasso script", "lasso: faster by"
    table = Table("Whole commands", "command", "rows", *columns)
    script, losses = Path(__file__).with_name("peer_script.py"), []
    with tempfile.TemporaryDirectory() as folder:
        data, model, output = (Path(folder, name) for name in ("t.csv", "m.ldl", "output"))
        training, folds = (data, "--labels", "a,b,c"), ("--folds", 3)

        def best_of_two(*arguments):
            shutil.rmtree(Path(folder, "compared"), ignore_errors=True)  # or it would resume
            first = run_process(sys.executable, *arguments, output=output)
            shutil.rmtree(Path(folder, "compared"), ignore_errors=True)
            return first if first[0] > 10 else min(first, run_process(sys.executable, *arguments))

        for n_rows in 200, 100_000, 1_000_000:
            ldlkit.write_table(votes(n_rows), data)
            learners = ["ridge", "lasso"] if n_rows < 1_000_000 else ["ridge"]
            for name, *arguments in (
                ("fit", *training, "--model", "ldlsf", "-o", model),
                ("predict", model, data, "--keep", "id"),
                ("explain", model, "-o", Path(folder, "r.html")),
                ("evaluate", *training, "--model", "ldlsf", *folds, "--json"),
                ("compare", *training, "--models", "ldlsf", *folds, "-o", Path(folder, "compared")),
            ):
                ours, printed = best_of_two("-m", "ldlkit", name, *arguments), []
                if name == "evaluate":
                    printed.append(json.loads(output.read_text())["scores"]["ldlsf"]["kl"]["mean"])
                cells = [f"{ours[0]:.1f} ({ours[1]:,.0f})"]
                for learner in learners:
                    theirs = best_of_two(script, name, learner, data, Path(folder, learner))
                    cells += [f"{theirs[0]:.1f} ({theirs[1]:,.0f})", faster_by(ours[0], theirs[0])]
                    printed += [float(output.read_text())] if printed else []
                table.row(name, f"{n_rows:,}", *cells, *[""] * (len(columns) - len(cells)))
                losses += [(f"{n_rows:,}", *printed, "")[:4]] if printed else []
    table = Table("KL that evaluate finds", "rows", "ldlsf", "ridge", "lasso")
    for row in losses:
        table.row(*row)


def functions():
    row = SideBySide("Functions").time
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
        for name in "ldlsf", "forest", "auto":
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


if __name__ == "__main__":
    sections(tables=tables, functions=functions, commands=commands)
