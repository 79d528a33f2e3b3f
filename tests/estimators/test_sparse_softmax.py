import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax, xlogy

from ldlkit import LDLSF
from ldlkit.datasets import make_distributions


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
