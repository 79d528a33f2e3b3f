import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from python_calamine import CalamineWorkbook
from samples import LABELS, towns
from scipy.io import savemat
from sklearn.model_selection import KFold, cross_val_score

import ldlkit

TABLE = ["towns.csv", "--labels", "yes,no,maybe", "--model", "ldlsf"]


@pytest.fixture(scope="module")
def written():
    """What `fit` wrote, so that it runs only once."""
    return {}


@pytest.fixture
def fitted(run, written, tmp_path):
    towns().to_csv("towns.csv", index=False)
    if not written:
        assert run("fit", *TABLE, "-o", "model.ldl").status == 0
        written["model"] = (tmp_path / "model.ldl").read_bytes()
    (tmp_path / "model.ldl").write_bytes(written["model"])


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "ldlkit", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not {"sklearn", "numba", "numpy", "pandas"} & imported


def test_demo(run):
    status, out, _ = run("demo")
    assert status == 0
    assert "mean (constant)" in out
    assert out.count("specific: labels") == out.count("common: all labels") == 3
    assert "not found" not in out
    assert "Of 24 noise features, LDLSF names none." in out


def test_listings(run):
    assert "svr-rho" in run("models").out
    assert "Twitter_LDL" in run("datasets").out


def test_a_mat_file_is_evaluated_on_scikit_learns_folds_and_predicted(run):
    X, D = ldlkit.datasets.make_distributions(80, 4, 3, random_state=0)
    savemat("set.mat", {"features": X, "labels": D})
    options = ["--model", "LDLM", "--param", "alpha=2", "--param", "standardize=false"]
    scores = json.loads(
        run("evaluate", "set.mat", *options, "--folds", 4, "--seed", 3, "--json").out
    )["scores"]
    model, folds = ldlkit.LDLM(2, standardize=False), KFold(4, shuffle=True, random_state=3)
    expected = -cross_val_score(model, X, D, cv=folds, scoring=ldlkit.scorer("kl"))
    assert scores["ldlm"]["kl"] == pytest.approx(
        {"mean": expected.mean(), "std": expected.std()}, rel=2e-3
    )
    assert list(scores) == ["ldlm", "mean", "majority"]

    run("fit", "set.mat", *options, "-o", "model.ldl")
    pd.DataFrame(X).add_prefix("f").to_csv("rows.csv", index=False)
    for source in "set.mat", "rows.csv":
        output = pd.read_csv(io.StringIO(run("predict", "model.ldl", source).out))
        assert_allclose(output[["0", "1", "2"]], model.fit(X, D).predict_proba(X), atol=1e-3)
        assert output["top_label"].tolist() == model.predict(X).tolist()


def test_predict_keeps_rows_order_and_text(run, fitted, monkeypatch):
    new = towns()[::-1].drop(columns=LABELS)
    new.loc[59, ["region", "income", "id"]] = "Atlantis", np.nan, "NA"
    new.to_csv("new.csv", index=False)
    _, out, err = run("predict", "model.ldl", "new.csv", "--keep", "ID,income")
    output = pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False)
    assert list(output) == ["id", "income", *LABELS, "top_label"]
    assert output["id"].tolist() == new["id"].tolist()
    assert "'Atlantis'" in err

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(new[7:8].to_csv().encode())))
    alone = pd.read_csv(io.StringIO(run("predict", "model.ldl", "-").out))
    assert_allclose(alone[LABELS], output[LABELS][7:8].astype(float))


def test_names_stay_text_in_every_output(run):
    names = ["=1+1", "[red]", "n.a."]
    ids = ["=2+2", "-5", "{=A1}", 'a,"b"', "007", "+1e3"] * 10
    towns().assign(id=ids).rename(columns=dict(zip(LABELS, names, strict=True))).to_csv("t.csv")
    run("fit", "t.csv", "--labels", ",".join(names), "--model", "ldlsf", "-o", "model.ldl")
    assert "[red]" in run("explain", "model.ldl").out
    for output in "o.csv", "o.tsv", "o.xlsx", "o.parquet":
        assert run("predict", "model.ldl", "t.csv", "--keep", "id", "-o", output).status == 0
    sheet = CalamineWorkbook.from_path("o.xlsx").get_sheet_by_index(0).to_python()
    assert sheet[0] == ["id", *names, "top_label"]
    assert [row[0] for row in sheet[1:]] == pd.read_parquet("o.parquet")["id"].tolist() == ids
    for text in pd.read_csv("o.csv"), pd.read_csv("o.tsv", sep="\t"):
        assert text.columns[1] == "'=1+1"
        assert text["id"][:6].tolist() == ["'=2+2", *ids[1:6]]
    assert run("predict", "model.ldl", "t.csv", "--verbatim").out.startswith("=1+1,[red],n.a.,")


