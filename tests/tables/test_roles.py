"""Which columns become labels, features, weights and groups."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import LABELS, towns
from scipy import sparse

from ldlkit import TablePreparation, evaluate, fit_dataset, predict_table, read_dataset
from ldlkit.training.splits import Splitting

TOWNS = towns()
VOTES = pd.DataFrame(
    {
        "film": ["b", "a", "b", "a", "b", "c"],
        "stars": [10, 2, 10, 9, 2, None],
        "rater": list("uvwxyz"),
        "genre": ["Drama", "comedy", "drama ", "comedy", "drama", "drama"],
    }
)
FILMS = pd.DataFrame({"film": ["a", "c", "b"], "minutes": [90, 100, 110]})


def test_identifiers_are_left_out_unless_named():
    table = TOWNS.assign(userId=range(60), remark=[f"a few words on town {i}" for i in range(60)])
    data = read_dataset(table, LABELS, drop="Coastal")
    assert list(data.X) == ["region", "income", "polled", "remark"]
    assert "'id' (identifier), 'userId' (identifier)." in data.notes[0]
    assert list(read_dataset(table, "yes..maybe", features=["userid", "region..polled"]).X) == [
        "userId",
        "region",
        "income",
        "polled",
    ]
    with pytest.raises(ValueError, match="both a label and a feature"):
        read_dataset(table, LABELS, features=["no"])


def test_rows_without_votes_are_skipped_and_counted():
    table = TOWNS.astype(dict.fromkeys(LABELS, float))
    table.loc[1, LABELS], table.loc[4, LABELS] = 0, np.nan
    data = read_dataset(table, LABELS)
    assert len(data) == 58
    assert "Skipped 2 rows with no votes (row 1, 4)." in data.notes


def test_one_column_of_hard_labels():
    data = read_dataset(TOWNS, "region", features="income")
    assert data.label_names == ["East side", "Nörth", "South"]
    assert data.D.idxmax(axis=1).tolist() == TOWNS["region"].tolist()
    with pytest.raises(ValueError, match="too many to be labels"):
        read_dataset(TOWNS, "income")


def test_weights_and_groups():
    assert read_dataset(TOWNS, LABELS).weights is None
    assert set(read_dataset(TOWNS, LABELS, weight="total").weights) == {3000}
    data = read_dataset(TOWNS.assign(people=range(60)), LABELS, weight="people", group="region")
    assert data.weights.tolist() == list(range(60))
    assert not {"people", "region"} & set(data.X)
    assert [TOWNS["region"][test].nunique() for _, test in Splitting(3).of(data.target)] == [
        1,
        1,
        1,
    ]
    with pytest.raises(ValueError, match=r"Row 3, column 'income'.*no weight"):
        read_dataset(TOWNS, LABELS, weight="income")


def test_one_row_per_vote():
    data = read_dataset(VOTES, item="film", vote="stars", join=FILMS)
    assert data.label_names == ["2", "9", "10"]
    assert data.D.to_dict("index") == {
        "b": {"2": 1, "9": 0, "10": 2},
        "a": {"2": 1, "9": 1, "10": 0},
    }
    assert data.X.to_dict("list") == {"genre": ["Drama", "comedy"], "minutes": [110, 90]}
    assert data.notes == [
        "Skipped 1 row with no 'stars' (row 5).",
        "Skipped 1 item with no votes (item c).",
        "Left out what varies within an item: 'rater'.",
    ]
    model = fit_dataset("mean", data)
    assert len(predict_table(model, VOTES, item="film", join=FILMS)) == len(VOTES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["rater"]}, "'rater' varies within an item"),
        ({"labels": ["2", "9"]}, "'10' is not among the labels"),
        ({"join": FILMS.assign(film="a")}, "Row 1, column 'film': 'a' has another row"),
        ({"join": FILMS.assign(film=list("xyz"))}, "'b' is not in"),
    ],
)
def test_refusals_for_votes(options, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(VOTES, item="film", vote="stars", **options)


@pytest.mark.parametrize(
    "scale",
    [
        ["Strongly disagree", "Disagree", "Neutral", "Agree", "Don't know"],
        ["2 - poor", "9 - good", "10 - best"],
        ["-1", "0", "2", "10", "skipped it"],
        pd.Categorical(["S", "M", "L"], ["S", "M", "L"], ordered=True),
    ],
)
def test_ratings_stay_in_order(scale):
    votes = pd.DataFrame({"item": 1, "size": 2, "vote": scale[::-1]})
    assert read_dataset(votes, item="item", vote="vote").label_names == list(scale)


def test_preparation_is_learned_from_the_training_rows():
    seen = pd.DataFrame({"x": [1, 2, 9, None], "kind": list("aabb"), "day": ["2024-01-06"] * 4})
    new = pd.DataFrame({"DAY": ["8 Jan 2025"], "Kind": ["z"], "x": [None], "other": [1]})
    preparation = TablePreparation().fit(seen)
    with pytest.warns(UserWarning, match="rare or unseen"):
        (values,) = preparation.transform(new)
    row = dict(zip(preparation.get_feature_names_out(), values, strict=True))
    assert row["day (year)"] == pytest.approx(2025.02, abs=0.01)
    assert [
        row[name] for name in ["x", "x is blank", "kind = a", "kind = b", "day is a weekend"]
    ] == [2, 1, 0, 0, 0]
    assert preparation.transform(seen)[0, 3] == 1  # a Saturday
    with pytest.raises(ValueError, match="needs: 'x'"):
        preparation.transform(new.drop(columns="x"))


def test_many_levels_stay_sparse_and_are_learned():
    levels = np.arange(3000) % 600
    table = pd.DataFrame({"shop": [f"s{level}" for level in levels], "a": 1 + levels % 3, "b": 2})
    data = read_dataset(table, ["a", "b"])
    assert sparse.issparse(TablePreparation().fit_transform(data.X))
    assert_allclose(fit_dataset("ldlsf", data).predict(data.X), data.shares, atol=0.01)


def test_codes_that_look_like_numbers_can_be_categories(tmp_path):
    TOWNS.assign(zone=np.where(TOWNS["region"] == "South", "01", "3+")).to_csv(
        path := tmp_path / "t.csv"
    )
    model = fit_dataset("ldlsf", read_dataset(path, LABELS, features="zone", categorical="zone"))
    (tmp_path / "new.csv").write_text("zone\n01\n")
    assert predict_table(model, tmp_path / "new.csv")["yes"].item() == pytest.approx(0.5, abs=0.04)


def test_counties(real_tables):
    labels, features = (
        ["trump16", "clinton16", "otherpres16"],
        ["state", "total_population..ruralurban_cc"],
    )
    data = read_dataset(real_tables / "county_votes.csv", labels, features=features)
    scores = evaluate("ldlsf", data, folds=5).scores
    assert scores["mean"]["kl"]["mean"] == pytest.approx(0.0652, abs=5e-5)
    assert scores["ldlsf"]["kl"]["mean"] < scores["mean"]["kl"]["mean"] / 4


def test_emobank_equals_a_pandas_count(real_tables):
    ratings, items = real_tables / "emobank_ratings.csv", real_tables / "emobank_items.tsv"
    data = read_dataset(ratings, item="id", vote="V", join=items)
    expected = pd.read_csv(ratings).groupby(["id", "V"]).size().unstack(fill_value=0)
    assert data.D.sort_index().to_numpy().tolist() == expected.to_numpy().tolist()
    assert list(data.X) == ["document", "category", "subcategory"]


@pytest.mark.parametrize(
    ("answers", "listed", "labels"),
    [
        (["+", "0", "-"], [], ["0", "+", "-"]),
        (["yes", "no", "n/a"], ["yes", "no", "n/a"], ["yes", "no", "n/a"]),
        (["1.0", "2", "2.0"], ["1..3"], ["1", "2", "3"]),
        (["1.1", "1.10", "2"], [], ["1.1", "1.10", "2"]),
    ],
)
def test_no_real_answer_is_lost_or_merged(tmp_path, answers, listed, labels):
    pd.DataFrame({"item": 1, "size": 2, "vote": answers}).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    data = read_dataset(path, listed, item="item", vote="vote")
    assert (data.label_names, data.D.to_numpy().sum()) == (labels, 3)


def test_unknown_cells_and_nested_columns():
    table = TOWNS.assign(
        size=[1.5, "unknown", "unknown"] * 20, tags=[["a", "b"]] * 60, zone=["NA", "EU"] * 30
    )
    data = read_dataset(table, LABELS, group="zone")
    assert data.X["size"].isna().sum() == 40
    assert "'tags' (lists or records)" in data.notes[0]
    assert len(set(data.groups)) == 2
