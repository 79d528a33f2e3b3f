import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning

from ldlkit import LDLM, SVRM, MajorityLabel, MeanDistribution, SVRRho, load, metrics, save
from ldlkit.datasets import make_distributions
from ldlkit.optim.losses.base import through_softmax
from ldlkit.optim.losses.margin import MarginLoss

X, D = make_distributions(600, 6, 4, random_state=0)


def objective(model, X, D, W, b, weights=1.0):
    """The paper's objective as a cvxpy expression, of variables or of numbers."""
    rho, top = model.rho, np.eye(D.shape[1])[D.argmax(axis=1)]
    ranked = np.sort(np.pad(D, ((0, 0), (0, 1))), axis=1)
    F = X @ W + np.ones((len(D), 1)) @ b
    at_top = cp.sum(cp.multiply(top, F), axis=1, keepdims=True) @ np.ones((1, D.shape[1]))
    tube = cp.pos(cp.sum(cp.abs(F - top), axis=1) - rho) / (1 - rho)
    margin = cp.sum(cp.multiply(1 - top, cp.pos(rho - at_top + F)), axis=1) / rho
    rest = cp.pos(
        cp.sum(cp.multiply(1 - top, cp.abs(F - D)), axis=1) - (ranked[:, -2] - ranked[:, -3])
    )
    rows = tube + model.margin_weight * margin + model.adaptive_weight * rest
    return model.alpha / 2 * cp.sum_squares(W) + cp.sum(cp.multiply(weights, rows))


def optimum(model, X, D, weights=1.0):
    W = cp.Variable((X.shape[1], D.shape[1]))
    b = cp.Variable((1, D.shape[1])) if model.fit_intercept else np.zeros((1, D.shape[1]))
    return cp.Problem(cp.Minimize(objective(model, X, D, W, b, weights))).solve(cp.CLARABEL)


def reached(model, X, D, weights=1.0):
    return objective(model, X, D, model.coef_.T, model.intercept_[None], weights).value


@pytest.mark.parametrize("shape", [(120, 8, 4), (60, 5, 2), (30, 50, 3), (80, 10, 9)])
@pytest.mark.parametrize(
    "model",
    [
        LDLM(1.0),
        LDLM(1e-3, margin_weight=0.1, adaptive_weight=0.1, rho=0.01),
        LDLM(30.0, margin_weight=0.3, adaptive_weight=2, rho=0.5, fit_intercept=False),
        SVRM(0.1),
        SVRRho(2.0),
    ],
    ids=range(5),
)
def test_meets_cvxpy(model, shape):
    X, D = make_distributions(*shape, random_state=1)
    X = X * np.geomspace(0.1, 10, shape[1]) + 1
    weights = np.random.default_rng(1).uniform(0.5, 2, len(D))
    best = optimum(model, X, D, weights)
    excess = {}
    for tol in 1e-3, 1e-5:
        model.set_params(standardize=False, tol=tol, max_iter=50_000).fit(X, D, weights)
        assert model.objective_ == pytest.approx(reached(model, X, D, weights), rel=1e-3)
        excess[tol] = reached(model, X, D, weights) / best - 1
    assert -1e-6 < excess[1e-5] < excess[1e-3] < 0.005
    assert excess[1e-5] < 5e-4


def test_the_penalty_acts_on_standardised_weights():
    model = LDLM(20.0).fit(X[:80] * 50 + 3, D[:80])
    standardised = (X[:80] - X[:80].mean(axis=0)) / X[:80].std(axis=0)
    assert model.objective_ == pytest.approx(optimum(model, standardised, D[:80]), rel=0.005)


def test_wide_sparse_rows_meet_cvxpy_and_agree_with_dense():
    X, D = make_distributions(150, 450, 3, density=0.02, random_state=0)
    model = LDLM(2.0, standardize=False).fit(X, D)
    assert reached(model, X, D) == pytest.approx(optimum(model, X, D), rel=0.005)
    assert_allclose(LDLM(2.0, standardize=False).fit(X.toarray(), D).coef_, model.coef_, atol=1e-9)
    assert sparse.issparse(X)


@pytest.mark.parametrize("link", [lambda loss: loss, through_softmax])
def test_gradient_against_finite_differences(link):
    loss = link(MarginLoss.of(D[:9], np.arange(1.0, 10), 0.2, (1.3, 2.0, 0.7))(0.1))
    scores = np.random.default_rng(0).normal(0.25, 0.3, (9, 4))
    numeric = approx_fprime(scores.ravel(), lambda flat: loss(flat.reshape(9, 4))[0], 1e-8)
    assert_allclose(loss(scores)[1].ravel(), numeric, atol=1e-4)


def test_softmax_link_minimises_the_authors_objective():
    model = LDLM(0.5, link="softmax", standardize=False).fit(X, D)
    P, top = softmax(model.decision_function(X), axis=1), np.eye(4)[D.argmax(axis=1)]
    beta = np.diff(np.sort(D, axis=1), axis=1)[:, -2]
    rows = (
        np.maximum(np.abs(P - top).sum(axis=1) - 0.1, 0)
        + (np.maximum(0.1 - (P * top).sum(axis=1, keepdims=True) + P, 0) * (1 - top)).sum(axis=1)
        + np.maximum((np.abs(P - D) * (1 - top)).sum(axis=1) - beta, 0)
    )
    assert model.objective_ == pytest.approx(rows.sum() + 0.25 * np.sum(model.coef_**2), rel=1e-5)
    assert model.score(X, D) > 0.8


