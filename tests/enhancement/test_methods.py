"""Label enhancement against dense formulas and cvxpy, and what every method must do."""

import tracemalloc

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse, special
from scipy.sparse.csgraph import laplacian
from scipy.spatial.distance import cdist, pdist
from sklearn.base import clone

from ldlkit import metrics
from ldlkit.datasets import make_distributions
from ldlkit.enhancement import ENHANCERS, GLLE, KM, LP, ML, Soften, binarize, evaluate_recovery
from ldlkit.enhancement.logical import best_sharpness
from ldlkit.optim.features.fuzzy import fuzzy_memberships
from ldlkit.optim.features.graphs import heat_graph, nearest_others, rebuilding_graph
from ldlkit.optim.solvers.graph_scores import smooth_scores

N, M = 50, 4
X, D = make_distributions(N, 6, M, random_state=0)
L = binarize(D)
NEAR = cdist(X, X).argsort(axis=1)[:, 1:5]
EXACT = {"n_neighbors": 4, "standardize": False, "tol": 1e-9}


@pytest.fixture(params=ENHANCERS)
def method(request):
    return ENHANCERS[request.param]()


def scores_of(method, features=X, labels=L):
    method.fit_transform(features, labels)
    return method.scores_


def dense_heat():
    squares = np.take_along_axis(cdist(X, X, "sqeuclidean"), NEAR, axis=1)
    links = np.zeros((N, N))
    np.put_along_axis(links, NEAR, np.exp(-squares / (2 * squares.mean())), axis=1)
    return np.maximum(links, links.T)


def least(objective, *constraints):
    cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)
    return objective.variables()[0].value


@pytest.mark.parametrize(
    ("row", "threshold", "expected"),
    [
        ([0.5, 0.3, 0.2], 0.5, [1, 1, 0]),
        ([1, 2, 4, 3], 0.7, [0, 1, 1, 1]),
        ([1, 1, 1], 0.5, [1, 1, 0]),
        ([0.2, 0.8, 0], 0, [0, 1, 0]),
        ([0.2, 0.8, 0], 1 - 1e-12, [1, 1, 0]),
    ],
)
def test_binarize(row, threshold, expected):
    assert binarize([row], threshold).tolist() == [expected]


def test_no_row_is_its_own_neighbour():
    assert_array_equal(nearest_others(X, 4), NEAR)
    assert (nearest_others(np.ones((9, 2)), 3) != np.arange(9)[:, None]).all()


def test_lp_meets_cvxpy():
    F, smoothness = cp.Variable((N, M)), cp.psd_wrap(laplacian(dense_heat(), normed=True))
    roughness = sum(cp.quad_form(F[:, label], smoothness) for label in range(M))
    expected = least(0.7 * roughness + 0.3 * cp.sum_squares(F - L))
    assert_allclose(scores_of(LP(0.7, **EXACT)), expected, atol=1e-5)


def test_glle_without_its_local_term_meets_cvxpy():
    F, smoothness = cp.Variable((N, M)), cp.psd_wrap(laplacian(dense_heat()))
    roughness = sum(cp.quad_form(F[:, label], smoothness) for label in range(M))
    expected = least(cp.sum_squares(F - L) + 0.4 * roughness)
    assert_allclose(scores_of(GLLE(0.4, alpha_local=0, **EXACT)), expected, atol=1e-5)


def test_the_local_term_of_glle_nears_the_best_for_its_scores():
    clusters, roughness = np.arange(N) % 2, laplacian(dense_heat())
    F = smooth_scores(heat_graph(X, NEAR), L.astype(float), clusters, 0.4, 0.3, 1e-12)
    best = np.sum((F - L) ** 2) + 0.4 * np.vdot(F, roughness @ F)
    for cluster in range(2):
        C, part = cp.Variable((M, M), PSD=True), F[clusters == cluster]
        local = cp.Problem(cp.Minimize(cp.trace(part.T @ part @ C)), [cp.diag(C) == 1])
        best += 0.3 * local.solve(cp.CLARABEL)
    assert_allclose(np.vdot(L, L - F), best, rtol=1e-3)  # the value of a solved quadratic


def test_ml_meets_cvxpy():
    B = rebuilding_graph(X, NEAR).toarray()
    links, offsets = cp.Variable(4), X[NEAR[0]] - X[0]
    error = cp.sum_squares(links @ offsets) + 1e-3 * (offsets**2).sum() * cp.sum_squares(links)
    assert_allclose(B[0, NEAR[0]], least(error, cp.sum(links) == 1), atol=1e-5)
    F = cp.Variable((N, M))
    objective = cp.sum_squares(F - B @ F) + 0.05 * cp.sum_squares(F)
    expected = least(objective, cp.multiply(2 * L - 1, F) >= 1)
    assert_allclose(scores_of(ML(0.05, **EXACT)), expected, atol=1e-3)


@pytest.mark.parametrize("n_rows", [N, 700])
def test_km_follows_its_formula(n_rows):
    rows = np.resize(np.arange(N), n_rows)  # 700 rows take several blocks
    features, labels = X[rows], L[rows]
    K = np.exp(-cdist(features, features, "sqeuclidean") / (2 * pdist(X).mean() ** 2))
    found = scores_of(KM(standardize=False), features, labels)
    for yes, scores in zip(labels.T == 1, found.T, strict=True):
        squares = 1 - 2 * K[:, yes].mean(axis=1) + K[yes][:, yes].mean()
        assert_allclose(scores[yes], 1 - np.sqrt(squares[yes] / squares.max()), atol=1e-4)
        assert not scores[~yes].any()


