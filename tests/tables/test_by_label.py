"""Features with a column for each label: what is on offer, prices, and the previous result."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.preprocessing import normalize

import ldlkit
from ldlkit import read_dataset, stream_dataset
from ldlkit.tables.by_label.patterns import family_of

MODES = ["bus", "car", "rail"]
NAMED = {"available": "has_{label}", "per_label": "price_{label}", "previous": "last_{label}"}
LONG = {"item": "town", "vote": "mode", "count": "trips", "absent": "unavailable"}


def trips(n=60, votes=500, seed=0):
    """The bus is always on offer, and has no flag."""
    random = np.random.default_rng(seed)
    offered = random.random((n, 3)) < [1, 0.8, 0.6]
    price, taste = random.uniform(1, 3, (n, 3)).round(2), random.dirichlet([3] * 3, n)
    odds = offered * taste * np.exp(-price / 4)
    table = pd.DataFrame(random.multinomial(votes, odds / odds.sum(axis=1)[:, None]), None, MODES)
    table = table.assign(town=[f"T{i}" for i in range(n)], size=random.normal(size=n).round(2))
    for i, mode in enumerate(MODES):
        table[f"price_{mode}"] = np.where(offered[:, i], price[:, i], np.nan)
        table[f"last_{mode}"] = (100 * taste[:, i]).round(1)
        table[f"has_{mode}"] = np.where(offered[:, i], "yes", "no")
    return table.drop(columns="has_bus")


def as_lines(table):
    parts = [
        table[["town", "size"]].assign(
            mode=mode, trips=table[mode], price=table[f"price_{mode}"], last=table[f"last_{mode}"]
        )
        for mode in MODES
    ]
    return pd.concat(parts).sort_index(kind="stable").dropna().reset_index(drop=True)


def changed(table, row, **cells):
    table = table.astype(dict.fromkeys(cells, object))
    table.loc[row, list(cells)] = list(cells.values())
    return table


def family(pattern, labels=MODES):
    return {label: pattern.format(label=label) for label in labels}


def roles_in(table, labels=MODES, **options):
    return read_dataset(table, labels, **options).preparation.roles


def prepared(data):
    """Each role's n x m values as a model gets them."""
    X = data.preparation.fit_transform(data.X, data.target)
    roles = data.preparation.roles_for(data.label_names)
    return roles.on_offer(X), X[:, *roles.per_label.values()], X[:, roles.previous]


TRIPS = trips()
LINES = as_lines(TRIPS)
OFFERED = TRIPS.filter(like="price").notna().to_numpy()
NO_RAIL, WITH_RAIL = int(OFFERED[:, 2].argmin()), int(np.flatnonzero(OFFERED[:, 2])[-1])


@pytest.mark.parametrize("options", [NAMED, {}], ids=["named", "recognised"])
def test_each_column_is_one_feature_that_is_never_clipped(options):
    table = changed(TRIPS, 5, price_bus=9999, last_car=None).infer_objects()
    data = read_dataset(table, MODES, **options)
    offered, prices, previous = prepared(data)
    assert np.array_equal(offered, OFFERED)
    assert np.array_equal(prices[offered], table.filter(like="price").to_numpy()[offered])
    assert np.allclose(previous, normalize(table.filter(like="last").fillna(0), "l1"))
    assert sorted(data.preparation.get_feature_names_out()) == sorted(data.X)
    assert "Row 5 lies far from the other rows in 'price_bus'" in " ".join(data.notes)


