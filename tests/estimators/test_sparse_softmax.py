import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax, xlogy
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge

import ldlkit
from ldlkit import LDLSF, SABFGS, metrics
from ldlkit.datasets import make_distributions
from ldlkit.optim.losses.sparsity import SplitPenalty
from ldlkit.training import streaming


def planted(n_rows, effects, votes=30, intercept=0.0):
    """Features, the shares that so many votes show, and the true shares."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, len(effects)))
    P = softmax(X @ effects + intercept, axis=1)
    return X, rng.multinomial(votes, P) / votes, P


EFFECTS = np.zeros((12, 6))
EFFECTS[0], EFFECTS[1, 2] = [0.5, -0.5, 0.5, -0.5, 0.5, -0.5], 0.8
X, D, _ = planted(200, EFFECTS)


def optimum(X, D, weights, specific, common, ridge, fit_intercept=True):
    """By cvxpy: the least objective, and its shares."""
    (n, d), m = X.shape, D.shape[1]
    W, M, b = cp.Variable((d, m)), cp.Variable((d, m)), cp.Variable((1, m))
    F = X @ (W + M) + fit_intercept * np.ones((n, 1)) @ b
    kl = cp.log_sum_exp(F, axis=1) - cp.sum(cp.multiply(D, F), axis=1) + xlogy(D, D).sum(axis=1)
    penalty = specific * cp.sum(cp.abs(W)) + common * cp.sum(cp.norm(M, axis=1))
    penalty += ridge / 2 * cp.sum_squares((W + M) @ (np.eye(m) - 1 / m))
    value = cp.Problem(cp.Minimize(weights @ kl + penalty), [cp.sum(b) == 0]).solve(cp.CLARABEL)
    return value, softmax(F.value, axis=1)


@pytest.mark.parametrize(
    ("shape", "ridge", "fit_intercept"),
    [((80, 10, 5), 0, True), ((80, 10, 4), 3.0, False), ((25, 40, 6), 0, True)],
)
def test_meets_cvxpy(shape, ridge, fit_intercept):
    X, D = make_distributions(*shape, signal=2, random_state=1)
    X, weights = X + 0.7 * X[:, :1] + 0.3, np.random.default_rng(0).uniform(0.5, 2, len(D))
    model = LDLSF(
        0.5, 0.8, link="softmax", alpha_ridge=ridge, standardize=False, fit_intercept=fit_intercept
    ).fit(X, D, weights)
    value, shares = optimum(X, D, weights, 0.5, 0.8, ridge, fit_intercept)
    assert model.objective_ == pytest.approx(value, rel=2e-6)
    assert_allclose(model.predict(X), shares, atol=1e-3)
    assert model.specific_coef_.any()
    assert model.common_coef_.any()


def test_meets_cvxpy_on_single_answers_with_rare_labels():
    X, D, _ = planted(150, 2 * EFFECTS[:4], votes=1, intercept=np.arange(6) * 0.8)
    model = LDLSF(0.2, 0.3, link="softmax", standardize=False).fit(X, D)
    value, shares = optimum(X, D, np.ones(len(D)), 0.2, 0.3, 0)
    assert model.objective_ == pytest.approx(value, rel=2e-6)
    assert_allclose(model.predict(X), shares, atol=1e-3)
    assert (np.diff(model.objective_history_) <= 0).all()


@pytest.mark.parametrize("ridge", [0, 0.1])
def test_wide_sparse_rows_meet_the_conditions_of_a_minimum(ridge):
    X, D = make_distributions(200, 700, 4, density=0.02, random_state=0)
    model = LDLSF(0.1, 0.14, link="softmax", alpha_ridge=ridge, standardize=False).fit(X, D)
    W, M, Q = model.specific_coef_, model.common_coef_, model.coef_
    pull = (D - model.predict(X)).T @ X - ridge * (Q - Q.mean(axis=0))
    assert 0 < Q.any(axis=0).sum() < 700
    assert np.abs(pull).max() < 0.1 * 1.002
    assert np.linalg.norm(pull, axis=0).max() < 0.14 * 1.002
    price = 0.1 * np.abs(W).sum() + 0.14 * np.linalg.norm(M, axis=0).sum()
    assert np.vdot(pull, Q) == pytest.approx(price, rel=1e-3)


@pytest.mark.parametrize("n_labels", [2, 3, 4, 9])
@pytest.mark.parametrize("ball", [0.7, 1.3, 1.8, 5.0])
def test_the_prox_up_to_a_shift_meets_the_conditions_of_a_minimum(n_labels, ball):
    rng = np.random.default_rng(n_labels)
    points = rng.standard_t(2, (200, n_labels)) * rng.lognormal(size=(200, 1))
    penalty = SplitPenalty(1, ball, up_to_shift=True)
    total, specific, value = penalty.prox(points, 1.0)
    dual = points - points.mean(axis=1, keepdims=True) - total
    assert_allclose(total.sum(axis=1), 0, atol=1e-9)
    assert np.abs(dual).max() <= 1 + 1e-9
    assert np.linalg.norm(dual, axis=1).max() <= ball + 1e-9
    assert value == pytest.approx(np.vdot(dual, total))
    assert value == pytest.approx(penalty.at(total, specific))


def test_a_feature_may_move_one_label_alone():
    model = LDLSF(link="softmax").fit(X, D)
    assert model.alpha_ridge_ == 0
    assert np.flatnonzero(model.specific_coef_[:, 1]).tolist() == [2]
    assert np.abs(model.common_coef_[:, 0]).min() > 0.3
    assert_allclose(model.coef_, EFFECTS.T, atol=0.12)


def test_a_dense_signal_gets_a_ridge_and_loses_nothing_to_sa_bfgs():
    effects = np.random.default_rng(1).choice([-0.1, 0.1], (60, 4))
    X, D, P = planted(600, effects, votes=10)
    ours, ridge = (model.fit(X[:100], D[:100]) for model in (LDLSF(link="softmax"), SABFGS()))
    assert ours.alpha_ridge_ > 0
    assert metrics.kl(P[100:], ours.predict(X[100:])) < 1.05 * metrics.kl(
        P[100:], ridge.predict(X[100:])
    )


def test_noise_gives_the_constant():
    X, D, _ = planted(100, 0 * EFFECTS)
    model = LDLSF(link="softmax").fit(X, D)
    assert not model.coef_.any()
    assert_allclose(model.predict(X[:1])[0], D.mean(axis=0))


def test_a_label_without_votes_does_not_stall_the_solver():
    model = LDLSF(0.05, 0.07, link="softmax").fit(X, np.c_[D, 0 * D[:, 0]])
    assert model.n_iter_ < 500
    assert 0 < model.predict(X)[:, -1].max() < 1e-6


def test_a_path_equals_single_fits():
    path = LDLSF(link="softmax", alpha_ridge=2.0).path(X, D, alphas=[1e3, 5, 0.5], ratio=1.5)
    assert not (path.specific_coef + path.common_coef)[0].any()
    for step, alpha in enumerate(path.alpha_specific):
        model = LDLSF(alpha, 1.5 * alpha, link="softmax", alpha_ridge=2.0).fit(X, D)
        assert_allclose(path.specific_coef[step], model.specific_coef_, atol=1e-3)
        assert_allclose(path.common_coef[step], model.common_coef_, atol=1e-3)


def test_blocks_reach_the_minimum_of_one_piece(monkeypatch):
    model, weights = LDLSF(1, 1.5, link="softmax"), np.arange(len(D)) % 3
    expected = model.fit(X, D, weights).objective_
    monkeypatch.setattr(streaming, "_SAMPLE_ROWS", 40)
    monkeypatch.setattr(streaming, "_BLOCK_CELLS", 12 * 50)
    assert streaming.is_long(X)
    assert model.fit(X, D, weights).objective_ == pytest.approx(expected, rel=1e-6)


def test_is_saved_and_explained(tmp_path):
    ldlkit.save(model := LDLSF(5, 7.5, link="softmax").fit(X, D), tmp_path / "model.ldl")
    loaded = ldlkit.load(tmp_path / "model.ldl")
    assert_allclose(loaded.predict(X), model.predict(X))
    assert loaded.selected_features() == model.selected_features()
    assert not loaded.is_additive
    assert len(ldlkit.explain(loaded).features["specific_to"]["x1"]) == 1


def test_says_when_it_stops_early():
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        LDLSF(1, 1.5, link="softmax", max_iter=2).fit(X, D)


@pytest.mark.parametrize("setting", [{"alpha_correlation": 0.01}, {"nonnegative": "exact"}])
def test_refuses_what_belongs_to_the_identity_link(setting):
    with pytest.raises(ValueError, match="link='identity'"):
        LDLSF(link="softmax", **setting).fit(X, D)


def test_a_ridge_under_the_identity_link_is_ridge_regression():
    model = LDLSF(0, 0, alpha_ridge=50.0, standardize=False, tol=1e-12).fit(X, D)
    assert_allclose(model.coef_, Ridge(50.0).fit(X, D).coef_, atol=1e-6)
