"""A table's time and series, its numbers of votes, and the order of its labels."""

import numpy as np
import pandas as pd
import pytest

import ldlkit
from ldlkit import read_dataset, stream_dataset

LABELS = ["tea", "coffee"]
random = np.random.default_rng(0)
MONTHS = np.repeat(pd.date_range("2020-01-01", periods=12, freq="MS"), 4)
SALES = pd.DataFrame(
    {
        "month": MONTHS,
        "wave": MONTHS.month,
        "shop_id": [11, 12, 13, 14] * 12,
        "coast": ["east", "east", "west", "west"] * 12,
        "tea": random.poisson(200, 48),
        "coffee": random.poisson(300, 48),
        "part": ["train"] * 40 + ["test"] * 8,
    }
)


@pytest.mark.parametrize(("time", "later"), [("month", "2190-01-01"), ("wave", 9000)])
def test_the_time_is_a_feature_that_is_never_clipped(time, later):
    data = read_dataset(SALES, LABELS, time=time.upper(), features="coast")
    assert data.is_forward
    X = data.preparation.fit_transform(data.X)
    roles = data.preparation.roles_for(LABELS)
    assert np.array_equal(roles.times(X), data.times)
    new = SALES[:3].assign(**{time: later})
    assert roles.times(data.preparation.transform(new)) == pytest.approx(
        2190 if time == "month" else later, abs=0.01
    )
    model = ldlkit.fit_dataset("mean", data)
    assert not ldlkit.predict_table(model, new).attrs["notes"]
    with pytest.raises(ValueError, match=rf"Row 1, column '{time}': '' is blank.*needs a time"):
        ldlkit.predict_table(model, new.assign(**{time: [later, None, later]}))


@pytest.mark.parametrize(
    "cells",
    [["2023Q4", "2024-q1", "Q2 2024"], [202310, 202401, 202404], [20231001, 20240101, 20240401]],
)
def test_calendar_codes_are_evenly_spaced(cells):
    table = SALES[:3].assign(month=cells)
    data = read_dataset(table[:2], LABELS, time="month", test=table[2:], features="coast")
    assert data.times.tolist() == [2023.75, 2024, 2024.25]


