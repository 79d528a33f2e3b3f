"""Small seeded versions of benchmarks/intervals.py, and what any interval must do."""

import math
import pickle

import numpy as np
import pandas as pd
import planted
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from planted import LABELS, TRUE
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import ldlkit
from ldlkit import SABFGS, calibrate, predict_intervals, predict_sets
from ldlkit.datasets import make_distributions
from ldlkit.estimators.baselines import LastResult
from ldlkit.workflow.intervals import uncertainty_of

X, D = make_distributions(1200, 5, 6, noise=0.7, random_state=0)


def inside(ends, true):
    return (ends[0] <= true) & (true <= ends[1])


def calibrated(rows, **columns):
    """Fitted on the first third and calibrated on the second; and the last third's X and rows."""
    X = pd.get_dummies(rows[planted.FEATURES], dtype=float).to_numpy()
    D, (seen, known, new) = planted.shares(rows), np.array_split(np.arange(len(rows)), 3)
    options = {option: rows[name].to_numpy()[known] for option, name in columns.items()}
    model = calibrate(SABFGS(alpha=1.0).fit(X[seen], D[seen]), X[known], D[known], **options)
    return model, X[new], rows.iloc[new]


def test_coverage_holds_over_many_splits():
    model, hits = ldlkit.LDLSF(0.1, 0.15).fit(X[:300], D[:300]), []
    for seed in range(8):
        rows = 300 + np.random.default_rng(seed).permutation(900)
        calibrate(model, X[rows[:299]], D[rows[:299]])
        new, true = X[rows[299:]], D[rows[299:]]
        top = predict_sets(model, new, 0.8)[np.arange(len(new)), true.argmax(axis=1)]
        votes = (predict_sets(model, new, 0.8, vote_share=0.7) * true).sum(axis=1) >= 0.7
        shares = inside(predict_intervals(model, new, 0.8), true).mean(axis=0)
        hits.append([top.mean(), votes.mean(), *shares])
    assert 0.77 < np.mean(hits, axis=0).min() <= np.mean(hits, axis=0).max() < 0.85


def test_a_label_that_is_mostly_absent_is_covered_where_it_is_not():
    random = np.random.default_rng(0)
    stands = random.random(3000) < 0.08
    shares = random.dirichlet([40, 40, 40], 3000) * np.c_[np.ones((3000, 2)), stands]
    shares /= shares.sum(axis=1, keepdims=True)
    flags = 1.0 * stands[:, None]
    model = SABFGS(alpha=0.01).fit(flags[:500], shares[:500])
    low, high = predict_intervals(calibrate(model, flags[500:700], shares[500:700]), flags)
    assert 0.85 < inside((low, high), shares)[stands, 2].mean() < 0.97
    assert high[~stands, 2].max() < 0.01


def test_the_width_follows_the_number_of_votes():
    model, new, rows = calibrated(planted.table(0, 4500, votes=(1, 10_000)), votes="votes")
    low, high = ends = predict_intervals(model, new, votes=rows["votes"])
    is_large = rows["votes"] > 1
    for size in is_large, ~is_large:
        assert 0.86 < inside(ends, planted.shares(rows))[size].mean() < 0.95
    assert (high - low)[is_large].mean() < 0.2 < 0.5 < (high - low)[~is_large].mean()
    assert_allclose(predict_intervals(model, new), predict_intervals(model, new, votes=10_000))


def test_few_votes_show_the_planted_dispersion_and_the_probability():
    rows = planted.table(0, 4500, votes=(4, 8), noise=0, rho=0.1)
    model, new, rows = calibrated(rows, votes="votes")
    assert uncertainty_of(model).usual.dispersion.by_label == pytest.approx(0.1, abs=0.035)
    assert (
        0.87
        < inside(predict_intervals(model, new, votes=math.inf), rows[TRUE]).mean(axis=None)
        < 0.95
    )


@pytest.mark.parametrize("bend", [0, 0.7])
def test_single_answers_get_intervals_for_the_probability(bend):
    hits, widths = [], []
    for seed in range(4):
        model, new, rows = calibrated(planted.table(seed, 4500, votes=(1,), noise=0, bend=bend))
        low, high = predict_intervals(model, new)
        hits.append(inside((low, high), rows[TRUE]).mean(axis=None))
        widths.append((high - low).mean())
    assert 0.85 < np.mean(hits) < 0.97
    assert np.mean(widths) < (0.3 if bend else 0.12)


