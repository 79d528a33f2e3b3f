"""An effect is the mean change in `predict`, which these tests work out by editing the table."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone

import ldlkit
from ldlkit import SABFGS, explain, explain_row, fit_dataset, read_dataset
from ldlkit.datasets import Dataset
from ldlkit.simplex import softmax
from ldlkit.training.roles import RoleColumns
from ldlkit.workflow.effects import averaging
from ldlkit.workflow.effects.steps import step_for

LABELS = ["a", "b", "c"]
MODEL = SABFGS(alpha=1e-4)


def places(n=300, seed=0):
    """With a long tail, blanks, a category, a flag, weights, and a column that mirrors another."""
    random = np.random.default_rng(seed)
    white = 100 * random.beta(4, 1.5, n)
    table = pd.DataFrame(
        {
            "people": random.lognormal(8, 1.5, n).round(),
            "white": white,
            "nonwhite": 100 - white,
            "age": random.normal(40, 8, n),
            "region": random.choice(["coast", "hills", "plain"], n, p=[0.6, 0.3, 0.1]),
            "urban": random.integers(0, 2, n),
            "w": random.lognormal(0, 1, n),
        }
    )
    first = 0.4 * np.log(table["people"] / 3000) + (white - 70) / 20 - table["urban"]
    second = (table["age"] - 40) / 10 + (table["region"] == "hills")
    table[LABELS] = random.multinomial(100, softmax(np.c_[first, second, np.zeros(n)]))
    table.loc[:29, "age"] = np.nan
    return table


DATA = read_dataset(places(), LABELS, weight="w")


def mean_shares(model, data=DATA, **columns):
    return np.average(model.predict(data.X.assign(**columns)), axis=0, weights=data.weights)


@pytest.fixture(scope="module")
def model():
    return fit_dataset(MODEL, DATA)


@pytest.mark.parametrize("estimator", [MODEL, ldlkit.DistributionForest(10)], ids=["line", "trees"])
def test_an_effect_is_the_weighted_mean_change_in_predict(estimator):
    model = fit_dataset(estimator, DATA)
    explanation, X = explain(model), DATA.X
    effects, steps = explanation.effects, explanation.features["step"]
    for name in "people", "age":
        change = mean_shares(model, **{name: X[name] + steps[name]}) - mean_shares(model)
        assert_allclose(effects.loc[name], change, atol=1e-9)
    change = mean_shares(model, urban=1) - mean_shares(model, urban=0)
    assert_allclose(effects.loc["urban"], change, atol=1e-9)

    mix = pd.Series(DATA.weights).groupby(X["region"].to_numpy()).sum().drop("hills")
    others = np.average([mean_shares(model, region=level) for level in mix.index], 0, mix)
    change = mean_shares(model, region="hills") - others
    assert_allclose(effects.loc["region = hills"], change, atol=1e-9)


def test_a_curve_is_the_mean_prediction_at_each_value(model):
    curves = explain(model).curves
    for name in "age", "region":
        expected = [mean_shares(model, **{name: value}) for value in curves[name].index]
        assert_allclose(curves[name], expected, atol=1e-9)
    assert curves["people"].index.min() >= 0
    assert not np.isin(curves["age"].index, DATA.X["age"]).any()


@pytest.mark.parametrize("seed", range(8))
def test_a_step_leaves_nine_rows_in_ten_within_the_data(seed):
    random = np.random.default_rng(seed)
    draw = [random.lognormal, random.normal, random.beta, random.gamma][seed % 4]
    values = draw(random.uniform(0.5, 3), random.uniform(0.8, 3), 200) * 10.0 ** (seed - 4)
    step = step_for(values)
    assert 0 < step < 1.5 * min(values.std(), 1.5 * np.ptp(np.quantile(values, [0.2, 0.8])))
    assert np.mean(values + step <= values.max()) >= 0.89


def test_near_copies_are_explained_together(model):
    explanation, X = explain(model, DATA), DATA.X
    step = explanation.features.loc["white", "step"]
    both = mean_shares(model, white=X["white"] + step, nonwhite=X["nonwhite"] - step)
    assert_allclose(explanation.effects.loc["white"], both - mean_shares(model), atol=1e-9)
    assert explanation.features.loc["white", "along"] == {"nonwhite": pytest.approx(-step)}
    assert "nonwhite" not in explanation.effects.index
    columns = {"people", "white with nonwhite", "age", "region", "urban"}
    assert set(explanation.importance.index) == columns
    assert set(explain_row(model, X, 40).contributions.index) == columns


def test_a_category_and_its_other_name_are_explained_together():
    table = places()[["region", *LABELS]]
    data = read_dataset(table.assign(code=table["region"].str[::-1]), LABELS)
    model = fit_dataset(MODEL, data)
    expected = mean_shares(model, data, region="hills", code="sllih")
    assert_allclose(explain(model).curves["region"].loc["hills"], expected, atol=1e-9)


def test_one_outlier_does_not_make_two_columns_copies():
    X = np.random.default_rng(0).normal(size=(100, 2))
    X[0] = 500
    data = Dataset("two", X, softmax(X.clip(-3, 3)))
    assert set(explain(fit_dataset(MODEL, data)).effects.index) == {"x0", "x1"}


def test_a_sample_of_rows_misses_no_heavy_one(monkeypatch):
    X = np.random.default_rng(0).normal(size=(4000, 2))
    X[:5, 1], weights = 4, np.r_[np.full(5, 2000), np.ones(3995)]  # there, x0 hardly matters
    model = clone(MODEL).fit(X, softmax(np.c_[X @ [1, 2], np.zeros(4000)]))
    monkeypatch.setattr(averaging, "_CELLS", 100)
    explanation = explain(model, Dataset("heavy", X, model.predict(X), weights))
    assert "samples of the 4,000 rows" in explanation.basis
    changes = model.predict(X + np.array([explanation.features["step"]["x0"], 0])) - model.predict(
        X
    )
    assert_allclose(explanation.effects.loc["x0"], np.average(changes, 0, weights), rtol=0.15)


def test_sparse_and_dense_rows_give_the_same_effects():
    X = sparse.random_array((200, 6), density=0.3, rng=0, format="csr")
    D = softmax(X.toarray()[:, :3] * 3)
    model = clone(MODEL).fit(X, D)
    thin, full = (explain(model, (rows, D)) for rows in (X, X.toarray()))
    assert_allclose(thin.effects, full.effects, atol=1e-12)
    assert_allclose(thin.importance, full.importance, atol=1e-12)


def test_a_file_keeps_the_effects_of_the_training_rows(model, tmp_path):
    ldlkit.save(model, tmp_path / "model.ldl")
    stored, fresh = explain(ldlkit.load(tmp_path / "model.ldl")), explain(model, DATA)
    pd.testing.assert_frame_equal(stored.effects, fresh.effects)
    pd.testing.assert_frame_equal(stored.curves["white"], fresh.curves["white"])
    assert stored.basis == "The effects are weighted averages over the 300 rows."


def test_without_rows_effects_are_near_the_real_ones_and_say_so():
    X, D = DATA.X[["people", "white", "urban"]], DATA.D
    model = clone(MODEL).fit(X, D)
    guessed, real = explain(model), explain(model, (X, D))
    assert "approximate" in repr(guessed)
    assert "approximate" not in repr(real)
    assert guessed.curves["people"].index.min() >= 0
    slopes = [each.effects["a"] / each.features["step"] for each in (guessed, real)]
    assert_allclose(slopes[0][X.columns], slopes[1][X.columns], rtol=0.2)


def test_fold_errors_are_as_large_as_the_scatter_between_data_sets():
    def run(seed):
        random = np.random.default_rng(seed)
        X = random.integers(0, 2, (80, 1))
        data = X, random.multinomial(5, softmax(np.c_[X, 0.0 * X]))
        explanation = explain(clone(MODEL).fit(*data), data, folds=5)
        assert explanation.low.isna().all(axis=None)
        return explanation.fold_error.iloc[0, 0]

    errors = np.array([run(seed) for seed in range(8)])
    truth = np.sqrt((0.25 + 0.73 * 0.27) / 200)  # of the difference of two shares of 200 votes
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(truth, rel=0.3)


def test_a_stream_counts_all_its_rows(tmp_path):
    places()[["age", *LABELS]].to_csv(tmp_path / "places.csv", index=False)
    stream = ldlkit.stream_dataset(tmp_path / "places.csv", LABELS)
    model = fit_dataset(MODEL, replace(stream, sample=stream.sample.take(np.arange(100))))
    assert "samples of the 300 rows" in explain(model).basis


def test_folds_need_the_data(model):
    with pytest.raises(ValueError, match="needs the data"):
        explain(model, folds=5)


def test_offers_and_prices_have_effects_where_they_make_sense():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"has_c": random.random(200) < 0.3, "price_a": random.normal(size=200)})
    X = X.assign(price_c=X["has_c"] * random.normal(100, 10, 200)).astype(float)
    P = softmax(
        np.c_[-X["price_a"], np.zeros(200), np.where(X["has_c"], 10 - X["price_c"] / 10, -99)]
    )
    roles = RoleColumns({"c": "has_c"}, {"price": {"a": "price_a", "c": "price_c"}})
    D = pd.DataFrame(random.multinomial(100, P), columns=LABELS)
    data = Dataset("shops", X, D, preparation=ldlkit.TablePreparation(roles=roles))
    model = fit_dataset(MODEL, data)
    explanation, offering = explain(model, data), data.take(np.flatnonzero(X["has_c"]))

    change = mean_shares(model, offering) - mean_shares(model, offering, has_c=0)
    assert_allclose(explanation.effects.iloc[-1], change, atol=1e-9)
    assert explanation.features.loc["price_c", "step"] < 15  # the zeros elsewhere do not count
    assert set(explanation.importance.index) == {"price_a", "price_c"}
    assert explain_row(model, X, int(X["has_c"].argmin())).average["c"] == 0


@pytest.mark.parametrize("n_days", [400, 4000])
def test_a_date_steps_as_a_whole(n_days):
    days = np.linspace(0, n_days, 100) // 7 * 7
    X = pd.DataFrame({"day": pd.Timestamp("2010-01-06") + pd.to_timedelta(days, "D")})
    data = Dataset("days", X, softmax(np.c_[days / n_days, np.sin(days / 58)]))
    model = fit_dataset(MODEL, data)
    explanation = explain(model)
    later = pd.Timedelta(days=365.2425 * explanation.features.loc["day (year)", "step"])
    change = mean_shares(model, data, day=X["day"] + later) - mean_shares(model, data)
    assert_allclose(explanation.effects.loc["day (year)"], change, atol=1e-6)


def test_effects_and_intervals_are_statsmodels_for_a_small_step(monkeypatch):
    statsmodels = pytest.importorskip("statsmodels.api")
    monkeypatch.setattr("ldlkit.workflow.effects.probes.step_for", lambda _: 1e-6)
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=600), "skewed": random.lognormal(size=600)})
    D = random.multinomial(1, softmax(np.c_[X["x"], 0.3 * X["skewed"], np.zeros(600)]))
    explanation = explain(fit_dataset("logit", (X, D)))
    fit = statsmodels.MNLogit(D.argmax(axis=1), statsmodels.add_constant(X))
    theirs = fit.fit(disp=False, cov_type="HC0").get_margeff()
    assert_allclose(explanation.effects.loc[X.columns] / 1e-6, theirs.margeff, rtol=1e-3)
    widths = (explanation.high - explanation.low).loc[X.columns] / 1e-6
    assert_allclose(widths, 2 * 1.96 * theirs.margeff_se, rtol=0.015)


def test_intervals_widen_by_the_error_of_sampling_rows(monkeypatch):
    X = np.random.default_rng(0).normal(size=(2000, 2))
    P = softmax(np.c_[X @ [1, 2], np.zeros(2000)])
    data = Dataset("precise", X, np.random.default_rng(0).multinomial(10_000, P))
    model = fit_dataset("logit", data)
    whole = explain(model)
    monkeypatch.setattr(averaging, "_CELLS", 100)
    sampled = explain(model, data)
    assert (abs(sampled.effects - whole.effects) > whole.margin).any(axis=None)
    assert (abs(sampled.effects - whole.effects) < sampled.margin).all(axis=None)