@pytest.mark.parametrize(
    ("pattern", "labels", "columns"),
    [
        ("P_{LABEL}", ["Con", "lab"], ["p_con", "p_LAB"]),
        ("p_{label}", ["Lib Dem", "Green"], ["p_lib_dem", "p_green"]),
        ("p_{label}", ["votes_con", "votes_lab"], ["p_con", "p_lab"]),
        ("{label}12", ["red16", "blue16"], ["red12", "blue12"]),
        ("p{label}", ["-1", "1"], ["p-1", "p1"]),
    ],
)
def test_a_pattern_finds_a_label_however_it_is_spelt(pattern, labels, columns):
    assert family_of(pattern, ["x", *columns[::-1]], labels) == dict(
        zip(labels, columns, strict=True)
    )


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            {"has_rail": "no"},
            r"Row \d+ has votes for 'rail', which 'has_rail' says is not on offer",
        ),
        ({"has_rail": ""}, "column 'has_rail': '' does not say whether the label is on offer"),
        ({"has_rail": 2}, "column 'has_rail': '2' does not say"),
        ({"price_rail": None}, "has no 'price_rail', though 'rail' is on offer"),
        ({"last_rail": -3}, "column 'last_rail': '-3' is negative"),
        ({"rail": None}, "is blank under 'rail'"),
    ],
)
@pytest.mark.parametrize("in_test", [False, True])
def test_a_contradiction_is_refused_by_its_row(cells, message, in_test):
    wrong = changed(TRIPS, WITH_RAIL, **cells)
    with pytest.raises(ValueError, match=message) as error:
        read_dataset(TRIPS, MODES, test=wrong) if in_test else read_dataset(wrong, MODES, **NAMED)
    assert f"Row {WITH_RAIL}" in str(error.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"available": "is_{label}"}, "names no column. One would be 'is_bus'"),
        ({"per_label": "price"}, "per_label='price' needs {label}"),
        ({"previous": "{label}"}, "cannot be both a label and a feature"),
        ({"previous": "last_{label}", "drop": "last_bus,last_car"}, "names only 'last_rail'"),
        ({"absent": "none"}, "'zero' or 'unavailable'"),
        ({"absent": "unavailable", "available": "has_{label}"}, "by available= or by absent="),
    ],
)
def test_options_that_cannot_be_meant_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(TRIPS, MODES, **options)


@pytest.mark.parametrize("options", [NAMED, {}, {"absent": "unavailable"}])
def test_a_label_that_is_not_on_offer_may_be_blank(options):
    table = TRIPS.assign(**TRIPS[MODES].where(OFFERED))
    data = read_dataset(table, MODES, test=table[:3], **options).without_test()
    assert np.array_equal(data.D, TRIPS[MODES])
    assert np.array_equal(prepared(data)[0], OFFERED)


def test_rows_may_share_their_names():
    table = TRIPS.assign(**TRIPS[MODES].where(OFFERED)).set_axis([0, 1] * 30)
    assert np.array_equal(prepared(read_dataset(table, MODES))[0], OFFERED)
    assert len(read_dataset(LINES.set_axis([0] * len(LINES)), **LONG, per_label="price")) == 60


def test_the_columns_may_be_in_a_joined_table():
    votes = TRIPS[MODES].where(OFFERED).assign(town=TRIPS["town"])
    data = read_dataset(votes, MODES, item="town", join=TRIPS.drop(columns=MODES)[::-1])
    assert np.array_equal(prepared(data)[0], OFFERED)


def test_what_is_recognised_is_told_and_can_be_turned_off():
    found = ldlkit.inspect(TRIPS, MODES)
    assert found.columns.loc["has_car"].tolist() == ["available", "of 'car', recognised"]
    assert "'last_{label}' as the previous result" in found.notes[1]
    assert found.features == list(read_dataset(TRIPS, MODES).X)
    assert not roles_in(TRIPS, features="size..has_rail").columns
    assert not roles_in(TRIPS, drop="has_car,has_rail").available
    assert roles_in(TRIPS, features="size", **NAMED).previous == family("last_{label}")


@pytest.mark.parametrize("cells", [{"rail": 1}, {"has_rail": None}])
def test_flags_that_one_row_contradicts_are_no_offers_and_the_row_is_named(cells):
    data = read_dataset(changed(TRIPS, NO_RAIL, **cells), MODES)
    assert not data.preparation.roles.available
    assert f"on offer: row {NO_RAIL} has" in data.notes[0]