def test_fuzzy_clusters_are_a_fixed_point():
    U = fuzzy_memberships(X, 3, 1.3, tol=1e-14, max_iter=2000)
    centres = (U**1.3).T @ X / (U**1.3).sum(axis=0)[:, None]
    expected = cdist(X, centres) ** (-2 / 0.3)
    assert_allclose(U, expected / expected.sum(axis=1, keepdims=True), atol=1e-5)
    assert U.max() > 0.9


@pytest.mark.parametrize("method", [LP(0), GLLE(0, alpha_local=0)])
def test_without_the_graph_it_is_soften(method):
    assert_allclose(method.fit_transform(X, L), Soften().fit_transform(X, L))


def test_temperatures():
    assert_allclose(Soften(temperature=2).fit_transform(X, L), special.softmax(L / 2, axis=1))
    assert_allclose(Soften().fit_transform([[0]], [[0, 1, 0]]), [[0.125, 0.75, 0.125]], atol=1e-4)
    scores = 40 * np.log(D) + X[:, :M] * 30
    best = optimize.minimize_scalar(
        lambda s: metrics.kl(D, special.softmax(s * scores, axis=1)), bounds=(0, 0.1)
    )
    assert_allclose(best_sharpness(scores, D), best.x, rtol=2e-3)
    assert best_sharpness(-scores, D) == 0


def test_it_gives_distributions_and_leaves_its_input_alone(method):
    features, labels = X.copy(), L.astype(float)
    shares = method.fit_transform(features, labels)
    assert shares.min() >= 0
    assert_allclose(shares.sum(axis=1), 1)
    assert_array_equal(features, X)
    assert_array_equal(labels, L)
    assert_array_equal(clone(method).fit_transform(X, L == 1), shares)


def test_order_units_and_storage_do_not_matter(method):
    shares, rows, labels = method.fit_transform(X, L), np.arange(N)[::-1], [2, 0, 3, 1]
    changed = sparse.csr_array(X[rows] * [1e6, 1, 1, 1, 1, 1] + 2000)
    found = method.fit_transform(changed, L[rows][:, labels])
    assert_allclose(found, shares[rows][:, labels], atol=2e-3)


def test_wide_sparse_features_stay_sparse_and_agree(method, monkeypatch):
    features, _ = make_distributions(N, 500, M, density=0.07, random_state=0)
    shares = method.fit_transform(features, L)
    monkeypatch.setattr("ldlkit.enhancement.base.best_storage", lambda rows: rows.toarray())
    assert_allclose(method.fit_transform(features, L), shares, atol=2e-3)


@pytest.mark.parametrize(
    ("features", "labels"),
    [
        (X[:1], L[:1]),
        (X[:2], L[:2]),
        (np.ones((N, 2)), L),
        (X, np.column_stack([L, np.ones(N), np.zeros(N)])),
        (X, np.ones((N, 3))),
        (np.vstack([X[1:], 1e4 * X[:1]]), L),
    ],
)
def test_degenerate_input(method, features, labels):
    shares = method.fit_transform(features, labels)
    assert_allclose(shares.sum(axis=1), 1)
    assert (shares * labels).sum() >= labels.mean() * len(labels) - 1e-9


def test_names_survive(method):
    labels = pd.DataFrame(L, index=range(3, N + 3), columns=list("abcd"))
    expected = pd.DataFrame(method.fit_transform(X, L), labels.index, labels.columns)
    pd.testing.assert_frame_equal(method.fit_transform(X, labels), expected)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (D, "in row 0, column 0, but a label must be yes or no"),
        (2 * L - 1, "has -1 in row 0"),
        (L * (np.arange(N) != 7)[:, None], "no yes in row 7"),
        (L[1:], "50 rows but L has 49"),
        (L[:, 0], "one column per label"),
    ],
)
def test_bad_labels_name_the_place(labels, message):
    with pytest.raises(ValueError, match=message):
        LP().fit_transform(X, labels)


def test_search_space_holds_valid_values(method):
    for name, values in method.search_space.items():
        default = method.fit_transform(X, L)
        results = [clone(method).set_params(**{name: v}).fit_transform(X, L) for v in values]
        assert any(not np.allclose(result, default) for result in results)


@pytest.mark.parametrize("method", [LP(), GLLE(), ML(), KM()])
def test_memory_is_far_below_a_dense_graph(method):
    features, shares = make_distributions(5000, 3, 3, random_state=0)
    labels = binarize(shares)
    tracemalloc.start()
    method.fit_transform(features, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000**2 * 8 / 5


def test_recovery_beats_the_rows_themselves_where_features_help():
    scores = evaluate_recovery(*make_distributions(600, 4, 6, random_state=0))
    assert list(scores.index) == ["fcm", "km", "lp", "ml", "glle", "rescale", "soften", "uniform"]
    for measure in "kl", "chebyshev":
        assert scores[measure][:5].max() < scores[measure][["rescale", "uniform"]].min()
    assert scores["kl"][["lp", "glle"]].max() < 0.95 * scores["kl"]["soften"]


def test_recovery_tells_variants_apart_and_passes_the_threshold_on():
    scores = evaluate_recovery(X, D, ["lp", LP(0.9)], threshold=0.8, measures=["kl"])["kl"]
    assert list(scores.index[:2]) == ["lp", "LP(alpha=0.9)"]
    assert scores["lp"] == metrics.kl(D, LP(threshold=0.8).fit_transform(X, binarize(D, 0.8)))
