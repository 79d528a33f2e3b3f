"""Labels that are not on offer, and features with a value for each label."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn.base import is_classifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor

import ldlkit
from ldlkit import TablePreparation, metrics, predict_distribution
from ldlkit.datasets import Dataset
from ldlkit.estimators.base import Learner
from ldlkit.estimators.registry import registered
from ldlkit.simplex import restricted, softmax
from ldlkit.training.roles import RoleColumns

LABELS = ["a", "b", "c"]
ROLES = RoleColumns(available={"c": "has_c"})


def planted(n_rows, seed):
    """Label c would take about half, but is on offer in only a third of the rows."""
    random = np.random.default_rng(seed)
    x, has_c = random.normal(size=n_rows), random.random(n_rows) < 1 / 3
    offers = np.column_stack([np.ones((n_rows, 2), bool), has_c])
    D = restricted(softmax(np.column_stack([0.5 * x, -0.5 * x, 0 * x + 1])), offers)
    X = pd.DataFrame({"x": x, "has_c": 1.0 * has_c})
    preparation = TablePreparation(roles=ROLES)
    return Dataset("planted", X, pd.DataFrame(D, columns=LABELS), preparation=preparation)


SEEN, NEW = planted(120, 0), planted(60, 1)
OFFERED = NEW.X["has_c"].to_numpy(bool)


def assert_zeros_taught_nothing(model):
    """Or c would get little where its flag says no, even before it is left out."""
    flag = list(model[0].get_feature_names_out()).index("has_c")
    as_if_absent = model[0].transform(NEW.X[OFFERED])
    as_if_absent[:, flag] = 0
    assert model[-1]._distribution(as_if_absent)[:, 2].mean() > 0.7 * NEW.shares[OFFERED, 2].mean()


@pytest.mark.parametrize("name", sorted(registered(Learner)))
def test_a_label_not_on_offer_gets_nothing_and_teaches_nothing(name):
    model = ldlkit.fit_dataset(name, SEEN)
    P = np.asarray(predict_distribution(model, NEW.X))
    assert not P[~OFFERED, 2].any()
    assert_allclose(P.sum(axis=1), 1)
    if is_classifier(model):
        assert "c" not in model.predict(NEW.X[~OFFERED])
    if name == "auto":  # its parts read the flag as well
        assert metrics.kl(NEW.shares, P) < 0.001
        return
    assert_zeros_taught_nothing(model)


@pytest.mark.filterwarnings("ignore:A classifier")
@pytest.mark.parametrize("model", [KNeighborsRegressor(30), LogisticRegression()])
def test_another_librarys_model_is_scored_among_the_offers_too(model):
    P = ldlkit.evaluate(model, NEW, folds=2).predictions
    assert_array_equal(P[:, 2] > 0, OFFERED)
    assert_allclose(P.sum(axis=1), 1)


def test_a_gap_is_not_filled_with_a_label_that_is_not_on_offer():
    result = ldlkit.evaluate("incom-ldl", NEW, folds=2, hide=0.3)
    assert result.scores["incom-ldl"]["kl"]["mean"] < result.scores["mean"]["kl"]["mean"]


def test_the_last_result_does_not_keep_a_forced_zero():
    times = np.arange(len(SEEN)) // 20
    has_c = times != 4
    D = pd.DataFrame(np.column_stack([np.ones((len(SEEN), 2)), 2 * has_c]), columns=LABELS)
    X = pd.DataFrame({"t": 1.0 * times, "has_c": 1.0 * has_c})
    preparation = TablePreparation(roles=replace(ROLES, time="t"))
    data = Dataset("gap", X, D, times=times, is_forward=True, preparation=preparation)
    assert ldlkit.evaluate("mean", data, split=times == 5).scores["last"]["kl"]["mean"] < 0.01


def test_a_label_that_training_never_had_on_offer_gets_a_note():
    without = ldlkit.read_dataset(NEW.X.join(NEW.D)[~OFFERED], LABELS, available="has_{label}")
    model = ldlkit.fit_dataset("mean", without)
    (note,) = ldlkit.predict_table(model, NEW.X).attrs["notes"]
    assert f"'has_c' puts a label on offer in {OFFERED.sum()} rows, but never" in note
    assert not ldlkit.predict_table(model, NEW.X[~OFFERED]).attrs["notes"]


def test_the_constant_is_the_best_one_among_the_offers():
    def kl(scores):
        P = (SEEN.shares > 0) * np.exp(scores)
        return metrics.kl(SEEN.shares, P / P.sum(axis=1, keepdims=True))

    best = softmax(minimize(kl, np.zeros(3), tol=1e-10).x[None])[0]
    assert_allclose(ldlkit.fit_dataset("mean", SEEN)[-1].mean_, best, atol=1e-4)


def test_a_vote_for_a_label_not_on_offer_is_refused_by_its_row():
    X = SEEN.X.copy()
    row = int(X["has_c"].to_numpy().argmax())
    X.loc[row, "has_c"] = 0
    with pytest.raises(ValueError, match=f"'c' has votes but is not on offer in row {row}"):
        ldlkit.TableModel.of(TablePreparation(roles=ROLES), ldlkit.LDLSF()).fit(X, SEEN.D)


def test_offers_survive_a_model_file(tmp_path):
    model = ldlkit.fit_dataset("auto", SEEN)
    ldlkit.save(model, tmp_path / "model.ldl")
    assert_array_equal(ldlkit.load(tmp_path / "model.ldl").predict(NEW.X), model.predict(NEW.X))


def test_a_fit_in_blocks_leaves_absent_labels_out_too(monkeypatch):
    monkeypatch.setattr("ldlkit.training.streaming._SAMPLE_ROWS", 200)
    for name in "auto", "sa-bfgs":
        model = ldlkit.fit_dataset(name, planted(900, 2))
        assert metrics.kl(NEW.shares, model.predict(NEW.X)) < 0.002
    assert_zeros_taught_nothing(model)


def test_evaluate_and_compare_show_the_previous_result():
    X = SEEN.X.assign(**{f"was_{label}": 100 * SEEN.D[label] for label in LABELS})
    roles = RoleColumns(ROLES.available, previous={label: f"was_{label}" for label in LABELS})
    data = Dataset("again", X, SEEN.D, preparation=TablePreparation(roles=roles))
    scores = ldlkit.evaluate("ldlsf", data, folds=2).scores
    assert scores["previous"]["kl"]["mean"] < 1e-9 < 0.01 < scores["mean"]["kl"]["mean"]
    compared = ldlkit.compare(["ldlsf"], [data], folds=2).mean("kl").iloc[0]
    assert_allclose(compared[list(scores)], [each["kl"]["mean"] for each in scores.values()])


def test_the_default_learns_one_effect_for_all_labels_beside_what_is_not_linear():
    random, labels = np.random.default_rng(0), list("abcdefgh")
    prices, x = random.normal(size=(500, 8)), random.normal(size=500)
    P = softmax(np.outer(np.abs(x) > 0.7, [1, -1] * 4) - 1.5 * prices)
    X = pd.DataFrame(prices, columns=[f"price_{label}" for label in labels]).assign(x=x)
    shared = RoleColumns(per_label={"price": {label: f"price_{label}" for label in labels}})

    def kl(name, roles):
        D, preparation = pd.DataFrame(P[:200], columns=labels), TablePreparation(roles=roles)
        model = ldlkit.fit_dataset(name, Dataset("prices", X[:200], D, preparation=preparation))
        return metrics.kl(P[200:], model.predict(X[200:]))

    assert kl("auto", shared) < 0.5 * min(kl("auto", None), kl("sa-bfgs", shared))