def test_flags_that_fit_by_chance_are_no_offers():
    table = trips(votes=1)[[*MODES, "size"]]
    flags = {f"ad_{mode}": table.index != table[mode].argmin() for mode in MODES}
    assert not roles_in(table.assign(**flags)).available


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([1, 4, 500]), st.sampled_from([8, 40, 200]))
def test_columns_of_noise_are_neither_offers_nor_a_previous_result(seed, votes, n):
    random, table = np.random.default_rng(seed), trips(n, votes, seed)[[*MODES, "size"]]
    flags = dict(zip(family("ad_{label}").values(), random.random((3, n)) < 0.8, strict=True))
    counts = dict(zip(family("n_{label}").values(), random.poisson(9, (3, n)), strict=True))
    roles = roles_in(table.assign(**flags, **counts))
    assert not roles.available
    assert not roles.previous


def test_numbered_columns_are_by_label_only_if_each_moves_its_own():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 3))
    for scores, expected in (x[:, [1, 2, 0]], []), (-x, ["x{label}"]):
        table = pd.DataFrame(np.c_[x, np.exp(scores)], columns=["x1", "x2", "x3", "1", "2", "3"])
        assert list(roles_in(table, "1..3").per_label) == expected
    assert not roles_in(table.assign(x4=x[::-1, 0]), "1..3").per_label


@pytest.mark.parametrize("as_shares", [False, True])
def test_what_is_computed_from_the_labels_gets_no_role(as_shares):
    table = trips(200, votes=np.arange(200) % 4 + 3)
    shares = table[MODES].div(table[MODES].sum(axis=1), axis=0)
    leaks = [
        (100 * shares).round(1).add_prefix("pct_"),
        shares.mul(np.linspace(85, 99, 200), axis=0).round(1).add_prefix("of_all_"),
        (shares > 0).add_prefix("any_"),
        table[MODES].rank(axis=1, ascending=False, method="min").add_prefix("rank_"),
    ]
    labels = shares if as_shares else table[MODES]
    data = read_dataset(pd.concat([labels, table["size"], *leaks], axis=1), MODES)
    assert list(data.X) == ["size"]


def test_a_slow_series_has_its_last_values_as_the_previous_result():
    jobs = pd.DataFrame(
        9000 + np.random.default_rng(0).integers(-9, 20, (81, 3)).cumsum(axis=0), None, MODES
    )
    assert roles_in(jobs.join(jobs.shift().add_prefix("lag_"))).previous == family("lag_{label}")


def test_a_swing_from_the_previous_result_is_still_left_out():
    swing = (TRIPS["bus"] / 5 - TRIPS["last_bus"]).round(1)
    assert "swing" not in read_dataset(TRIPS.assign(swing=swing), MODES, **NAMED).X


def test_a_long_table_gives_the_features_of_the_wide_one():
    data = read_dataset(LINES, **LONG, per_label="price", previous="last", test=LINES[:9])
    offered, prices, previous = prepared(data.without_test())
    assert np.array_equal(offered, OFFERED)
    assert np.array_equal(prices[offered], TRIPS.filter(like="price").to_numpy()[offered])
    assert np.allclose(previous, normalize(TRIPS.filter(like="last") * offered, "l1"))
    assert {"price (car)", "on offer (car)"} < set(data.X)
    assert not {"price", "last"} & set(data.X)


def test_a_price_in_a_long_table_is_left_out_with_a_way_to_use_it():
    notes = " ".join(read_dataset(LINES, **LONG).notes)
    assert "as a price does, pass per_label" in notes


def test_a_long_table_may_flag_its_lines():
    lines = as_lines(TRIPS.fillna(-1)).assign(runs=lambda lines: lines["price"] > 0)
    options = LONG | {"absent": "zero", "per_label": "price", "previous": "last"}
    assert np.array_equal(prepared(read_dataset(lines, **options, available="runs"))[0], OFFERED)