def test_sgd_nears_the_optimum_and_repeats():
    sgd = LDLM(10.0, solver="sgd", max_iter=3000)
    assert 0.999 < sgd.fit(X, D).objective_ / LDLM(10.0).fit(X, D).objective_ < 1.02
    assert_array_equal(sgd.coef_.copy(), sgd.fit(X, D).coef_)


def test_a_fixed_rate_takes_the_subgradient_step_of_algorithm_1():
    model = LDLM(
        1.0, solver="sgd", learning_rate=0.01, max_iter=1, standardize=False, fit_intercept=False
    )
    model.fit([[2.0]], [[0.6, 0.3, 0.1]])
    # At W = 0 the tube pulls the top label up, the margin pushes both ways, D pulls the rest up.
    assert_allclose(model.coef_[:, 0], 0.01 * 2 * np.array([1 / 0.9 + 20, 1 - 10, 1 - 10]))


def test_partial_fit_follows_a_stream_across_save_and_load(tmp_path):
    names, model = np.array(["a", "b", "c", "d"]), LDLM(solver="sgd", batch_size=10)
    labels = names[D.argmax(axis=1)]
    for start in [*range(0, 500, 50)] * 4:
        model.partial_fit(X[start : start + 50] * 100, labels[start : start + 50], classes=names)
        save(model, tmp_path / "model.ldl")
        model = load(tmp_path / "model.ldl")
    assert model.n_iter_ == 200
    assert model.score(X * 100, labels) > LDLM().fit(X[:500], labels[:500]).score(X, labels) - 0.04
    with pytest.raises(ValueError, match="'e'"):
        model.partial_fit(X[:1], ["e"])
    assert not hasattr(LDLM(), "partial_fit")


def test_class_labels_are_one_hot_rows():
    top = D.argmax(axis=1)
    from_labels = LDLM(1.0).fit(X, np.array(["a", "b", "c", "d"])[top])
    assert_allclose(from_labels.coef_, LDLM(1.0).fit(X, np.eye(4)[top]).coef_)
    assert set(from_labels.predict(X)) == set("abcd")


def test_tuning_ignores_the_order_of_rows():
    order = np.argsort(D.argmax(axis=1))
    assert LDLM().fit(X[order], D[order]).alpha_ == pytest.approx(LDLM().fit(X, D).alpha_)


def test_shares_keep_the_order_of_the_scores():
    model = LDLM().fit(X, D)
    assert_array_equal(model.predict_proba(X).argsort(), model.decision_function(X).argsort())


def test_shares_stay_near_a_skewed_mean_without_signal():
    random = np.random.default_rng(0)
    noise, shares = random.normal(size=(600, 10)), random.dirichlet([50, 30, 15, 5], 600)
    ours = LDLM().fit(noise[:300], shares[:300]).predict_proba(noise[300:])
    constant = MeanDistribution().fit(noise[:300], shares[:300]).predict(noise[300:])
    assert metrics.kl(shares[300:], ours) < 1.02 * metrics.kl(shares[300:], constant)


def test_certificates_and_support_vectors():
    model = LDLM(1.0).fit(X, D)
    proofs, predicted = model.certify(X, D), model.predict(X)
    right = predicted == D.argmax(axis=1)
    for certified in proofs.theorem_1, proofs.corollary_1:
        assert certified.any()
        assert right[certified].all()
    assert proofs.theorem_2.any()
    assert (right | (predicted == D.argsort(axis=1)[:, -2]))[proofs.theorem_2].all()
    assert np.delete(right, model.support_).all()
    assert 0 < len(model.support_) < len(X) / 2
    weights = np.arange(len(X)) % 2
    assert (LDLM(1.0).fit(X, D, weights).support_ % 2 == 1).all()


def test_bounds():
    model = SVRRho(1.0, standardize=False, fit_intercept=False).fit(X, D)
    bound = model.generalization_bounds(X, D)["svr_rho"]
    capacity = np.linalg.norm(X, axis=1).max() * np.linalg.norm(model.coef_, axis=1).max()
    assert bound.complexity == pytest.approx(8**0.5 * capacity * 4 / (0.5 * 600**0.5))
    assert bound.empirical == pytest.approx((model.objective_ - np.sum(model.coef_**2) / 2) / 600)
    assert bound.confidence == pytest.approx(np.sqrt(np.log(20) / 1200))
    assert "vacuous" in repr(bound)

    sides = np.resize([0, 1], 20_000)
    bounds = LDLM(1.0).fit(sides[:, None], sides).generalization_bounds(sides[:, None], sides)
    assert not any(bound.vacuous for bound in bounds.values())


def test_limits_and_parameters_are_reported():
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        LDLM(1.0, max_iter=3).fit(X, D)
    with pytest.raises(ValueError, match="rho must be a number above 0 and below 1, not 1"):
        LDLM(rho=1).fit(X, D)


def test_beats_the_majority_on_real_data(benchmark_set):
    X, D = benchmark_set("SBU_3DFE")
    ours, majority = (
        m.fit(X[::2], D[::2]).score(X[1::2], D[1::2]) for m in (LDLM(), MajorityLabel())
    )
    assert ours > majority + 0.1
