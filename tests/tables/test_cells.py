"""What the cells of a column are taken for, and which columns are no features."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ldlkit
from ldlkit import LDLSF, TablePreparation, fit_dataset, predict_table, read_dataset
from ldlkit.tables.cells.text import as_typed

LABELS = ["a", "b"]


def with_votes(**columns):
    table = pd.DataFrame(columns)
    random = np.random.default_rng(0)
    a, b = random.integers(1000, 9000, (2, len(table)))
    return table.assign(x=random.normal(size=len(table)), a=a, b=b)


@pytest.fixture
def read(tmp_path):
    def read(**columns):
        with_votes(**columns).to_csv(tmp_path / "t.csv", index=False)
        return read_dataset(tmp_path / "t.csv", LABELS)

    return read


@pytest.mark.parametrize("error", ["#DIV/0!", "#VALUE!", "#ref!", "#NAME?", "#NUM!", "#WERT!"])
def test_a_spreadsheets_errors_are_missing(error, read):
    X = read(size=[1.5, error, 2], day=["2024-01-31", error, "2024-02-01"]).X
    assert X[["size", "day"]].isna().to_numpy().tolist() == [[0, 0], [1, 1], [0, 0]]
    levels = TablePreparation().fit(pd.DataFrame({"town": ["Ely", "Ely", error, None]}))
    assert levels.get_feature_names_out().tolist() == ["town = (blank)", "town = Ely"]
    answers = pd.DataFrame({"x": [0.5, 0.1, 0.7], "answer": ["yes", error, "no"]})
    assert set(read_dataset(answers, "answer").label_names) == {"yes", "no"}


def test_limits(read):
    data = read(lead=["<0.5", "2", "< 4", "≤1", ">100", "<=3"])
    assert data.X["lead"].tolist() == [0.25, 2, 2, 0.5, 100, 1.5]
    assert "5 cells such as '<0.5' in 'lead' as half the limit" in data.notes[0]
    soil = pd.DataFrame({"depth": [1.5, 4], "a": [70, 60], "b": ["<0,5", "11"]})
    assert read_dataset(soil, LABELS).D["b"].tolist() == [0.25, 11]


@pytest.mark.parametrize("scale", [["<18", "18-64", ">64"], ["<5", ">5"], ["<=50K", ">50K"]])
def test_the_ends_of_a_scale_are_no_limits(scale, read):
    assert set(read(band=scale * 5).X["band"]) == set(scale)


@pytest.mark.parametrize(
    "time",
    [
        "2020-12-01 22:57:00 EST",
        "2020-12-02T03:57:00Z",
        "2020-12-02 04:57:00+01:00",
        "2020-12-02 03:57:00 UTC",
        "2020-12-02 04:57 CET",
        "2020/12/01 10:57:00 PM GMT-5",
        "2020/12/01 7:57:00 pm PST",
        "2020-12-02 09:27:00 UTC+5:30",
        "2020-12-01 22:57:00 -0500 EST",
        "2020-12-02T04:57:00+01:00[Europe/Paris]",
        "2020-12-02 03:57:00 Europe/London",
        "Tue, 01 Dec 2020 22:57:00 -0500",
        "Wed Dec 02 03:57:00 +0000 2020",
        "Tue Dec 01 2020 22:57:00 GMT-0500 (Eastern Standard Time)",
    ],
)
def test_time_zones(time, read):
    times = read(sent=[time, "2021-06-01 12:00:00 EDT", None]).X["sent"]
    assert times[:2].tolist() == [
        pd.Timestamp("2020-12-02 03:57"),
        pd.Timestamp("2021-06-01 16:00"),
    ]


def test_durations(tmp_path):
    hours = np.random.default_rng(0).integers(1, 200, 40) / 4
    table = pd.DataFrame({"wait": pd.to_timedelta(hours, "h"), "a": hours, "b": 60 - hours})
    ldlkit.save(fit_dataset(LDLSF(1e-6, 1e-6), read_dataset(table, LABELS)), tmp_path / "m.ldl")
    model = ldlkit.load(tmp_path / "m.ldl")
    assert model[0].get_feature_names_out().tolist() == ["wait (hours)"]
    table.to_csv(tmp_path / "t.csv", index=False)
    assert read_dataset(tmp_path / "t.csv", LABELS).X["wait"].tolist() == table["wait"].tolist()
    assert_allclose(predict_table(model, tmp_path / "t.csv")["a"], hours / 60, atol=1e-3)
    with pytest.raises(ValueError, match="'90' is not a duration"):
        predict_table(model, pd.DataFrame({"wait": [90]}))


@pytest.mark.parametrize("dtype", ["Int64", "string", object])
def test_long_ids_are_not_merged(dtype):
    shops = pd.Series([1234567890123456781, 1234567890123456782, None] * 2, dtype=object)
    data = read_dataset(with_votes(shop=shops.astype(dtype)), LABELS)
    names = data.preparation.fit(data.X).get_feature_names_out()
    assert {"shop = 1234567890123456781", "shop = 1234567890123456782"} < set(names)


def test_an_ordered_category_keeps_its_order():
    sizes = pd.Categorical(list("LSMSLM"), list("SML"), ordered=True)
    data = read_dataset(with_votes(size=sizes), LABELS)
    assert data.X["size"].dtype == sizes.dtype
    preparation = data.preparation.fit(data.X)
    assert preparation.get_feature_names_out()[:3].tolist() == [f"size = {s}" for s in "SML"]
    assert_array_equal(preparation.transform(data.X)[:, :3].argmax(axis=1), sizes.codes)


def test_polars_frames():
    polars = pytest.importorskip("polars")
    text = "n,town,day,open,shop\n" + (
        "1,Ely,2024-01-06,true,1234567890123456781\n,Rye,2024-03-01,,1234567890123456782\n"
        "4,,,false,\n"
    ) * 2  # fmt: skip
    theirs = polars.read_csv(text.encode(), try_parse_dates=True)
    ours = pd.read_csv(io.StringIO(text), dtype=str)
    assert_array_equal(*(TablePreparation().fit_transform(X) for X in (theirs, ours)))
    model = fit_dataset(LDLSF(1e-3, 1e-3), read_dataset(ours.assign(a=[1, 5, 9] * 2, b=4), LABELS))
    assert_array_equal(model.predict(theirs), model.predict(ours))


RANDOM = np.random.default_rng(1)
NINE_DIGITS = RANDOM.integers(10**8, 10**9, 200)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("isbn", [f"{n}{'X' if n % 11 == 0 else n % 10}" for n in NINE_DIGITS], "identifier"),
        ("barcode", 9780000000000 + NINE_DIGITS, "identifier"),
        ("post", 10**18 + NINE_DIGITS, "identifier"),
        ("No.", np.arange(1, 9), "running number"),
        ("Lfd", np.arange(1, 41), "running number"),
        ("k", np.arange(40), "running number"),
        ("ticket", np.arange(5001, 5041), "running number"),
        ("left", np.arange(200, 0, -1), "running number"),
        ("filtered", np.flatnonzero(RANDOM.random(200) < 0.8), "running number"),
        ("shuffled", RANDOM.permutation(200), "running number"),
    ],
)
def test_what_names_or_counts_the_rows_is_left_out(name, cells, reason, read):
    data = read(**{name: cells})
    assert list(data.X) == ["x"]
    assert f"{name!r} ({reason})" in " ".join(data.notes)


def test_a_running_number_with_most_rows_skipped():
    table = with_votes(k=np.arange(1, 301))
    table.loc[RANDOM.random(300) < 0.7, LABELS] = 0
    assert list(read_dataset(table, LABELS).X) == ["x"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Jahr", np.arange(1900, 2021)),
        ("depth_cm", np.arange(1, 201)),
        ("dose", np.arange(40)),
        ("Tiefe", np.arange(10, 400, 3)),
        ("Alter", np.arange(18, 80)),
        ("Dosis", np.arange(1, 11)),
        ("Grad", np.arange(-20, 100)),
        ("rank", RANDOM.permutation(50) + 1),
        ("seconds", 1_600_000_000 + NINE_DIGITS // 10),
        ("revenue", RANDOM.lognormal(22, 2, 200).astype(np.int64)),
        ("people", np.sort(NINE_DIGITS)),
    ],
)
def test_honest_whole_numbers_stay(name, cells, read):
    assert read(**{name: cells}).X[name].tolist() == cells.tolist()


def test_one_slip_among_large_amounts_is_an_error(read):
    with pytest.raises(ValueError, match="'1234567O' is not a number"):
        read(people=[*NINE_DIGITS, "1234567O"])


@pytest.mark.parametrize("seed", range(20))
def test_random_tables_lose_no_column(seed, read):
    random = np.random.default_rng(seed)
    n = int(random.choice([12, 40, 150, 600]))
    columns = {
        "c1": random.integers(0, random.choice([2, 5, n, 10**6]), n),
        "c2": random.lognormal(8, 2, n).round(),
        "c3": np.sort(random.integers(0, 3 * n, n)),
        "c4": random.poisson(random.choice([0.3, 30]), n),
        "c5": random.choice(["p", "q", "r"], n),
        "c6": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n), "D"),
    }
    assert list(read(**columns).X) == [*columns, "x"]


def test_midnight_keeps_its_zone():
    assert as_typed(pd.Timestamp("2020-01-02")) == "2020-01-02"
    assert as_typed(pd.Timestamp("2020-01-02", tz="Asia/Tokyo")) == "2020-01-02 00:00:00+09:00"
