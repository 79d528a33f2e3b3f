import importlib
import json
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from experiments.odd_models import Average, logged_fits
from experiments.results import numbered_rows
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ldlkit import Comparison, TablePreparation, compare, metrics
from ldlkit.experiments.fingerprint import fingerprint

DATA = numbered_rows()
STORED = Path(__file__).with_name("stored") / "format-1"


def is_running(process):
    status = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True)
    return status.stdout.strip()[:1] not in b"Z"


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("The awaited event never came.")


@pytest.mark.skipif(not shutil.which("ps"), reason="ps is not on PATH (on Debian: procps)")
def test_a_killed_run_resumes_to_the_same_results(tmp_path):
    log, folder = tmp_path / "log", tmp_path / "out"
    script = f"""
import sys; sys.path[:] = {sys.path!r}
from experiments.odd_models import Average
from experiments.results import numbered_rows
from ldlkit import compare
models = [Average("hang on cue", {str(log)!r}), Average("random")]
compare(models, numbered_rows(), folds=5, output={str(folder)!r})
"""
    (cue := tmp_path / "log.cue").touch()
    with subprocess.Popen([sys.executable, "-c", script]) as run:
        try:
            wait_until(lambda: len(logged_fits(log)) == 3 or run.poll() is not None)
        finally:
            run.kill()
    wait_until(lambda: not is_running(logged_fits(log)[2][0]))
    with pytest.raises(FileNotFoundError, match="no finished comparison"):
        Comparison.load(folder)
    cue.unlink()

    models = [Average("hang on cue", str(log)), Average("random")]
    resumed = compare(models, DATA, folds=5, output=folder)
    assert len(logged_fits(log)) == 3 + 3  # two of the five were stored
    unbroken = compare(models, DATA, folds=5)
    assert_frame_equal(*(result.folds.drop(columns="seconds") for result in (resumed, unbroken)))


def test_only_changed_cells_are_computed_again(tmp_path, monkeypatch):
    log = tmp_path / "log"

    def new_fits(data=DATA, mischief="", **options):
        before, model = len(logged_fits(log)), make_pipeline(Average(mischief, str(log)))
        compare(model, data, **{"folds": 2, "output": tmp_path / "out"} | options)
        return len(logged_fits(log)) - before

    assert new_fits() == 2
    assert new_fits() == new_fits(replace(DATA, name="renamed"), time_limit=99) == 0
    assert new_fits(repeats=2) == 2
    nudged = DATA.X.copy()
    nudged[31, 2] += 1e-9
    for change in (
        {"data": replace(DATA, X=nudged)},
        {"data": replace(DATA, D=DATA.D[:, ::-1])},
        {"data": replace(DATA, weights=np.arange(1, 61))},
        {"data": replace(DATA, is_ordered=True)},
        {"data": replace(DATA, preparation=TablePreparation())},
        {"mischief": "random"},
        {"seed": 7},
        {"train_share": 0.5},
        {"measures": ["kl"]},
        {"ties": "first"},
        {"kl_floor": 1e-6},
    ):
        assert new_fits(**change) == 2, change
    monkeypatch.setattr("ldlkit.experiments.comparison_run.__version__", "99")
    assert new_fits() == 2
    for cell in (tmp_path / "out" / "cells").iterdir():
        cell.write_text('{"format": 1, "sta')
    assert new_fits() == 2


def test_an_edit_to_the_users_module_is_noticed(tmp_path, monkeypatch):
    source = """
from experiments.odd_models import Average
def helper(): return {}
class Mine(Average):
    def predict(self, X): return [helper()] * len(X)
"""
    monkeypatch.syspath_prepend(tmp_path)
    for shares in [0.2, 0.3, 0.5], [0.25, 0.25, 0.5]:
        (tmp_path / "edited_model.py").write_text(source.format(shares))
        module = importlib.reload(importlib.import_module("edited_model"))
        result = compare(module.Mine(), DATA, folds=2, output=tmp_path / "out")
        assert_allclose(result.mean("kl")["Mine"], metrics.kl(DATA.D, [shares] * 60))


def test_fingerprints_tell_apart_what_a_repr_would_not():
    def scaling(factor):
        return FunctionTransformer(lambda X: factor * X)

    long = np.zeros(5000)
    frozen = [FrozenEstimator(Ridge().fit(DATA.X, D)) for D in (DATA.D, 2 * DATA.D)]
    values = [scaling(1), scaling(2), Ridge(long), Ridge(long + (np.arange(5000) == 2500)), *frozen]
    values += [FunctionTransformer(lambda X: X + 1), FunctionTransformer(lambda X: X - 1)]
    assert len(set(map(fingerprint, values))) == len(values)
    assert fingerprint(scaling(1)) == fingerprint(scaling(1))


@pytest.mark.parametrize(
    ("folder", "splitting"),
    [("format-1", "2-fold cross-validation, seed 0"), ("format-2", "2 given splits")],
)
def test_a_result_of_each_format_still_opens(folder, splitting):
    result = Comparison.load(STORED.with_name(folder))
    assert result.splitting == splitting
    assert list(result.models) == ["ridge", "broken", "mean", "majority"]
    assert result.failures["model"].tolist() == ["broken"] * 2
    data, part = numbered_rows(), result.sets["rows"]
    for (train, test), score in zip(part.splits, result.scores("rows", "kl")["mean"], strict=True):
        assert_allclose(score, metrics.kl(data.D[test], [data.D[train].mean(axis=0)] * len(test)))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda stored: stored | {"format": 3}, "format 3, which needs a newer ldlkit"),
        (lambda stored: stored | {"sets": {"rows": {}}}, "damaged"),
        (lambda stored: [stored], "damaged"),
    ],
)
def test_a_newer_or_damaged_result_is_refused(tmp_path, edit, message):
    path = Path(shutil.copytree(STORED, tmp_path / "copy")) / "comparison.json"
    path.write_text(json.dumps(edit(json.loads(path.read_text()))))
    with pytest.raises(ValueError, match=message):
        Comparison.load(path.parent)


def test_pickled_splits_are_not_loaded(tmp_path):
    folder = Path(shutil.copytree(STORED, tmp_path / "copy"))
    path = next((folder / "splits").iterdir())
    np.save(path, np.load(path).astype(object), allow_pickle=True)
    with pytest.raises(ValueError, match="damaged"):
        Comparison.load(folder)
