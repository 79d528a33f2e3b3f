"""In memory, streamed and on Dask, a fit is the same."""

import io
import os
import signal
import tracemalloc

import dask.array
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from samples import LABELS, towns

import ldlkit
from ldlkit import LDLM, LDLSF, SABFGS, predict_distribution
from ldlkit.datasets import make_distributions
from ldlkit.optim.solvers.blocked_ridge import BlockedRidge
from ldlkit.tables.formats import parts
from ldlkit.training import streaming

X, D = make_distributions(3000, 8, 4, random_state=0)
X = X * np.geomspace(0.01, 100, 8) + np.linspace(0, 5, 3000)[:, None]  # blocks differ in mean
WEIGHTS = np.where(np.arange(3000) < 600, 0, np.arange(3000) % 3 + 1)
every_model = pytest.mark.parametrize(
    "model",
    [
        LDLSF(1, 1.6, alpha_correlation=0.01),
        LDLSF(1, 1.6, fit_intercept=False),
        LDLM(50.0),
        SABFGS(5.0, tol=1e-7),
    ],
    ids=range(4),
)
TABLE = [
    "--labels",
    "yes,no,maybe",
    "--model",
    "ldlsf",
    "--param",
    "alpha_specific=0.1",
    "--param",
    "alpha_common=0.15",
]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(streaming, "_SAMPLE_ROWS", 400)
    monkeypatch.setattr(streaming, "_BLOCK_CELLS", 8 * 500)
    monkeypatch.setattr(parts, "PART_BYTES", 4000)
    monkeypatch.setattr(parts, "_LARGE_FILE", 10_000)


@pytest.fixture(scope="module")
def cluster():
    """Shared, since each worker takes seconds to import the libraries."""
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster


def on_disk(path, values):
    np.save(path, values)
    return np.load(path, mmap_mode="r")


@every_model
def test_blocks_reach_the_objective_of_one_piece(model, request, tmp_path):
    expected = predict_distribution(model.fit(X, D, WEIGHTS), X), model.objective_
    request.getfixturevalue("small_blocks")
    names = [f"f{index}" for index in range(8)]
    frames = (
        dask.dataframe.from_pandas(part, npartitions=4)
        for part in (pd.DataFrame(X, columns=names), pd.DataFrame(D), pd.Series(WEIGHTS))
    )
    for rows in (
        (X, D, WEIGHTS),
        (on_disk(tmp_path / "X.npy", X), D, WEIGHTS),
        (dask.array.from_array(X, (700, 3)), D, WEIGHTS),
        tuple(frames),
    ):
        model.fit(*rows)
        assert model.objective_ == pytest.approx(expected[1], rel=2 * model.tol)
        P = np.asarray(predict_distribution(model, rows[0]))
        assert np.abs(P - expected[0]).mean() < (0.01 if isinstance(model, LDLM) else 1e-4)
    assert list(model.feature_names_in_) == names


@pytest.mark.parametrize("model", [LDLSF(), LDLM(), SABFGS()])
def test_tuning_does_not_depend_on_the_blocks(model, small_blocks):
    expected = predict_distribution(model.fit(X, D), X)
    P = predict_distribution(model.fit(dask.array.from_array(X, (1100, 8)), D), X)
    assert np.abs(P - expected).mean() < 0.005
    assert ldlkit.metrics.kl(D, P) < 0.5 * ldlkit.metrics.kl(D, np.tile(D.mean(axis=0), (3000, 1)))


def test_fit_dataset_takes_a_pair_of_dask_arrays():
    pair = dask.array.from_array(X, (1100, 8)), dask.array.from_array(D, (1100, 4))
    P = ldlkit.fit_dataset("ldlsf", pair).predict(X)
    assert np.abs(P - LDLSF().fit(X, D).predict(X)).mean() < 0.005
    with pytest.raises(ValueError, match="folds"):  # so they reach the model
        ldlkit.fit_dataset("ldlsf", pair, folds=1)


def test_class_labels_sorted_into_separate_blocks(small_blocks):
    order = np.argsort(D.argmax(axis=1))
    labels = np.array(list("abcd"))[D.argmax(axis=1)]
    model = LDLM(50.0).fit(X[order], labels[order])
    assert model.classes_.tolist() == list("abcd")
    assert model.objective_ == pytest.approx(LDLM(50.0).fit(X, labels).objective_, rel=0.002)
    assert np.delete(model.predict(X[order]) == labels[order], model.support_).all()


def test_an_error_names_its_row_in_the_whole(small_blocks):
    with pytest.raises(ValueError, match="row 2345, column 1"):
        LDLSF().fit(np.where(X[2345, 1] == X, np.nan, X), D)


