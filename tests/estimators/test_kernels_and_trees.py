from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale
from test_ldlm import objective

from ldlkit import (
    LDLM,
    LDLSF,
    SVRM,
    DistributionBoosting,
    DistributionForest,
    KernelRidgeLDL,
    KernelSoftmax,
    load,
    metrics,
    save,
)
from ldlkit.datasets import make_distributions
from ldlkit.solvers.kernel_ridge import solve_exact
from ldlkit.solvers.trees import Grower, Trees

X, D = make_distributions(900, 3, 3, curvature=0.9, random_state=0)
NEW, D_NEW, X, D = X[500:], D[500:], X[:500], D[:500]


@pytest.mark.parametrize("units", [np.arange(30), np.arange(30) // 4])
def test_leave_one_out_equals_refitting(units):
    kernel, weights = rbf_kernel(X[:30]), np.linspace(0.5, 2, 30)
    held_out = solve_exact(kernel, D[:30], weights, 0.3, units).held_out
    for unit in set(units):
        seen = units != unit
        # A large constant in the kernel stands for a free intercept.
        refit = KernelRidge(0.3, kernel="precomputed").fit(
            kernel[seen][:, seen] + 1e6, D[:30][seen], weights[seen]
        )
        assert_allclose(held_out[~seen], refit.predict(kernel[~seen][:, seen] + 1e6), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "kernel"),
    [("rbf", lambda rows: rbf_kernel(rows, gamma=0.5)), ("exponential", Matern(2, nu=0.5))],
)
@pytest.mark.parametrize("max_exact", [8000, 10])
def test_kernel_ridge_against_scikit_learn(name, kernel, max_exact):
    model = KernelRidgeLDL(5.0, gamma=0.5, kernel=name, link="identity", max_exact=max_exact).fit(
        X[:80], D[:80]
    )
    gram = kernel(scale(X[:80])) + 1e6
    assert_allclose(
        model.predict(X[:80]),
        KernelRidge(5, kernel="precomputed").fit(gram, D[:80]).predict(gram),
        atol=1e-4,
    )


def kernel_features(rows):
    strengths, axes = np.linalg.eigh(rbf_kernel(scale(rows), gamma=0.5))
    return axes * np.sqrt(np.maximum(strengths, 0))


def test_kernel_ldlm_meets_cvxpy():
    model = LDLM(3.0, kernel="rbf", gamma=0.5).fit(X[:50], D[:50])
    W, b = cp.Variable((50, 3)), cp.Variable((1, 3))
    best = cp.Problem(cp.Minimize(objective(model, kernel_features(X[:50]), D[:50], W, b))).solve(
        cp.CLARABEL
    )
    assert model.objective_ == pytest.approx(best, rel=0.005)


def test_kernel_softmax_is_logistic_regression_on_kernel_features():
    features = kernel_features(X[:50])
    oracle = LogisticRegression(C=2, tol=1e-9).fit(
        features.repeat(3, axis=0), np.tile(range(3), 50), D[:50].ravel()
    )
    model = KernelSoftmax(0.5, gamma=0.5, tol=1e-9).fit(X[:50], D[:50])
    assert_allclose(model.predict(X[:50]), oracle.predict_proba(features), atol=1e-4)


@pytest.mark.parametrize(
    "model",
    [
        KernelRidgeLDL(),
        KernelRidgeLDL(space="learned"),
        KernelRidgeLDL(space="ranks", max_exact=100, n_landmarks=100),
        KernelSoftmax(n_landmarks=100),
        DistributionForest(),
        DistributionBoosting(),
    ],
    ids=range(6),
)
def test_nonlinear_models_find_what_a_linear_one_cannot(model, tmp_path):
    save(model.fit(X, D), tmp_path / "model.ldl")
    ours = metrics.kl(D_NEW, load(tmp_path / "model.ldl").predict(NEW))
    assert ours < 0.4 * metrics.kl(D_NEW, LDLSF().fit(X, D).predict(NEW))


@pytest.mark.parametrize("kind", [LDLM, SVRM])
def test_a_kernel_finds_curved_boundaries(kind, tmp_path):
    save(kind(kernel="rbf", n_landmarks=150).fit(X, D), tmp_path / "model.ldl")
    assert (
        load(tmp_path / "model.ldl").score(NEW, D_NEW) > kind().fit(X, D).score(NEW, D_NEW) + 0.15
    )


@pytest.mark.parametrize("model", [DistributionBoosting(), DistributionForest()])
def test_trees_recover_two_groups(model):
    targets = np.array([[0.2, 0.3, 0.5], [0.7, 0.2, 0.1]])
    model.fit(np.tile([[0], [1]], (50, 1)), np.tile(targets, (50, 1)))
    assert_allclose(model.predict([[0], [1]]), targets, atol=0.01)


def test_flat_trees_reach_the_leaves_that_scikit_learn_does():
    rows = X.astype(np.float32)
    grower = Grower(rows, np.random.RandomState(0), max_depth=5)
    grown = [grower.grow(D, np.ones(500)) for _ in range(3)]
    trees = Trees.join(
        [replace(tree, values=np.arange(len(tree.values))[:, None]) for tree, _ in grown]
    )
    for form in rows, sparse.csr_array(rows):
        assert trees.total(form)[:, 0].tolist() == sum(leaves for _, leaves in grown).tolist()


@pytest.mark.parametrize("part", ["roots", "feature", "left", "right"])
def test_a_tree_that_points_outside_itself_is_refused(part, tmp_path):
    model = DistributionForest(3).fit(X, D)
    getattr(model.trees_, part)[0] = 10**6
    save(model, tmp_path / "model.ldl")
    with pytest.raises(ValueError, match="points outside"):
        load(tmp_path / "model.ldl")