def test_a_flexible_models_variance_widens_its_probabilities():
    rows = planted.table(0, 1200, votes=(1,), noise=0)
    X, D = rows[["x0", "x1", "x2"]].to_numpy(), planted.shares(rows)
    model, _ = ldlkit.fit_and_check(ldlkit.AAKNN(n_neighbors=15), (X[:600], D[:600]))
    assert inside(predict_intervals(model, X[600:]), rows[TRUE][600:]).mean(axis=None) > 0.85


def test_weights_make_the_coverage_that_of_the_population():
    model, new, rows = calibrated(planted.table(0, 9000, weighted=True), sample_weight="weight")
    hits = inside(predict_intervals(model, new), planted.shares(rows)).mean(axis=1)
    assert 0.87 < np.average(hits, weights=rows["weight"]) < 0.93


def test_single_answers_do_not_narrow_the_interval_for_more_votes():
    random = np.random.default_rng(0)
    x = random.normal(size=(6000, 1))
    P = 1 / (1 + np.exp(-0.6 * x * [1, -1]))
    answers = random.multinomial(1, P)
    model = calibrate(SABFGS(1.0).fit(x[:2000], answers[:2000]), x[2000:4000], answers[2000:4000])
    for votes in 1, 3, 20:
        shares = random.multinomial(votes, P[4000:]) / votes
        assert 0.87 < inside(predict_intervals(model, x[4000:], votes=votes), shares).mean() < 0.95


def test_fewer_groups_give_wider_intervals():
    rows = planted.table(0, 900, n_groups=9, noise=0.1)
    (blind, new, _), (aware, _, _) = calibrated(rows), calibrated(rows, groups="group")
    widths = [np.ptp(predict_intervals(model, new), axis=0).mean() for model in (blind, aware)]
    assert widths[1] > 1.15 * widths[0]


@pytest.mark.parametrize("options", [{"time": "month"}, {"features": ["x0", "month"]}])
def test_intervals_widen_with_the_time_ahead(options):
    rows = planted.table(0, 240, votes=(10_000,), noise=0.02, n_times=120, effects=False)
    model = planted.fitted(LastResult(), rows[:192], **options)
    result = ldlkit.predict_table(model, rows[192:], coverage=0.9)
    low, high = planted.ends(result)
    assert (high - low)[-2:].mean() > 2 * (high - low)[:2].mean()
    assert planted.holds(result, planted.shares(rows[192:])).mean() > 0.75


def test_errors_that_do_not_last_are_not_taken_to():
    rows = planted.table(0, 300, n_times=300, walk=0, effects=False)
    model = planted.fitted("mean", rows, time="month")
    assert uncertainty_of(model).later.dependence < 1 / 20


def test_only_rows_after_training_calibrate_forecasts():
    rows = planted.table(0, 90, n_times=30)
    for seen, known, is_later in (rows[:60], rows[60:], True), (rows[::2], rows[1::2], False):
        model = ldlkit.fit_dataset("mean", ldlkit.read_dataset(seen, LABELS, features="month"))
        found = uncertainty_of(calibrate(model, known, known[LABELS]))
        assert (found.usual is None, found.later is None) == (is_later, not is_later)


def test_the_copies_that_check_a_model_do_not_repeat_its_warnings():
    with pytest.warns(ConvergenceWarning) as once:
        ldlkit.fit_and_check(SABFGS(alpha=1.0, max_iter=1), (X[:50], D[:50]))
    assert len(once) == 1


def test_a_series_that_training_never_saw_gets_a_wider_interval():
    rows = planted.table(0, 400, votes=(10_000,), noise=0.03, n_groups=80, effects=False)
    rows["year"], is_known = 2000 + np.arange(400) % 5, rows["group"] < 40
    model = planted.fitted(
        LastResult(), rows[is_known & (rows["year"] < 2004)], ["year"], time="year"
    )
    widths = []
    for new in rows[is_known & (rows["year"] == 2004)], rows[~is_known & (rows["year"] == 2004)]:
        result = ldlkit.predict_table(model, new, coverage=0.9)
        assert 0.83 < planted.holds(result, planted.shares(new)).mean() < 0.98
        widths.append(np.ptp(list(planted.ends(result)), axis=0).mean())
    assert widths[1] > 4 * widths[0]


