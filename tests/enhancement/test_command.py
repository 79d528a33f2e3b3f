import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import LABELS, towns

from ldlkit.enhancement import GLLE, binarize, enhance

TAGS = ["tags.csv", "--labels", "yes,no,maybe"]


@pytest.fixture
def tags(run):
    table = towns().drop(columns="polled")
    table[LABELS] = binarize(table[LABELS], 0.4)
    table.loc[5, LABELS] = 0
    table.assign(no=np.where(table["no"], "Yes", "no")).to_csv("tags.csv", index=False)
    towns().to_csv("votes.csv", index=False)
    return table


def test_one_row_for_each_row(run, tags):
    options = "--method", "glle", "--param", "alpha=0.5", "--keep", "id"
    status, out, err = run("enhance", *TAGS, *options)
    result, used = pd.read_csv(io.StringIO(out), dtype={"id": str}), tags.drop(index=5)
    assert status == 0
    assert "Skipped 1 row with no votes (row 7)" in err
    assert result["id"].tolist() == tags["id"].tolist()
    assert result.loc[5, LABELS].isna().all()
    expected = enhance(used[["region", "income", "coastal"]], used[LABELS], GLLE(0.5))
    assert_allclose(result.drop(index=5)[LABELS], expected)


def test_standard_input_and_a_file_as_output(run, tags, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("tags.csv").read_bytes())))
    assert run("enhance", "-", *TAGS[1:], "--keep", "id", "-o", "out.csv").status == 0
    assert Path("out.csv").read_text() == run("enhance", *TAGS, "--keep", "id").out


def test_evaluate(run, tags):
    command = "enhance", "votes.csv", *TAGS[1:], "--method", "ml", "--evaluate"
    scores = json.loads(run(*command, "--json").out)["scores"]
    assert list(scores) == ["ml", "rescale", "soften", "uniform"]
    assert scores["ml"]["kl"] < scores["rescale"]["kl"]
    assert f"{scores['ml']['kl']:.4f}" in run(*command).out
    run(*command, "-o", "scores.csv")
    assert_allclose(pd.read_csv("scores.csv")["kl"][0], scores["ml"]["kl"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["votes.csv", *TAGS[1:]], "must be yes or no (1 or 0). To test"),
        ([*TAGS, "--method", "gle"], "Did you mean 'glle'?"),
        ([*TAGS, "--param", "alpha=1"], "alpha must be a number of at least 0 and below 1"),
        ([*TAGS, "-o", "tags.csv"], "is an input"),
        ([*TAGS, "--keep", "yes"], "two columns named 'yes'"),
        ([*TAGS, "--json"], "--json goes with --evaluate"),
    ],
)
def test_mistakes(run, tags, arguments, message):
    status, out, err = run("enhance", *arguments)
    assert (status, out) == (1, "")
    assert message in err
