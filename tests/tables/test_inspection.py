import io
import json

import pandas as pd
import pytest
from samples import LABELS, towns

import ldlkit

TOWNS = towns().assign(cast=3000, people=7)
TOWNS.loc[[1, 4], LABELS] = 0


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "towns.csv").write_text(
        TOWNS.to_csv(index=False) + "Source: the town halls\n", "utf-8"
    )
    return path


def test_every_row_and_column_is_accounted_for(path):
    found = ldlkit.inspect(path, LABELS, drop="coastal", weight="people")
    assert found.rows.tolist() == [58, 1, 2]
    assert found.columns.apply(": ".join, axis=1).to_dict() == {
        "id": "left out: identifier",
        "region": "feature: category",
        "income": "feature: number",
        "polled": "feature: date",
        "coastal": "left out: dropped",
        **dict.fromkeys(LABELS, "label: "),
        "cast": "left out: the sum of the labels",
        "people": "weight: ",
    }
    assert found.labels["votes"].to_dict() == TOWNS[LABELS].sum().to_dict()
    assert found.features == list(
        ldlkit.read_dataset(path, LABELS, drop="coastal", weight="people").X
    )
    for text in "towns has 61 rows: 58 used;", "Votes per row: 3,000.", "the sum of the labels":
        assert text in repr(found)


def test_lines_of_votes():
    lines = {"film": list("aaabb"), "stars": [1, 2, None, 3, 3], "rater": list("vwxyz"), "year": 1}
    found = ldlkit.inspect(pd.DataFrame(lines), item="film", vote="stars")
    assert found.summary == [
        "table has 5 rows: 4 used; 1 skipped as rows with no 'stars'.",
        "Layout: a vote on each line, for 2 items.",
        "The 3 labels form a scale, in this order.",
        "Votes per row: 2.",
    ]
    assert found.columns["role"].tolist() == ["item", "label", "left out", "feature"]


def test_a_table_without_any_feature_can_be_inspected():
    assert ldlkit.inspect(TOWNS[["id", *LABELS]], LABELS).features == []


def test_without_labels_it_shows_the_columns_and_what_to_pass(run, path):
    status, out, _ = run("inspect", path)
    assert status == 0
    assert all(text in out for text in [*TOWNS, "--labels", "--vote", "61 rows"])


def test_the_commands_name_the_features(run, path):
    options = path, "--labels", "yes..maybe"
    assert "the sum of the labels" in run("inspect", *options).out
    for command in ["fit", "-o", "model.ldl"], ["evaluate"]:
        notes = run(*command, *options, "--model", "mean").err
        assert "Features: 'region', 'income', 'polled', 'coastal', 'people'." in notes


PLACES = "ons_region_id county_name region_name country_name constituency_type"
PUBLISHED = {
    "uk_results.csv": (
        "--labels con..other",
        f"{PLACES} declaration_time electorate invalid_votes",
        650,
    ),
    "uk_candidates.csv": ("--item ons_id --vote party_abbreviation --count votes", PLACES, 650),
    "books.csv": (
        "--labels ratings_1..ratings_5",
        "authors title original_publication_year language_code books_count work_text_reviews_count",
        5000,
    ),
    "survey.csv": (
        "--labels Q3_1 --missing -1 --weight weight",
        "ppage educ race gender income_cat",
        5836,
    ),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_tables_need_no_editing(name, run, real_tables):
    options, features, n_predicted = PUBLISHED[name]
    table = real_tables / name, *options.split()
    shown = [line.split() for line in run("inspect", *table).out.splitlines()]
    assert [words[0] for words in shown if words[1:2] == ["feature"]] == features.split()
    scores = json.loads(run("evaluate", *table, "--model=ldlsf", "--folds=2", "--json").out)
    assert scores["scores"]["ldlsf"]["kl"]["mean"] < scores["scores"]["mean"]["kl"]["mean"]
    assert run("fit", *table, "--model=mean", "--no-check", "-o", "model.ldl").status == 0
    item = table[1:3] if "--item" in table else ()
    predicted = run("predict", "model.ldl", real_tables / name, *item).out
    assert len(pd.read_csv(io.StringIO(predicted))) == n_predicted


@pytest.mark.parametrize(
    ("name", "labels", "identifiers"),
    [
        ("county_votes.csv", "trump16..otherpres16", ["county", "fips"]),
        ("uk_seats.csv", "con..other", ["ons_id"]),
        ("us_employment.csv", "mining_and_logging..government", []),
    ],
)
def test_honest_tables_lose_only_their_identifiers(name, labels, identifiers, real_tables):
    roles = ldlkit.inspect(real_tables / name, labels).columns["role"]
    assert roles.index[roles == "left out"].tolist() == identifiers
