"""The baselines against independent implementations, and against each other."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, sparse, special, stats
from scipy.spatial.distance import pdist
from sklearn.base import is_classifier
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVC

from ldlkit import (
    AABP,
    AAKNN,
    CPNN,
    EDLLRL,
    LDL4C,
    LDLF,
    LDLSCL,
    LDLSVR,
    LLSFLDL,
    PTSVM,
    SABFGS,
    SAIIS,
    SVM,
    SVR,
    MeanDistribution,
    PTBayes,
    load,
    metrics,
    predict_distribution,
    save,
)
from ldlkit.datasets import make_distributions
from ldlkit.estimators.base import Learner
from ldlkit.estimators.margin.pairwise import PlattSigmoids, couple
from ldlkit.estimators.registry import registered
from ldlkit.optim.features.clusters import k_means

N, M = 80, 4
X, D = make_distributions(N + 40, 5, M, random_state=3)
X, D, X_NEW = X[:N], D[:N], X[N:]
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, N)
PAIRS = X.repeat(M, axis=0), np.tile(np.arange(M), N)
"""Each row once for each label, to be weighted by its share."""
EXACT = {"standardize": False, "tol": 1e-12, "max_iter": 20_000}

every_baseline = pytest.mark.parametrize(
    "kind",
    [kind for kind in registered(Learner).values() if hasattr(kind, "paper_settings")],
    ids=lambda kind: kind.__name__,
)
stops_early = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("kind", [SABFGS, SAIIS])
@pytest.mark.parametrize("precondition", [True, False])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_maximum_entropy_is_logistic_regression_on_pairs(kind, precondition, fit_intercept):
    model = kind(2.0, precondition=precondition, fit_intercept=fit_intercept, **EXACT)
    oracle = LogisticRegression(C=1 / 2, fit_intercept=fit_intercept, tol=1e-10, max_iter=1000)
    oracle.fit(*PAIRS, sample_weight=(D * WEIGHTS[:, None]).ravel())
    assert_allclose(model.fit(X, D, WEIGHTS).predict(X_NEW), oracle.predict_proba(X_NEW), atol=1e-5)


@pytest.mark.parametrize("precondition", [True, False])
@pytest.mark.parametrize("shape", [(80, 5, 1), (60, 450, 0.02)], ids=["dense", "sparse"])
def test_iterative_scaling_descends_to_the_optimum_of_bfgs(precondition, shape):
    features, labels = make_distributions(*shape[:2], M, density=shape[2], random_state=0)
    model = SAIIS(1.0, precondition=precondition, **EXACT).fit(features, labels)
    assert (np.diff(model.objective_history_) <= 0).all()
    assert_allclose(model.objective_, SABFGS(1.0, **EXACT).fit(features, labels).objective_, 1e-7)


@stops_early
def test_a_step_of_iterative_scaling_solves_the_papers_equation():
    rows = X / np.abs(X).sum(axis=1, keepdims=True) * np.resize([1, 3], (N, 1))
    sizes = np.abs(rows).sum(axis=1)
    model = SAIIS(**SAIIS.paper_settings | {"max_iter": 1}).fit(rows, D)

    def imbalance(step, x, d):
        return x @ (np.exp(step * np.sign(x) * sizes) / M - d)

    expected = [[optimize.brentq(imbalance, -5, 5, (x, d)) for x in rows.T] for d in D.T]
    assert_allclose(model.coef_, expected, atol=1e-5)


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_pt_bayes_is_bayes_rule_on_weighted_gaussians(covariance):
    joint = []
    for mass in D.T * WEIGHTS:
        spread = np.cov(X.T, aweights=mass, bias=True) + 0.3 * np.eye(5)
        spread = spread if covariance == "full" else np.diag(spread)
        joint.append(
            mass.sum() * stats.multivariate_normal.pdf(X_NEW, mass @ X / mass.sum(), spread)
        )
    model = PTBayes(0.3, covariance=covariance, standardize=False).fit(X, D, WEIGHTS)
    assert_allclose(model.predict(X_NEW), (joint / np.sum(joint, axis=0)).T, atol=1e-8)


@pytest.mark.parametrize("k", [1, 4, N])
def test_aa_knn_is_nearest_neighbour_regression(k):
    model = AAKNN(k, floor=0, standardize=False).fit(X, D)
    assert_allclose(model.predict(X_NEW), KNeighborsRegressor(k).fit(X, D).predict(X_NEW))


def test_svm_is_libsvms():
    model = SVM(0.5, standardize=False, tol=1e-7, max_iter=50_000).fit(X, D, WEIGHTS)
    oracle = SVC(C=0.5, kernel="linear", tol=1e-8, break_ties=True)
    oracle.fit(X, D.argmax(axis=1), WEIGHTS)
    assert_allclose(model.coef_, oracle.coef_, atol=2e-3)
    assert_array_equal(model.predict(X_NEW), oracle.predict(X_NEW))


@pytest.mark.parametrize("columns", [[3, 29], [0, 7, 8, 21]])
def test_svm_is_unmoved_by_many_labels_that_are_never_on_top(columns):
    few, many = D[:, : len(columns)], np.zeros((N, 30))
    many[:, columns] = few
    model = SVM(0.5, tol=1e-6)
    expected = np.take(columns, model.fit(X, few).predict(X_NEW))
    assert_array_equal(model.fit(X, many).predict(X_NEW), expected)


def test_pt_svm_is_libsvm_on_weighted_pairs():
    model = PTSVM(**PTSVM.paper_settings, tol=1e-7, max_iter=50_000).fit(X, D)
    oracle = SVC(gamma="auto", tol=1e-8, decision_function_shape="ovo")
    oracle.fit(*PAIRS, sample_weight=M * D.ravel())
    assert_allclose(
        model.predictor_.linear_scores(X_NEW), oracle.decision_function(X_NEW), atol=5e-3
    )


def test_sigmoids_and_coupling_recover_a_distribution_from_its_log_odds():
    first, second = (D[:, side] for side in np.triu_indices(M, 1))
    assert_allclose(couple(first / (first + second)), D)
    scores = 2 * np.log(first / second) + 5
    assert_allclose(PlattSigmoids.fit(scores, D).apply(scores), D, atol=2e-3)


def tube_regression(features, targets, C, scale, epsilon):
    W, b = cp.Variable((features.shape[1], M)), cp.Variable((1, M))
    outputs = features @ W + np.ones((N, 1)) @ b
    excess = cp.pos(scale * cp.norm(outputs - targets, axis=1) - epsilon)
    cp.Problem(cp.Minimize(cp.sum_squares(W) / 2 + C * WEIGHTS @ cp.square(excess))).solve(
        "CLARABEL"
    )
    return outputs.value


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
def test_svr_meets_cvxpy():
    model = SVR(0.7, epsilon=0.4, **EXACT).fit(X, D, WEIGHTS)
    expected = tube_regression(X, np.eye(M)[D.argmax(axis=1)], 0.7, 1, 0.4)
    assert_allclose(model.decision_function(X), expected, atol=1e-4)


def test_ldl_svr_meets_cvxpy_with_the_papers_kernel_and_zeros():
    labels = np.where(D < 0.05, 0, D)
    labels /= labels.sum(axis=1, keepdims=True)
    filled = np.where(labels == 0, 1 / (10 * M), labels)
    logits = special.logit(filled / filled.sum(axis=1, keepdims=True))
    root = np.linalg.cholesky(rbf_kernel(X, gamma=0.5 / pdist(X).mean() ** 2))
    expected = special.expit(tube_regression(root, logits, 3, 1 / 4, 0.1))
    model = LDLSVR(3.0, epsilon=0.1, negligible=0, **EXACT).fit(X, labels, WEIGHTS)
    assert_allclose(model.predict(X), expected / expected.sum(axis=1, keepdims=True), atol=1e-4)


@pytest.mark.parametrize("correlation", [0, 40])
def test_llsf_meets_cvxpy(correlation):
    centring = np.eye(M) - 1 / M
    spectrum, axes = np.linalg.eigh(centring @ (1 - cosine_similarity(D.T)) @ centring)
    root = axes * np.sqrt(spectrum - spectrum.min())
    W, b = cp.Variable((5, M)), cp.Variable((1, M))
    outputs = X @ W + np.ones((N, 1)) @ b
    smooth = cp.sum_squares(outputs - D) + correlation * cp.sum_squares(W @ root)
    objective = cp.Minimize(smooth / 2 + 2 * cp.sum(cp.abs(W)))
    cp.Problem(objective, [cp.sum(W, axis=1) == 0, cp.sum(b) == 1]).solve("CLARABEL")
    model = LLSFLDL(2.0, alpha_correlation=correlation, **EXACT).fit(X, D)
    assert_allclose(model.coef_, W.value.T, atol=1e-5)
    assert 0 < np.count_nonzero(model.coef_) < model.coef_.size


def test_ldl_scl_is_sa_bfgs_when_codes_can_have_no_effect():
    expected = SABFGS(1.0, **EXACT).fit(X, D).predict(X_NEW)
    tied, free = (
        LDLSCL(1.0, alpha_effects=penalty, locality=0.1, standardize=False).fit(X, D).predict(X_NEW)
        for penalty in (1e9, 1e-2)
    )
    assert np.abs(tied - expected).max() < 1e-3 < np.abs(free - expected).max()


def softmax_regression(row_losses, method):
    """The least of a loss of softmax(XW + b), plus ||W||^2 / 2, by SciPy with no gradient."""

    def objective(flat):
        layer = flat.reshape(-1, M)
        shares = special.softmax(X @ layer[:-1] + layer[-1], axis=1)
        return row_losses(shares).sum() + (layer[:-1] ** 2).sum() / 2

    return optimize.minimize(objective, np.zeros(6 * M), method=method).fun


def test_edl_lrl_without_its_rank_term_is_least_squares():
    model = EDLLRL(1.0, alpha_rank=0, **EXACT).fit(X, D)
    assert_allclose(model.objective_, softmax_regression(lambda P: (P - D) ** 2 / 2, "BFGS"))


def test_edl_lrls_rank_term_lowers_the_rank():
    def least_singular_value(strength):
        model = EDLLRL(0.1, alpha_rank=strength, n_clusters=1).fit(X, D)
        return np.linalg.svd(model.predict(X), compute_uv=False)[-1]

    assert least_singular_value(1.5) < least_singular_value(0) / 10


def test_ldl4c_without_its_margin_is_weighted_absolute_error():
    model = LDL4C(1.0, margin_weight=0, standardize=False, tol=1e-5).fit(X, D)
    entropies = stats.entropy(D, axis=1)[:, None]
    expected = softmax_regression(lambda P: entropies * np.abs(P - D), "BFGS")
    assert_allclose(model.objective_, expected, rtol=1e-3)


def test_ldl_svr_falls_back_where_logits_mislead():
    features, labels = make_distributions(300, 3, M, signal=1.5, noise=4, random_state=0)
    model = LDLSVR(negligible=0).fit(features, labels)
    assert_allclose(model.predict(features[:1])[0], labels.mean(axis=0))


def test_k_means_ends_where_scikit_learn_stays():
    centres = k_means(D, WEIGHTS, 4)
    oracle = KMeans(4, init=centres, n_init=1).fit(D, sample_weight=WEIGHTS)
    assert_allclose(centres, oracle.cluster_centers_)
    assert len(k_means(D[[0, 1, 0, 1]], np.ones(4), 3)) == 2


@pytest.mark.parametrize(
    "model",
    [AABP(), CPNN(), LDLF(), AAKNN(), LDLSVR(n_landmarks=100), PTSVM(kernel="rbf")],
    ids=repr,
)
def test_nonlinear_models_find_what_a_linear_one_cannot(model):
    features, labels = make_distributions(1200, 2, 3, noise=0.1, curvature=0.8, random_state=0)
    ours, linear = (
        -each.fit(features[:900], labels[:900]).score(features[900:], labels[900:])
        for each in (model, SABFGS())
    )
    assert ours < 0.6 * linear


@pytest.mark.parametrize("kind", [AABP, CPNN, LDLF])
def test_a_network_on_raw_features_does_not_mind_their_common_scale(kind):
    model = kind(**kind.paper_settings | {"max_iter": 15})
    expected = model.fit(X, D).predict(X_NEW)
    assert_allclose(model.fit(X / 2000, D).predict(X_NEW / 2000), expected, atol=1e-5)


@stops_early
@every_baseline
def test_paper_settings_depart_from_the_defaults_and_survive_a_file(kind, tmp_path):
    defaults = kind().get_params()
    assert all(defaults[name] != value for name, value in kind.paper_settings.items())
    model = kind(**kind.paper_settings).fit(X, D)
    save(model, tmp_path / "model.ldl")
    shares = predict_distribution(load(tmp_path / "model.ldl"), X)
    assert_array_equal(shares, predict_distribution(model, X))
    measure = metrics.zero_one_loss if is_classifier(model) else metrics.kl
    assert measure(D, shares) < 0.7 * measure(D, MeanDistribution().fit(X, D).predict(X))


@stops_early
@every_baseline
def test_wide_sparse_rows_and_a_label_that_never_occurs(kind, tmp_path):
    features, labels = make_distributions(60, 450, M, density=0.02, random_state=0)
    labels[:, 1] = 0
    save(kind().fit(features, labels), tmp_path / "model.ldl")
    model = load(tmp_path / "model.ldl")
    shares = predict_distribution(model, features)
    assert_allclose(shares, predict_distribution(model, features.toarray()), atol=1e-7)
    assert shares[:, 1].mean() < 0.05


@pytest.mark.parametrize(
    ("model", "n_features", "n_labels", "message"),
    [
        (SVM(), 5, 1500, "pairs are too many.*ldlm"),
        (PTSVM(), 5, 1500, "pairs are too many.*sa-bfgs"),
        (PTBayes(covariance="full"), 6000, 3, "covariance='diagonal'"),
        (LDLF(depth=7), 5, 3, "63 splits, so n_hidden must be at least 63"),
    ],
)
def test_what_cannot_be_fitted_is_refused_with_a_way_out(model, n_features, n_labels, message):
    with pytest.raises(ValueError, match=message):
        model.fit(sparse.eye_array(10, n_features), np.ones((10, n_labels)))