def test_explain(run, fitted, tmp_path):
    assert "income" in run("explain", "model.ldl", "-o", "report.html").out
    assert "5 copies, each trained on 48 others" in (tmp_path / "report.html").read_text()
    assert "Permutation importance" in run("explain", "model.ldl", "towns.csv").out
    by_number = run("explain", "model.ldl", "towns.csv", "--row", 2).out
    by_item = run("explain", "model.ldl", "towns.csv", "--item", "id", "--row", "007").out
    assert by_number.splitlines()[1:] == by_item.splitlines()[1:]
    assert f"{towns()['income'][0]:,}" in by_number
    assert run("evaluate", *TABLE, "--folds", 3, "-o", "report.html").status == 0
    assert "3-fold cross-validation" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit towns.csv --labels yes,no --model ldslf -o model.ldl", "'ldlsf'?"),
        ("fit towns.csv --labels yes,noo -o model.ldl", "Did you mean 'no'"),
        ("fit towns.csv -o model.ldl", "Name the label columns with --labels"),
        ("fit absent.csv --labels a,b -o model.ldl", "absent.csv: No such file"),
        ("fit towns.csv --labels yes,no -o towns.csv", "is an input"),
        ("fit towns.csv --labels yes,no -o absent/model.ldl", "no folder"),
        ("fit towns.csv --labels yes,no --model ldlm --param roh=1 -o model.ldl", "mean 'rho'"),
        ("fit towns.csv --labels yes,no --model ldlm --param rho=x -o model.ldl", "rho must be"),
        ("evaluate towns.csv --labels yes,no --folds 61", "60 rows"),
        ("evaluate Human_Gen", "Did you mean 'Human_Gene'"),
        ("predict model.ldl towns.csv -o ./towns.csv", "is an input"),
        ("predict model.ldl towns.csv -o out.json", "end it in .csv"),
        ("predict model.ldl towns.csv --keep yes", "two columns named 'yes'"),
        ("predict towns.csv towns.csv", "not an ldlkit model"),
        ("predict model.ldl short.csv", "needs: 'coastal', 'polled'"),
        ("explain model.ldl -o model.ldl", "is an input"),
        ("explain model.ldl towns.csv --row 1", "from 2 to 61"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_no_file(run, fitted, tmp_path, command, message):
    towns()[["region", "income"]].to_csv("short.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = run(*command.split())
    assert (status, out) == (1, "")
    assert message in err.splitlines()[-1]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("training", "new"),
    [
        (
            "county_votes.csv --labels trump16,clinton16,otherpres16 "
            "--features state,total_population..ruralurban_cc",
            "county_votes.csv",
        ),
        ("emobank_ratings.csv --item id --vote V --join emobank_items.tsv", "emobank_items.tsv"),
        ("arctic_lake.csv --labels sand,silt,clay", "arctic_lake.csv"),
    ],
    ids=["counties", "emobank", "lake"],
)
def test_real_tables_need_no_editing(run, real_tables, training, new):
    arguments = [real_tables / word if word.endswith("sv") else word for word in training.split()]
    arguments += ["--model", "ldlsf"]
    scores = json.loads(run("evaluate", *arguments, "--folds", 3, "--json").out)["scores"]
    assert scores["ldlsf"]["kl"]["mean"] < scores["mean"]["kl"]["mean"]
    assert run("fit", *arguments, "-o", "model.ldl").status == 0
    lines = run("predict", "model.ldl", real_tables / new).out.splitlines()
    assert len(lines) == len((real_tables / new).read_text().splitlines())
    assert "Percentage points" in run("explain", "model.ldl").out
