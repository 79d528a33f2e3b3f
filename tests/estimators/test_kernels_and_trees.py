from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeRegressor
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
from ldlkit.optim.features.neighbours import nearest_rows
from ldlkit.optim.solvers.kernel_ridge import solve_exact
from ldlkit.optim.solvers.tree_growth import Grower
from ldlkit.optim.solvers.trees import Trees
from ldlkit.training.units import Leaving

X, D = make_distributions(900, 3, 3, curvature=0.9, random_state=0)
NEW, D_NEW, X, D = X[500:], D[500:], X[:500], D[:500]


@pytest.mark.parametrize("units", [np.arange(30), np.arange(30) // 4])
def test_leave_one_out_equals_refitting(units):
    kernel, weights = rbf_kernel(X[:30]), np.linspace(0.5, 2, 30)
    held_out = solve_exact(kernel, D[:30], weights, 0.3, Leaving(units)).held_out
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


def grown(rows, weights, seed=0, **limits):
    limits = {"max_depth": None, "min_samples_leaf": 1, "max_features": 3} | limits
    grower = Grower(rows, np.random.RandomState(seed), **limits)
    tree, leaves = grower.grow(D[: len(weights)], weights)
    return replace(tree, values=np.arange(len(tree.values))[:, None]), leaves


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([0.03, 0.3, 1]), st.integers(1, 9))
def test_trees_are_the_same_on_dense_and_sparse_rows_and_keep_their_limits(seed, density, least):
    random = np.random.default_rng(seed)
    rows = (X * (random.random(X.shape) < density)).astype(np.float32)
    weights = random.integers(3, size=len(X)).astype(float)
    tree, leaves = grown(rows, weights, seed, min_samples_leaf=least, max_depth=8)
    twin, twin_leaves = grown(
        sparse.csr_array(rows), weights, seed, min_samples_leaf=least, max_depth=8
    )
    assert twin.threshold.tolist() == tree.threshold.tolist()
    assert twin_leaves.tolist() == leaves.tolist()
    assert np.bincount(leaves[weights > 0]).min() >= least
    assert len(tree.values) <= 2**8
    for form in rows, sparse.csr_array(rows):
        assert Trees.join([tree, twin]).total(form)[:, 0].tolist() == (2 * leaves).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_on_yes_no_features_a_tree_splits_as_scikit_learn_does(seed):
    """Every cut of such a feature is the same, so that nothing is left to chance."""
    random = np.random.default_rng(seed)
    rows, weights = (random.normal(size=X.shape[1]) / 2 < X).astype(np.float32), random.random(500)
    _, leaves = grown(rows, weights, max_depth=3, max_features=X.shape[1])
    theirs = DecisionTreeRegressor(max_depth=3).fit(rows, D, weights).apply(rows)
    assert leaves.tolist() == np.unique(theirs, return_inverse=True)[1].tolist()


@pytest.mark.parametrize(("n_rows", "count"), [(30, 30), (333, 1), (499, 7), (499, 128)])
def test_nearest_rows_are_those_of_scikit_learn(n_rows, count):
    search = NearestNeighbors(n_neighbors=count).fit(X[:n_rows])
    assert nearest_rows(X, X[:n_rows], count).tolist() == search.kneighbors(X)[1].tolist()


@pytest.mark.parametrize("part", ["roots", "feature", "left", "right"])
def test_a_tree_that_points_outside_itself_is_refused(part, tmp_path):
    model = DistributionForest(3).fit(X, D)
    getattr(model.trees_, part)[0] = 10**6
    save(model, tmp_path / "model.ldl")
    with pytest.raises(ValueError, match="points outside"):
        load(tmp_path / "model.ldl")


def test_a_tree_with_fractional_links_is_refused(tmp_path):
    model = DistributionForest(3).fit(X, D)
    object.__setattr__(model.trees_, "right", model.trees_.right + 0.5)
    save(model, tmp_path / "model.ldl")
    with pytest.raises(ValueError, match="points outside"):
        load(tmp_path / "model.ldl")


@pytest.mark.parametrize("scale", [2.0**-300, 2.0**300])
def test_the_scale_of_the_weights_does_not_change_a_tree(scale):
    rows = X.astype(np.float32)
    assert grown(rows, np.full(500, scale))[1].tolist() == grown(rows, np.ones(500))[1].tolist()
