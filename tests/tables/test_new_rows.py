"""New rows that are unlike the training rows are read right or refused, never silently used."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import ldlkit
from ldlkit import LDLSF, fit_dataset, predict_table, read_dataset
from ldlkit.tables.as_trained import UnlikeTrainingWarning
from ldlkit.tables.formats import parts

pytestmark = pytest.mark.filterwarnings("error::ldlkit.tables.as_trained.UnlikeTrainingWarning")

LABELS = ["a", "b"]
RANDOM = np.random.default_rng(0)
POLLS = pd.DataFrame(
    {
        "turnout": RANDOM.integers(30, 91, 200),
        "day": pd.Timestamp("2023-01-01") + pd.to_timedelta(RANDOM.integers(0, 365, 200), "D"),
        "year": RANDOM.integers(2019, 2021, 200),
        "region": RANDOM.choice(["north", "south"], 200),
    }
)
POLLS["a"] = (200 * expit((POLLS["turnout"] - 60) / 25)).round()
POLLS["b"] = 200 - POLLS["a"]


def trained(**changes):
    return fit_dataset(LDLSF(1e-5, 1e-5), read_dataset(POLLS.assign(**changes), LABELS))


def rows(n=2, **changes):
    usual = {"turnout": 80, "day": "2023-06-01", "year": 2020, "region": "north"}
    return pd.DataFrame(usual | changes, range(n))


@pytest.fixture(scope="module")
def model():
    return trained()


SPELLINGS = {
    "80": lambda turnout: turnout,
    "80%": lambda turnout: turnout.astype(str) + "%",
    "0.8": lambda turnout: turnout / 100,
}


@pytest.mark.parametrize(
    ("old", "new"), [("80", "80%"), ("80%", "80"), ("80%", "0.8"), ("0.8", "80%"), ("80%", "80%")]
)
def test_percentages_are_read_as_in_training(old, new, model):
    other = trained(turnout=SPELLINGS[old](POLLS["turnout"]))
    expected = model.predict(rows())
    assert_allclose(predict_table(other, rows(turnout=new))[LABELS], expected, atol=1e-6)
    assert_allclose(other.predict(rows(turnout=new)), expected, atol=1e-6)


def test_percentages_whose_fractions_are_within_the_range():
    model = trained(turnout=np.linspace(0, 90, 200))
    assert_allclose(model.predict(rows(turnout="95%")), model.predict(rows(turnout=95)))
    with pytest.warns(UnlikeTrainingWarning, match="Check its unit"):
        model.predict(rows(1, turnout=0.8))
    with pytest.raises(ValueError, match="training's unit"):
        predict_table(model, rows(30, turnout=np.linspace(0.1, 0.9, 30)))


def test_percentages_where_training_had_fractions():
    with pytest.raises(ValueError, match="write them with %"):
        predict_table(trained(turnout=POLLS["turnout"] / 100), rows(turnout=80))


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (rows(turnout=[0.8, 0.85]), r"'turnout' was about 29.5 to 90.5 .* 0.8 \(row 0, and 1 more"),
        (rows(1, turnout=0.8), "training's unit"),
        (rows(turnout=80_000), "training's unit"),
        (rows(day="1923-06-01"), "1923-06-01.*century"),
        (rows(1, day="2123-06-01"), "2123-06-01.*century"),
        (rows(turnout=None), "'turnout' is blank in all 2 rows"),
        (rows(day=None), "'day' is blank in all"),
        (rows(region=None), "'region' is blank in all"),
    ],
)
def test_refused_in_a_table_and_warned_of_in_predict(new, message, model):
    with pytest.raises(ValueError, match=message):
        predict_table(model, new)
    with pytest.warns(UnlikeTrainingWarning, match=message):
        model.predict(new)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (rows(1, turnout=None), "'turnout' is blank in 1 row"),
        (rows(turnout=[150, 180]), "far outside"),
        (rows(year=2026), "far outside"),
        (rows(day="2050-01-01"), "2050-01-01"),
        (rows(region="N"), "unseen in training"),
        (rows(3, day=["2023-06-01", "1923-06-01", "2023-06-02"]), r"1923-06-01 \(row 1\)"),
    ],
)
def test_predicted_but_not_silently(new, message, model):
    (note,) = predict_table(model, new).attrs["notes"]
    with pytest.warns(UnlikeTrainingWarning, match=message) as caught:
        model.predict(new)
    assert str(caught[0].message) == note


def test_a_wild_cell_in_a_new_row_counts_as_blank(model):
    result = predict_table(model, rows(3, turnout=[80, -9999, None]))
    assert "-9999 (row 1) in 'turnout' as blank" in result.attrs["notes"][-1]
    assert result["a"][1] == result["a"][2]


def test_honest_extrapolation_is_silent_and_not_capped(model):
    new = rows(3, turnout=[80, 90, 100], day="2026-01-01")
    assert not predict_table(model, new).attrs["notes"]
    steps = np.diff(model.predict(new)[:, 0])
    assert steps[1] == pytest.approx(steps[0])


def test_a_wild_training_cell_leaves_room_to_extrapolate():
    model = trained(turnout=POLLS["turnout"].mask(POLLS.index == 5, 9999) / 10 + 2000)
    steps = np.diff(model[0].transform(rows(3, turnout=[2008, 2012, 2016]))[:, -2])
    assert steps.tolist() == [4, 4]


def test_no_training_row_is_doubted_by_itself(model):
    for row in range(0, 200, 5):
        assert not predict_table(model, POLLS[row : row + 1]).attrs["notes"]


def test_a_fold_that_is_unlike_the_others_is_scored():
    table = POLLS.assign(town=np.arange(200) // 50, turnout=POLLS["turnout"].astype(float))
    table.loc[table["town"] == 0, "turnout"] = np.nan
    table.loc[table["town"] == 1, "year"] = 2
    scores = ldlkit.evaluate(LDLSF(1e-3, 1e-3), read_dataset(table, LABELS, group="town"), folds=4)
    assert scores.scores["ldlsf"]["kl"]["mean"] < scores.scores["mean"]["kl"]["mean"]


def test_a_file_in_parts_is_judged_as_a_whole(model, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 400)
    rows(100, turnout=[None] * 40 + [80] * 60).to_csv(path := tmp_path / "new.csv", index=False)
    assert sum(map(len, ldlkit.predict_parts(model, path))) == 100
    rows(100, turnout=0.8).to_csv(path, index=False)
    with pytest.raises(ValueError, match="training's unit"):
        list(ldlkit.predict_parts(model, path))