def test_a_model_that_cannot_stream_names_one_that_can(run):
    with pytest.raises(ValueError, match="ldlsf, ldlm or sa-bfgs"):
        ldlkit.AAKNN().fit(dask.array.from_array(X), D)
    towns().to_csv("t.csv")
    assert (
        "ldlsf, ldlm or sa-bfgs"
        in run(
            "fit", "t.csv", "--labels", "yes,no", "--model", "aa-knn", "--stream", "-o", "m.ldl"
        ).err
    )


@pytest.mark.parametrize("model", [LDLSF(1, 1.5), LDLM(100.0), SABFGS(10.0)])
def test_wide_sparse_rows_are_never_made_dense(model):
    features, shares = make_distributions(3000, 20_000, 3, density=0.001, random_state=0)
    model.fit(features[:50], shares[:50])  # compiles
    tracemalloc.start()
    model.fit(features, shares)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * 20_000 * 8 / 10


@pytest.fixture
def files(run, tmp_path):
    table = towns(600).fillna(900).assign(remark='a "quoted",\nbroken line')
    (tmp_path / "t.csv").write_text("A title\n\n" + table.to_csv(index=False))
    (tmp_path / "folder").mkdir()
    for index in range(3):
        table[200 * index : 200 * index + 200].to_parquet(f"folder/{index}.parquet", index=False)
    run("fit", "t.csv", *TABLE, "-o", "whole.ldl")
    return pd.read_csv(
        io.StringIO(run("predict", "whole.ldl", "t.csv", "--keep", "id").out), dtype={"id": str}
    )


@pytest.mark.parametrize("source", ["t.csv", "folder"])
def test_large_files_are_fitted_and_predicted_in_parts(run, files, small_blocks, source):
    assert (
        "600 rows, 5 features, 3 labels, read in blocks"
        in run("fit", source, *TABLE, "-o", "m.ldl").err
    )
    for output in "out.csv", "out.parquet":
        assert run("predict", "m.ldl", source, "--keep", "id", "-o", output).status == 0
    for output in pd.read_csv("out.csv", dtype={"id": str}), pd.read_parquet("out.parquet"):
        assert output["id"].tolist() == files["id"].tolist()
        assert_allclose(output[LABELS], files[LABELS], atol=1e-4)


def test_a_bad_cell_deep_in_a_streamed_file_is_named(run, small_blocks):
    table = towns(600).astype({"no": object})
    table.loc[500, "no"] = "many"
    table.to_csv("t.csv")
    assert "t.csv: Row 502, column 'no': 'many'" in run("fit", "t.csv", *TABLE, "-o", "m.ldl").err


def test_fit_and_compare_on_a_scheduler(run, files, cluster):
    address = ["--scheduler", cluster.scheduler_address]
    assert run("fit", "folder", *TABLE, *address, "-o", "m.ldl").status == 0
    assert_allclose(
        ldlkit.predict_table(ldlkit.load("m.ldl"), "t.csv")[LABELS], files[LABELS], atol=1e-4
    )
    tasks_so_far = cluster.scheduler.n_tasks
    assert tasks_so_far > 0
    compare = ["compare", "t.csv", "--labels", "yes,no,maybe", "--models", "pt-bayes", "--folds", 2]
    assert run(*compare, *address, "-o", "there").status == 0
    assert cluster.scheduler.n_tasks >= tasks_so_far + 6
    run(*compare, "--jobs", 1, "-o", "here")
    there, here = (pd.read_csv(f"{folder}/folds.csv") for folder in ("there", "here"))
    assert there["status"].tolist() == ["ok"] * 6
    assert there["kl"].tolist() == here["kl"].tolist()


def test_killing_a_worker_changes_no_result(cluster, small_blocks, monkeypatch):
    rows = dask.array.from_array(X, (500, 8))
    with Client(cluster) as client:
        expected = SABFGS(5.0).fit(rows, D).coef_
        victim, passes, evaluate = min(client.run(os.getpid).values()), [], BlockedRidge.evaluate

        def kill_in_the_third_pass(*arguments):
            passes.append(1)
            if len(passes) == 3:
                os.kill(victim, signal.SIGKILL)
            return evaluate(*arguments)

        monkeypatch.setattr(BlockedRidge, "evaluate", kill_in_the_third_pass)
        assert_array_equal(SABFGS(5.0).fit(rows, D).coef_, expected)
        assert len(passes) > 3


def test_parts_that_differ_from_the_whole(run, tmp_path):
    table = towns(600).assign(batch=np.arange(600) // 100, remark='a 5" nail')
    table.loc[:99, "income"], table.loc[200:299, LABELS] = np.nan, 0
    table.to_parquet("hive", partition_cols=["batch"])
    data = ldlkit.stream_dataset("hive", LABELS)
    assert data.n_rows == 500
    assert {"income", "batch"} <= set(data.sample.X)
