"""Totals, chances and scenarios."""

import io

import numpy as np
import pandas as pd
import planted
import pytest
from numpy.testing import assert_allclose
from planted import LABELS
from scipy import stats

import ldlkit
from ldlkit import predict_table
from ldlkit.workflow.uncertainty.chances import chances
from ldlkit.workflow.uncertainty.rows import Rows

QUICK = ldlkit.SABFGS(alpha=1.0)
ROWS = planted.table(0, 200).assign(people=np.arange(200), has_d=np.arange(200) % 4 > 0)
ROWS.loc[~ROWS["has_d"], "d"] = 0


@pytest.fixture(scope="module")
def model():
    return planted.fitted(QUICK, ROWS, available="has_{label}")


def test_a_label_that_is_not_on_offer_has_no_share_no_chance_and_no_doubt(model):
    result = predict_table(model, ROWS, coverage=0.999, chances=True, votes=3)
    absent, present = result[~ROWS["has_d"].to_numpy()], result[ROWS["has_d"].to_numpy()]
    assert not absent[["d", "d_low", "d_high", "d_chance"]].any(axis=None)
    assert set(absent["label_set"]) == {"a|b|c"}
    assert (present["d_high"] > present["d"]).all()


def test_totals_are_the_rows_weighted_shares_and_summed_chances(model):
    typed = ROWS.assign(region=ROWS["region"].mask(ROWS.index % 2 == 1, ROWS["region"].str.lower()))
    totals = predict_table(model, typed, by="region", weight="people")
    rows = predict_table(model, ROWS, chances=True).set_axis(ROWS.index)
    assert len(totals) == 4
    for _, total in totals.iterrows():
        own = ROWS["region"] == total["region"].upper()
        assert total["rows"] == own.sum()
        for label in LABELS:
            mean = np.average(rows[label][own], weights=ROWS["people"][own])
            assert total[f"{label}_low"] < total[label] == pytest.approx(mean)
            assert total[f"{label}_wins"] == pytest.approx(rows[f"{label}_chance"][own].sum())
    assert predict_table(model, ROWS, by="all")["rows"].tolist() == [200]


def test_the_chance_among_two_labels_is_that_of_a_beta_distribution():
    P = np.c_[(p := np.linspace(0.3, 0.7, 9)), 1 - p]
    found = chances(Rows(P, P > 0, P), np.sqrt(P * (1 - P) / 25), np.full(9, 100))
    assert_allclose(found[:, 0], stats.beta.sf(0.5, 24 * p, 24 * (1 - p)), atol=0.006)


@pytest.mark.parametrize(
    ("design", "by"), [({"noise": 0, "rho": 0.05}, "region"), ({"n_groups": 60}, "group")]
)
def test_totals_allow_for_the_errors_that_rows_share(design, by):
    hits = []
    for seed in range(3 if by == "region" else 1):
        rows = planted.table(seed, 1800, **design)
        seen = rows[::12] if by == "region" else rows[:900]
        new = rows.drop(seen.index)
        totals = predict_table(planted.fitted(QUICK, seen), new, by=by, coverage=0.8)
        true = pd.DataFrame(planted.shares(new)).groupby(new[by].to_numpy(), sort=False).mean()
        hits.append(planted.holds(totals, true).mean())
    assert 0.68 < np.mean(hits) < 0.92  # with independent errors, under 0.4


def test_totals_know_that_heavy_rows_are_noisier():
    model = planted.fitted(QUICK, planted.table(0, 1500, weighted=True, votes=(10_000,), noise=0.2))
    light, heavy = model.checks.uncertainty.usual.sharing.factors(np.array([1.0, 9.0]))
    assert heavy / light == pytest.approx(9, rel=0.35)


def test_a_total_of_many_groups_is_surer_than_one_of_a_single_group():
    rows = planted.table(0, 400, n_groups=40)
    model = planted.fitted(QUICK, rows[:200])
    many, unknown = (
        predict_table(model, each, by="all") for each in (rows, rows[planted.FEATURES])
    )
    assert (
        np.ptp(list(planted.ends(many)), axis=0).max()
        < 0.5 * np.ptp(list(planted.ends(unknown)), axis=0).max()
    )
    assert "single group" in unknown.attrs["notes"][-1]


@pytest.mark.parametrize("options", [{"coverage": 0.9, "chances": True}, {"by": "people"}])
def test_a_scenario_is_the_prediction_for_the_changed_table(model, options):
    both = predict_table(model, ROWS[:9], set={"X0": "1.5", "has_d": "no"}, **options)
    plain = predict_table(model, ROWS[:9], **options)
    changed = predict_table(model, ROWS[:9].assign(x0=1.5, has_d=False), **options)
    changed = changed.loc[:, "a":].add_suffix("_if")
    pd.testing.assert_frame_equal(both, pd.concat([plain, changed], axis=1))
    assert not both["d_if"].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": "people"}, "weight= needs by="),
        ({"votes": 5}, "votes= needs coverage="),
        ({"by": "region", "keep": "x0"}, "keep= is for rows"),
        ({"by": "regoin"}, "Did you mean 'region'"),
        ({"by": "region", "weight": "x0"}, r"column 'x0': '-.*at least 0"),
        ({"by": "people", "weight": "people"}, "All rows of '0' have a weight of 0"),
        ({"coverage": 0.9, "votes": "people"}, "Row 0, column 'people'.*at least 1"),
        ({"set": {"people": 1}}, "no feature 'people'"),
        ({"set": {"x0": "high"}}, "'high' is not a number"),
        ({"set": {"region": "Z"}}, "knows no region 'Z', only"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(ValueError, match=message):
        predict_table(model, ROWS[:9], **options)


def test_the_command_line_gives_the_same_also_in_blocks(model, run, monkeypatch):
    monkeypatch.setattr("ldlkit.tables.formats.parts.PART_BYTES", 2**14)
    ldlkit.save(model, "model.ldl")
    ROWS.to_csv("new.csv", index=False)
    expected = predict_table(model, ROWS, by="region", weight="people", votes=50, set={"x1": 0})
    options = ["--by", "region", "--weight", "people", "--votes", 50, "--set", "x1=0"]
    for more in [], ["--stream"]:
        printed = pd.read_csv(
            io.StringIO(run("predict", "model.ldl", "new.csv", *options, *more).out)
        )
        pd.testing.assert_frame_equal(printed, expected, check_dtype=False, atol=1e-5)
    assert "column=value" in run("predict", "model.ldl", "new.csv", "--set", "x1").err


def test_ordered_labels_add_the_mean_rating(model):
    stars = {label: f"{number} stars" for label, number in zip(LABELS, [0, 1, 2, 5], strict=True)}
    data = ldlkit.read_dataset(ROWS.rename(columns=stars), list(stars.values()), features="x0")
    result = predict_table(ldlkit.fit_dataset(QUICK, data), ROWS)
    assert_allclose(result["mean_rating"], result[list(stars.values())] @ [0, 1, 2, 5])
    assert "mean_rating" not in predict_table(model, ROWS)
