"""The default model's linear members, and the engine's parts for choices and scales."""

import dask.array
import numpy as np
import pytest
from gradients import assert_gradient
from known_models import MARKET, KnownRoles, answers, market, scale
from numpy.testing import assert_allclose
from scipy import sparse

from ldlkit import load, metrics, save
from ldlkit.estimators.auto.ordered import BlendedOrdered
from ldlkit.estimators.auto.softmax import BlendedSoftmax
from ldlkit.estimators.base import TrainingSet
from ldlkit.estimators.linear.engine import RidgePath
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.simplex import softmax
from ldlkit.training import streaming
from ldlkit.training.roles import Roles
from ldlkit.training.target import Target

X, P, FULL = market(600)
ROWS = TrainingSet(X, Target.of(P)).with_roles(MARKET.roles)


def test_a_label_that_is_not_on_offer_teaches_nothing(tmp_path):
    save(BlendedSoftmax().fit(X, P, table=MARKET), tmp_path / "model.ldl")
    model = load(tmp_path / "model.ldl")
    assert model.shared_coef_["price"] == pytest.approx(-1.5, abs=0.02)
    assert_allclose(model._distribution(X), FULL, atol=0.02)


def test_held_out_shares_are_among_the_labels_on_offer():
    shares, rows = BlendedSoftmax()._fit_as_member(ROWS), HeldOut(ROWS).rows
    assert ((shares == 0) == (P[rows] == 0)).all()
    assert_allclose(shares, P[rows], atol=0.02)


def test_the_previous_result_is_carried_over_whatever_its_total():
    random = np.random.default_rng(0)
    shares = softmax(random.normal(size=(400, 12)))
    before = shares * random.uniform(100, 9000, (400, 1))
    table = KnownRoles(Roles(previous=np.arange(12)), list("abcdefghijkl"))
    model = BlendedSoftmax().fit(before[:100], answers(shares[:100], 200), table=table)
    assert metrics.kl(shares[100:], model.predict(before[100:])) < 0.002


@pytest.mark.parametrize("member", [BlendedSoftmax(), BlendedOrdered()])
def test_the_gradient_in_the_parameters(member):
    engine = member._engine(ROWS)
    object.__setattr__(engine.settings, "tol", 0)  # for double precision
    path, loss = RidgePath(engine, ROWS), engine.loss.of_scores(ROWS, engine.link, ())(0)
    point = np.random.default_rng(0).normal(size=path.zeros.shape) / 1000

    def mean_loss(parameters):
        value, gradient = path.problem(1.0).evaluate(loss, parameters)
        return value / len(X), gradient / len(X)

    assert_gradient(mean_loss, point, step=1e-7)


@pytest.mark.parametrize("member", [BlendedSoftmax, BlendedOrdered])
def test_blocks_and_wide_sparse_rows_give_the_same_model(member, monkeypatch):
    D = answers(P, 20)
    expected = member().fit(X, D, table=MARKET).predict(X)
    wide = sparse.hstack([X, sparse.csr_array((len(X), 500))], format="csr")
    assert_allclose(member().fit(wide, D, table=MARKET).predict(wide), expected, atol=0.01)
    monkeypatch.setattr(streaming, "_SAMPLE_ROWS", 300)
    streamed = member().fit(dask.array.from_array(X, (200, -1)), D, table=MARKET)
    assert np.abs(streamed.predict(X) - expected).mean() < 0.005


def test_on_a_scale_the_ordered_member_beats_the_softmax():
    features, shares = scale(2300)
    ordered, unordered = (
        metrics.kl(
            shares[300:], model.fit(features[:300], answers(shares[:300])).predict(features[300:])
        )
        for model in (BlendedOrdered(), BlendedSoftmax())
    )
    assert ordered < 0.7 * unordered


def test_a_scale_with_an_unused_label_keeps_its_order():
    features, shares = scale(200)
    predicted = BlendedOrdered().fit(features, np.insert(shares, 2, 0, axis=1)).predict(features)
    assert predicted.min() > 0
    assert_allclose(np.delete(predicted, 2, axis=1), shares, atol=0.01)
