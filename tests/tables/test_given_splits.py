"""Test rows that a column marks, or that have a file of their own."""

import json

import numpy as np
import pandas as pd
import pytest
from samples import LABELS, towns

from ldlkit import read_dataset, stream_dataset

TOWNS = towns()
MARKED = TOWNS.assign(part=["train"] * 40 + ["dev"] * 5 + ["Test", " TEST", "test"] * 5)
VOTES = pd.DataFrame({"film": list("aabbcc"), "stars": [1, 1, 2, 3, 3, 3]})
FILMS = pd.DataFrame({"film": list("cba"), "minutes": [90, 140, 95], "part": ["test", "", "train"]})


@pytest.mark.parametrize("features", [(), "region..part"])
def test_a_column_marks_the_test_rows_and_is_no_feature(features):
    table = MARKED[[*LABELS, "region", "income", "part"]]
    data = read_dataset(table, LABELS, split="PART", features=features)
    assert np.flatnonzero(data.is_test).tolist() == list(range(45, 60))
    assert list(data.X) == ["region", "income"]


def test_items_are_marked_on_their_lines_or_in_a_joined_table():
    options = {"item": "film", "vote": "stars", "split": "part"}
    assert read_dataset(VOTES, join=FILMS, **options).is_test.tolist() == [False, False, True]
    lines = VOTES.merge(FILMS)
    assert read_dataset(lines, **options).is_test.tolist() == [False, False, True]
    with pytest.raises(ValueError, match="'part' varies within an item"):
        read_dataset(lines.assign(part=["train", "test"] * 3), **options)


@pytest.mark.parametrize("mark", ["train", "test"])
def test_some_rows_but_not_all_must_be_marked(mark):
    with pytest.raises(ValueError, match=f"some rows 'test', but not all. It has '{mark}'"):
        read_dataset(TOWNS.assign(part=mark), LABELS, split="part")


def test_a_test_file_is_read_as_the_training_file(tmp_path):
    training = TOWNS.assign(zone=["01", "02", "x", "y", "z"] * 12)
    training.to_csv(tmp_path / "a.csv", index=False, date_format="%d/%m/%Y")
    test = training[:2].assign(polled="01/02/2022", extra=1).iloc[:, ::-1]
    test.rename(columns=str.upper).to_csv(tmp_path / "b.csv", index=False)
    data = read_dataset(tmp_path / "a.csv", "yes..maybe", test=tmp_path / "b.csv")
    assert data.is_test.tolist() == [False] * 60 + [True] * 2
    assert list(data.X) == ["region", "income", "polled", "coastal", "zone"]
    assert data.X["zone"].tolist()[60:] == ["01", "02"]
    assert data.X["polled"].iloc[-1] == pd.Timestamp("2022-02-01")
    assert data.D.to_numpy()[60:].tolist() == TOWNS[LABELS][:2].to_numpy().tolist()


def test_a_test_file_unlike_the_training_file_is_refused():
    with pytest.raises(ValueError, match="lacks the features 'income'"):
        read_dataset(TOWNS, LABELS, test=TOWNS.drop(columns="income"))
    turnout = np.random.default_rng(0).uniform(40, 90, 60)
    with pytest.raises(ValueError, match="'turnout'"):
        read_dataset(
            TOWNS.assign(turnout=turnout / 100), LABELS, test=TOWNS.assign(turnout=turnout)
        )


def test_a_test_file_has_the_training_files_labels():
    options = {"item": "film", "vote": "stars", "join": FILMS}
    data = read_dataset(VOTES[:4], test=VOTES[4:], **options)
    assert data.D.to_numpy().tolist() == [[2, 0, 0], [0, 1, 1], [0, 0, 2]]
    assert data.X["minutes"].tolist() == [95, 140, 90]
    assert not [note for note in data.notes if "Skipped" in note]
    with pytest.raises(ValueError, match="Row 4, column 'stars': '9' is not among the labels"):
        read_dataset(VOTES[:4], test=VOTES[4:].assign(stars=9), **options)


def test_both_ways_give_the_same_scores(run):
    MARKED.to_csv("all.csv", index=False)
    TOWNS[:45].to_csv("train.csv", index=False)
    TOWNS[45:].to_csv("test.csv", index=False)
    options = "--labels", "yes,no,maybe", "--model", "ldlsf", "--json"
    marked = json.loads(run("evaluate", "all.csv", "--split", "part", *options).out)
    apart = json.loads(run("evaluate", "train.csv", "--test", "test.csv", *options).out)
    assert marked["scores"]["ldlsf"]["kl"] == pytest.approx(apart["scores"]["ldlsf"]["kl"])


@pytest.mark.parametrize(("command", "file"), [("fit", "test.ldl"), ("evaluate", "test.html")])
def test_the_test_file_is_not_written_over(run, command, file):
    for name in "train.csv", file:
        TOWNS.to_csv(name)
    outcome = run(command, "train.csv", "--labels", "yes,no", "--test", file, "-o", file)
    assert "is an input of this command" in outcome.err


def test_a_stream_has_no_test_rows():
    with pytest.raises(ValueError, match="cannot use split="):
        stream_dataset("large.csv", LABELS, split="part")