def test_under_a_time_no_later_row_calibrates():
    model = ldlkit.AutoLDL(time_budget=1e-9)  # which checks itself, and here is only linear
    rows = planted.table(0, 45, n_times=3).assign(part=["train"] * 30 + ["test"] * 15)
    other = rows.copy()
    other.loc[30:, LABELS] = other.loc[30:, LABELS[::-1]].to_numpy()
    models = [planted.fitted(model, each, time="month", split="part") for each in (rows, other)]
    models.append(planted.fitted(model, rows[:30], time="month"))
    first, *others = (predict_intervals(each, rows) for each in models)
    assert_allclose(others, [first, first])
    assert uncertainty_of(models[-1]).usual is None


@settings(max_examples=12)
@given(
    seed=st.integers(0, 99),
    n_rows=st.integers(1, 40),
    votes=st.sampled_from([(1,), (2,), (1, 3, 10**6)]),
    n_groups=st.integers(1, 5),
    coverage=st.floats(0.01, 0.999),
)
def test_intervals_hold_the_prediction_and_grow_with_coverage(
    seed, n_rows, votes, n_groups, coverage
):
    rows = planted.table(seed, 3 * n_rows, votes=votes, n_groups=n_groups, weighted=True)
    model, new, _ = calibrated(rows, votes="votes", groups="group", sample_weight="weight")
    (low, high), (least, most) = (
        predict_intervals(model, new, c) for c in (coverage / 2, coverage)
    )
    ends = [0 * low, least, low, model.predict(new), high, most, 1 + 0 * low]
    assert (np.diff(ends, axis=0) >= -1e-12).all()


def test_too_few_rows_promise_nothing_and_a_new_fit_forgets(tmp_path):
    ldlkit.save(calibrate(SABFGS(alpha=1.0).fit(X, D), X[:5], D[:5]), tmp_path / "model.ldl")
    model = ldlkit.load(tmp_path / "model.ldl")
    assert predict_sets(model, X).all()
    assert [set(end.ravel()) for end in predict_intervals(model, X)] == [{0}, {1}]
    with pytest.raises(ValueError, match="coverage=90 is no chance"):
        predict_sets(model, X, 90)
    with pytest.raises(ValueError, match="at least 1, but is 0 in row 2"):
        predict_intervals(model, X[:3], votes=[1, 2, 0])
    with pytest.raises(ValueError, match="calibrate"):
        predict_sets(model.fit(X, D), X)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (RandomForestRegressor(5, random_state=0), D),
        (Ridge(), 100 * D),
        (Ridge(), D[:, 0]),
        (make_pipeline(make_column_transformer(("passthrough", [0, 1, 2])), Ridge()), D),
    ],
    ids=["forest", "percentages", "one share", "pipeline"],
)
def test_other_libraries_regressors_can_be_calibrated(model, y):
    frame = pd.DataFrame(X).add_prefix("x").assign(note="text") if hasattr(model, "steps") else X
    calibrate(model.fit(frame[:300], y[:300]), frame[300:700], y[300:700])
    ends = predict_intervals(pickle.loads(pickle.dumps(model)), frame[700:])
    true = D[700:] if y.ndim == 2 else np.c_[y, 1 - y][700:]
    assert 0.86 < inside(ends, true).mean() < 0.94
    with pytest.raises(ValueError, match="calibrate"):
        predict_intervals(model.fit(frame[:200], y[:200]), frame)


@pytest.mark.parametrize("model", [LogisticRegression(), LinearSVC()])
def test_other_libraries_classifiers_can_be_calibrated(model):
    y = np.array(list("abcdef"))[D.argmax(axis=1)]
    calibrate(model.fit(X[:300], y[:300]), X[300:700], y[300:700])
    assert predict_sets(model, X[700:])[y[700:, None] == model.classes_].mean() > 0.86
    low, high = predict_intervals(model, X[700:])
    assert (low < high).all()


def test_the_errors_of_a_constant_do_not_give_the_shares_away():
    def kept(D):
        model = calibrate(ldlkit.MeanDistribution().fit(X[:1], [[1, 1, 1]]), X[:50], D)
        return uncertainty_of(model).usual.reaches.quantiles

    shares = np.random.default_rng(0).dirichlet([2, 2, 2], 50)
    assert (kept(shares) == kept(shares + np.array([1e-7, -1e-7, 0]))).all()