def test_absent_lines_are_zero_unless_told_otherwise():
    options = LONG | {"absent": "zero"}
    assert "pass absent='unavailable'" in read_dataset(LINES, **options).notes[1]
    with pytest.raises(ValueError, match=r"\(town 'T\d+'\) has no 'price \(car\)'.*absent="):
        read_dataset(LINES, **options, per_label="price")
    with pytest.raises(ValueError, match="nobody chose"):
        read_dataset(LINES, **LONG | {"count": None})
    with pytest.raises(ValueError, match="'trips' cannot be both a label and a feature"):
        read_dataset(LINES, **LONG, previous="trips")


def test_a_saved_model_predicts_for_a_long_table_of_candidates(run):
    LINES.to_csv("lines.csv", index=False)
    LINES.drop(columns="trips").to_csv("new.csv", index=False)
    options = "--item", "town", "--vote", "mode", "--count", "trips"
    special = "--absent", "unavailable", "--per-label", "price", "--no-check"
    assert not run("fit", "lines.csv", *options, *special, "--model", "mean", "-o", "m.ldl").status
    predicted = pd.read_csv(io.StringIO(run("predict", "m.ldl", "new.csv").out))
    assert predicted["town"].tolist() == TRIPS["town"].tolist()
    assert np.array_equal(predicted[MODES] > 0, OFFERED)
    assert "must be read whole" in run("predict", "m.ldl", "new.csv", "--stream").err
    model = ldlkit.load("m.ldl")
    for table, message in [
        (TRIPS, "a line for each item and label, but it lacks 'mode', 'price'"),
        (changed(LINES, 0, mode="tram"), "Row 0, column 'mode': 'tram' is not among the labels"),
        (changed(LINES, 0, size=7), "'size' varies within an item"),
    ]:
        with pytest.raises(ValueError, match=message):
            ldlkit.predict_table(model, table)


def test_a_model_reads_blank_labels_as_in_training(run):
    TRIPS[MODES].where(OFFERED).join(TRIPS["size"]).to_csv("a.csv", index=False)
    options = "--labels", "bus..rail", "--absent", "unavailable", "--model", "mean", "--no-check"
    assert not run("fit", "a.csv", *options, "-o", "m.ldl").status
    assert np.array_equal(ldlkit.predict_table(ldlkit.load("m.ldl"), "a.csv")[MODES] > 0, OFFERED)
    assert not run("explain", "m.ldl", "a.csv").status


def test_new_rows_are_checked_and_may_all_lack_a_label():
    table = TRIPS.assign(has_bus="yes")
    model = ldlkit.fit_dataset("mean", read_dataset(table, MODES, **NAMED))
    predicted = ldlkit.predict_table(model, table[~OFFERED[:, 2]].drop(columns=MODES))
    assert not predicted["rail"].any()
    assert not predicted.attrs["notes"]
    unknown = table.assign(**dict.fromkeys(family("last_{label}").values()))
    assert "blank or zero in 60 rows" in ldlkit.predict_table(model, unknown).attrs["notes"][0]
    with pytest.raises(ValueError, match=f"Row {NO_RAIL} has no label on offer"):
        ldlkit.predict_table(model, changed(table, NO_RAIL, has_bus="no", has_car="no"))


@pytest.mark.parametrize("options", [{}, {"absent": "unavailable"}])
def test_a_stream_has_the_roles_of_the_whole_table(tmp_path, monkeypatch, options):
    monkeypatch.setattr("ldlkit.tables.formats.parts.PART_BYTES", 1000)
    TRIPS.assign(**TRIPS[MODES].where(OFFERED)).to_csv(path := tmp_path / "a.csv", index=False)
    streamed, whole = stream_dataset(path, MODES, **options), read_dataset(path, MODES, **options)
    assert streamed.sample.preparation.roles == whole.preparation.roles
    pd.testing.assert_frame_equal(streamed.sample.X, whole.X)


def test_the_seats_need_no_option(real_tables):
    roles = roles_in(real_tables / "uk_seats.csv", "con..other")
    parties = ["con", "lab", "ld", "brexit", "green", "snp", "pc"]
    assert roles.available == family("stands_{label}", parties)
    assert roles.previous == family("p17_{label}", [*parties, "other"])
    assert not roles_in(real_tables / "county_votes.csv", "trump16..otherpres16").columns