def test_a_wave_is_no_running_number():
    table = SALES.assign(no=range(48))
    assert read_dataset(table, LABELS, time="no").times.tolist() == list(range(48))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (SALES.mask(MONTHS[4] == SALES), {"time": "month"}, "Row 4, column 'month': '' is blank"),
        (SALES, {"time": "coast"}, "needs dates, quarters, or numbers"),
        (SALES, {"time": "tea"}, "both a label and a feature"),
        (SALES, {"time": "wave", "drop": "wave"}, "both dropped and a feature"),
        (
            SALES[:42],
            {"time": "wave", "test": SALES[42:]},
            "test row 42 has 11 and training row 40",
        ),
        (SALES.assign(wave=-SALES["wave"]), {"time": "wave", "split": "part"}, "must come after"),
    ],
)
def test_a_time_that_cannot_serve_is_refused(table, options, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(table, LABELS, **options)


def test_the_one_date_is_the_time_and_later_test_rows_make_a_forecast():
    data = read_dataset(SALES, LABELS)
    assert data.times == pytest.approx(2020 + (SALES["wave"] - 1) / 12, abs=0.01)
    assert not data.is_forward
    forecast = read_dataset(SALES, LABELS, split="part")
    assert forecast.is_forward
    assert "all come later in 'month'" in forecast.notes[-1]
    assert read_dataset(SALES[:40], LABELS, test=SALES[40:], drop="part").is_forward
    assert not read_dataset(SALES[:42], LABELS, test=SALES[42:], drop="part").is_forward


@pytest.mark.parametrize(
    "table",
    [
        SALES.assign(paid=MONTHS[::-1]),
        SALES.rename(columns={"month": "date of birth"}),
        SALES.mask(MONTHS[4] == SALES),
    ],
)
def test_a_doubtful_date_is_not_the_time(table):
    assert read_dataset(table, LABELS).times is None


@pytest.mark.parametrize(
    ("table", "options", "series"),
    [
        (SALES, {}, "shop_id"),
        (SALES.rename(columns={"shop_id": "shop"}), {}, "shop"),
        (SALES.assign(branch=list("abcd") * 12), {"group": "shop_id"}, "shop_id"),
        (SALES, {"group": "coast", "drop": "shop_id"}, "coast"),
        (SALES, {"drop": "shop_id"}, None),
        (SALES[::4], {}, None),
    ],
)
def test_the_series_of_a_panel_is_a_category(table, options, series):
    data = read_dataset(table, LABELS, time="month", **options)
    assert data.preparation.roles.series == series
    if series:
        X = data.preparation.fit_transform(data.X)
        numbers = data.preparation.roles_for(LABELS).series_numbers(X)
        assert np.array_equal(numbers - 1, pd.factorize(table[series])[0])


def test_a_stream_has_votes_times_and_order(tmp_path, monkeypatch):
    monkeypatch.setattr("ldlkit.tables.formats.parts.PART_BYTES", 600)
    SALES.to_csv(path := tmp_path / "a.csv", index=False)
    options = {"time": "month", "ordered": True, "weight": "equal"}
    streamed, whole = stream_dataset(path, LABELS, **options), read_dataset(path, LABELS, **options)
    blocks = list(streamed.blocks.results())
    assert len(blocks) > 1
    for parts in blocks, [streamed.sample]:
        assert all(part.is_ordered and part.is_forward and not part.weigh_votes for part in parts)
        assert np.array_equal(np.concatenate([part.times for part in parts]), whole.times)
        assert np.array_equal(np.concatenate([part.votes for part in parts]), whole.votes)


def of_rows(rows, labels="abc", **options):
    table = pd.DataFrame(rows, columns=list(labels)).assign(x=[0.5, 0.1, 0.3])
    return read_dataset(table, list(labels), **options)


@pytest.mark.parametrize(
    ("rows", "votes"),
    [
        ([[3, 0, 1], [0, 0, 1], [40, 50, 9]], [4, 1, 99]),
        ([[1, 0, 0], [0, 0, 1], [0, 1, 0]], [1, 1, 1]),
        ([[33, 33, 33], [50, 25, 26], [10, 20, 70]], None),
        ([[30, 33, 30], [50, 20, 18], [10, 20, 66]], None),
        ([[0.5, 0.5, 0], [0, 0, 1], [0, 1, 0]], None),
        ([[1, 1, 0], [0, 0, 1], [1, 1, 1]], None),
    ],
)
def test_only_counts_are_votes(rows, votes):
    assert np.array_equal(of_rows(rows).votes, votes)


@pytest.mark.parametrize("weight", [None, "equal", "total", "wave"])
def test_any_named_weight_replaces_trust_by_votes(weight):
    data = read_dataset(SALES, LABELS, weight=weight, test=SALES[:1].assign(tea=40, coffee=60))
    assert data.votes[-1] == 100
    assert data.weigh_votes == (weight is None)
    assert (data.weights is None) == (weight in {None, "equal"})


def test_the_order_can_be_given_or_denied():
    rows, stars = [[3, 0, 1], [0, 0, 1], [4, 5, 9]], ["stars_1", "stars_2", "stars_3"]
    assert [of_rows(rows, ordered=each).is_ordered for each in (None, True)] == [False, True]
    assert [of_rows(rows, stars, ordered=each).is_ordered for each in (None, False)] == [
        True,
        False,
    ]
    table = pd.DataFrame({"how": ["nie", "oft", "immer"] * 4, "x": np.linspace(0, 1, 12)})
    with pytest.raises(ValueError, match="show no order"):
        read_dataset(table, "how", ordered=True)
    assert read_dataset(table, "nie,oft,immer", vote="how", ordered=True).is_ordered


def test_a_rater_is_kept_with_each_vote_and_is_no_feature():
    lines = pd.DataFrame(
        {"film": list("aabb"), "by": list("xyyz"), "stars": [1, 2, 2, 2], "t": 1.5}
    )
    options = {"item": "film", "vote": "stars", "rater": "by"}
    assert ldlkit.inspect(lines, **options).columns.loc["by", "role"] == "rater"
    with pytest.raises(ValueError, match="both the rater and a feature"):
        read_dataset(lines.assign(by=list("xxyy")), features="by", **options)
    with pytest.raises(ValueError, match="Row 1, column 'by': '' is blank"):
        read_dataset(lines.assign(by=["x", "", "y", "z"]), **options)
