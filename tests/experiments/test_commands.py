"""Where `evaluate` and `compare` do their work, and on what data, from the command line."""

import os
from pathlib import Path

import pandas as pd
import pytest
from experiments.odd_models import Average, logged_fits
from samples import LABELS, towns

from ldlkit.incomplete import hide_degrees

TABLE = ["towns.csv", "--labels", ",".join(LABELS), "--folds", 2]


@pytest.fixture(autouse=True)
def table(tmp_path):
    towns().drop(columns="polled").to_csv(tmp_path / "towns.csv", index=False)


@pytest.fixture
def evaluate_with(run, monkeypatch):
    def evaluate_with(model, *options):
        monkeypatch.setattr("ldlkit.cli.modelling.build_model", lambda *_: model)
        return run("evaluate", *TABLE, *options)

    return evaluate_with


@pytest.mark.parametrize(("options", "here"), [([], True), (["--jobs", 2], False)])
def test_evaluate_uses_workers_only_if_asked(evaluate_with, tmp_path, options, here):
    assert evaluate_with(Average(log=str(tmp_path / "log")), *options).status == 0
    assert [process == os.getpid() for process, _ in logged_fits("log")] == [here] * 2


def test_evaluate_says_plainly_what_is_wrong_with_its_jobs(evaluate_with):
    assert "A worker process died" in evaluate_with(Average("crash"), "--jobs", 2).err
    assert "number of jobs must be" in evaluate_with(Average(), "--jobs", 0).err


def test_compare_reads_blank_labels_for_models_that_take_them(run):
    table = towns(90)
    table[LABELS] = hide_degrees(table[LABELS], 0.3, random_state=0)
    table.to_csv("towns.csv", index=False)
    assert run("compare", *TABLE, "--models", "mean,win-ldl", "--jobs", 1, "-o", "out").status == 0
    assert pd.read_csv("out/folds.csv")["status"].tolist() == ["ok"] * 6
    assert "scored as one label" in Path("out/tables.md").read_text(encoding="utf-8")
    refusal = run("compare", *TABLE, "--models", "ldlsf,win-ldl", "-o", "out").err
    assert "'ldlsf' cannot learn" in refusal
