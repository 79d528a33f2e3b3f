"""Under a time, nothing is learned from a later row, and a forecast beats the last result."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold

import ldlkit
from ldlkit import TablePreparation
from ldlkit.datasets import Dataset
from ldlkit.estimators.base import Learner, TrainingSet
from ldlkit.estimators.registry import registered
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.simplex import softmax
from ldlkit.training.forward import forward_splits
from ldlkit.training.roles import RoleColumns
from ldlkit.training.target import Target


def series(n_times, n_series=1, *, drift=0.0, effect=0.0, noise=0.0, step=0.04, seed=0):
    """Random walks in shuffled rows, with a drift, the effect of a feature, and noise."""
    random = np.random.default_rng(seed)
    walks = (step * random.normal(size=(n_series, n_times, 3))).cumsum(axis=1)
    which, times = np.divmod(random.permutation(n_series * n_times), n_times)
    x = random.normal(size=len(times))
    scores = walks[which, times] + np.outer(drift * times + effect * x, [1, 0, -1])
    D = softmax(scores + noise * random.normal(size=scores.shape))
    X = pd.DataFrame({"t": 1.0 * times, "x": x, "place": [f"p{number}" for number in which]})
    roles = RoleColumns(time="t", series="place" if n_series > 1 else None)
    preparation = TablePreparation(roles=roles)
    return Dataset("series", X, D, times=times, is_forward=True, preparation=preparation)


def against_last(data, n_ahead=20):
    is_test = data.times > data.times.max() - n_ahead
    scores = ldlkit.evaluate("auto", data, split=is_test).scores
    return scores["auto"]["kl"]["mean"] / scores["last"]["kl"]["mean"]


@given(st.lists(st.integers(0, 12), min_size=1, max_size=40), st.integers(1, 6))
def test_forward_splits_test_each_late_row_once_on_all_earlier_ones(times, n_folds):
    times = np.array(times)
    splits = forward_splits(times, n_folds)
    assert bool(splits) == (len(set(times)) > 1)
    for train, test in splits:
        assert_array_equal(train, np.flatnonzero(times < times[test].min()))
    if splits:
        every = np.concatenate([splits[0][0], *(test for _, test in splits)])
        assert sorted(every) == list(range(len(times)))


@pytest.mark.parametrize("model", ["auto", "ldlm", GridSearchCV(Ridge(), {"alpha": [0.1, 99]})])
@pytest.mark.filterwarnings("ignore:Some predictions")
def test_changing_later_rows_changes_no_earlier_prediction(model):
    data = series(60, effect=0.3)
    late = data.times >= 45
    X = data.X.assign(x=data.X["x"].where(~late, 9 - data.X["x"]))
    changed = replace(data, X=X, D=np.where(late[:, None], data.D[:, ::-1] ** 3, data.D))
    before, after = (ldlkit.evaluate(model, each, folds=2) for each in (data, changed))
    assert_array_equal(np.sort(data.times[before.tested]), np.arange(30, 60))
    assert_array_equal(before.predictions[~late], after.predictions[~late])


@pytest.mark.parametrize("name", sorted(registered(Learner)))
def test_every_model_tunes_on_later_rows_than_it_trains_on(name, monkeypatch):
    data, made = series(40, effect=0.3), []
    build = HeldOut.__init__

    def watched(self, rows, *others, **options):
        build(self, rows, *others, **options)
        made.append((rows.target.times, self.splits, rows.target.is_forward))

    monkeypatch.setattr(HeldOut, "__init__", watched)
    ldlkit.fit_dataset(name, data)
    # A forest splits the rows of each forward split again, and uses nothing of that.
    assert all(is_forward or name in {"auto", "forest"} for _, _, is_forward in made)
    for times, splits, is_forward in made:
        assert not is_forward or all(times[a].max() < times[b].min() for a, b in splits)


@pytest.mark.parametrize(
    "model",
    [
        ldlkit.AutoLDL(),
        ldlkit.DistributionNetwork(),
        ldlkit.DistributionForest(20),
        ldlkit.DistributionForest(20, compact=True),
        ldlkit.DistributionBoosting(100),
        ldlkit.KernelRidgeLDL(),
        ldlkit.KernelRidgeLDL(max_exact=10, n_landmarks=20),
    ],
    ids=repr,
)
def test_held_out_rows_are_predicted_without_later_ones_but_the_model_knows_all(model):
    """A label leaps up halfway, so only later rows could tell the first held-out ones of it."""
    times = np.arange(120.0)
    x = np.random.default_rng(0).normal(size=120)
    D = softmax(np.column_stack([x, -x, np.where(times < 60, -2.5, 2)]))
    target = replace(Target.of(D), times=times, is_forward=True)
    data = TrainingSet(np.column_stack([times, x]), target)
    P = model._fit_as_member(data)
    assert P[times[HeldOut(data).rows] < 80, 2].max() < 0.15
    assert model._distribution(data.X[-20:])[:, 2].mean() > 0.4


def test_a_search_splits_forward():
    search = GridSearchCV(Ridge(), {"alpha": [1.0]}, cv=2, scoring=lambda _, X, y: X[:, 1].min())
    results = ldlkit.fit_dataset(search, series(40))[-1].cv_results_
    assert [results[f"split{split}_test_score"][0] for split in (0, 1)] == [20, 30]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"folds": KFold(2)}, "not forward in time"), ({"repeats": 2}, "forward in time, so repeats")],
)
def test_splits_that_are_not_forward_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ldlkit.evaluate("mean", series(20), **options)


def test_the_last_result_is_that_of_each_series():
    data = series(6, 8)
    result = ldlkit.evaluate("mean", data, test_size=1 / 6)
    last, before = (data.take(np.flatnonzero(data.times == time)) for time in (5, 4))
    D, P = (rows.D[np.argsort(rows.X["place"].to_numpy())] for rows in (last, before))
    assert result.scores["last"]["kl"]["mean"] == pytest.approx(ldlkit.metrics.kl(D, P))


@pytest.mark.parametrize("seed", range(3))
def test_on_a_random_walk_the_forecast_does_not_lose_to_the_last_result(seed):
    assert against_last(series(100, seed=seed)) <= 1 + 1e-9


@pytest.mark.parametrize(
    "structure",
    [{"drift": 0.01, "step": 0.01}, {"effect": 0.5}, {"noise": 0.3, "step": 0, "n_series": 15}],
)
def test_the_forecast_uses_drift_features_and_smoothing(structure):
    assert against_last(series(80, **structure)) < 0.7


def test_without_the_option_later_dates_are_scored_and_forecast_too(tmp_path):
    data = replace(series(80, drift=0.01, step=0.01), is_forward=False)
    result = ldlkit.evaluate("auto", data, folds=2)
    shuffled, later = (each.scores["auto"]["kl"]["mean"] for each in (result, result.later))
    assert "last" not in result.scores
    assert shuffled < later < result.later.scores["last"]["kl"]["mean"]
    model, X = ldlkit.fit_dataset("auto", data), data.X.assign(t=data.X["t"] + 10)
    ldlkit.save(model, tmp_path / "model.ldl")
    assert_array_equal(ldlkit.load(tmp_path / "model.ldl").predict(X), model.predict(X))


def test_a_fit_in_blocks_forecasts_from_the_very_last_rows(monkeypatch):
    monkeypatch.setattr("ldlkit.training.streaming._SAMPLE_ROWS", 150)
    monkeypatch.setattr("ldlkit.training.streaming._BLOCK_CELLS", 300)
    data = series(900)
    last = data.take(np.flatnonzero(data.times == 899))
    assert_allclose(ldlkit.fit_dataset("auto", data).predict(last.X.assign(t=900.0)), last.D, 1e-6)


def test_a_short_series_of_few_votes_does_not_repeat_its_last_chance_result():
    counts = np.random.default_rng(1).multinomial(3, [0.3, 0.3, 0.4], size=12)
    counts[-1] = 0, 0, 3
    data = replace(series(12), D=counts[series(12).times], votes=np.full(12, 3))
    assert ldlkit.fit_dataset("auto", data).predict(data.X[:1].assign(t=12.0))[0, 2] < 0.7
