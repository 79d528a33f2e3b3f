"""The later methods against the simpler ones that they extend, and against other solvers."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special
from scipy.spatial.distance import pdist

from ldlkit import (
    AAKNN,
    BCPNN,
    CPNN,
    LDLDPA,
    LDLHR,
    LDLLC,
    LDLLCLR,
    LDLLDM,
    LDLLRR,
    RKNNLDL,
    SABFGS,
    DeltaLDL,
    DuoLDL,
    MeanDistribution,
    metrics,
)
from ldlkit.datasets import make_distributions
from ldlkit.estimators.networks.conditional import with_sharpened_copies
from ldlkit.optim.features.clusters import k_means, nearest
from ldlkit.optim.losses.correlations import label_manifold
from ldlkit.optim.losses.distribution import kl_of_scores
from ldlkit.optim.losses.ranking import (
    highest_and_rest,
    pairwise_ranking,
    rank_reward,
    variance_gap,
)
from ldlkit.optim.losses.tolerant import tolerant_kl
from ldlkit.optim.solvers.low_rank_mixing import low_rank_mixing

N, M = 60, 4
X, D = make_distributions(N + 40, 5, M, random_state=3)
X, D, X_NEW = X[:N], D[:N], X[N:]
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, N)
EXACT = {"alpha": 2.0, "standardize": False, "tol": 1e-10, "max_iter": 5000}
PLAIN = SABFGS(**EXACT).fit(X, D, WEIGHTS)
EXTRA_TERMS = {
    LDLLC: {"alpha_correlation": 0.5},
    LDLLCLR: {"alpha_residual": 3.0, "alpha_rank": 1.0},
    LDLLDM: {"alpha_global": 0.5, "alpha_local": 0.3},
    LDLLRR: {"ranking_weight": 3.0},
    LDLDPA: {"ranking_weight": 0.5, "variance_weight": 20.0},
}


def label_distances():
    squares = (WEIGHTS[:, None, None] * (D[:, :, None] - D[:, None]) ** 2).sum(axis=0)
    return squares / np.linalg.norm(squares, 2)


def extra_terms(model, W, P):
    """What each docstring adds to the objective of SA-BFGS, at the settings above."""
    match model:
        case LDLLC():
            return 0.5 * np.sign(1 - pdist(model.coef_, "correlation")) @ pdist(W.T)
        case LDLLCLR(correlations_=S):
            residuals = np.sqrt(WEIGHTS @ (D - P @ S) ** 2).sum()
            return 3 * residuals + np.linalg.norm(S, "nuc") - 0.5 * np.vdot(label_distances(), S)
        case LDLLDM():
            clusters = nearest(D, k_means(D, WEIGHTS, model.n_clusters))
            parts = [(0.5, clusters >= 0), *((0.3, clusters == h) for h in np.unique(clusters))]
            return sum(
                weight * (WEIGHTS[rows] @ (P[rows] @ label_manifold(D[rows], WEIGHTS[rows])) ** 2)
                for weight, rows in parts
            ).sum()
        case LDLLRR():
            return 3 / M**2 * pairwise_ranking(D, WEIGHTS, 100)(P)[0]
    return 0.5 * rank_reward(D, WEIGHTS)(P)[0] + 20 * variance_gap(D, WEIGHTS)(P)[0]


@pytest.mark.parametrize("kind", EXTRA_TERMS)
def test_without_extra_terms_it_is_sa_bfgs(kind):
    model = kind(**EXACT, **dict.fromkeys(EXTRA_TERMS[kind], 0)).fit(X, D, WEIGHTS)
    assert_allclose(model.predict(X_NEW), PLAIN.predict(X_NEW), atol=1e-5)
    assert_allclose(model.objective_, PLAIN.objective_)


@pytest.mark.parametrize("kind", EXTRA_TERMS)
def test_it_minimises_the_documented_objective(kind):
    model = kind(**EXACT, **EXTRA_TERMS[kind]).fit(X, D, WEIGHTS)

    def objective(flat):
        W, bias = flat[M:].reshape(-1, M), flat[:M]
        P = special.softmax(X @ W + bias, axis=1)
        kl = WEIGHTS @ special.rel_entr(D, P).sum(axis=1)
        return kl + np.vdot(W, W) + extra_terms(model, W, P)

    ours, plain = (np.append(fit.intercept_, fit.coef_.T) for fit in (model, PLAIN))
    assert_allclose(model.objective_, objective(ours), rtol=3e-4)
    assert objective(ours) < objective(plain) - 0.005
    assert objective(ours) < optimize.minimize(objective, ours, options={"maxiter": 10}).fun + 1e-4


@pytest.mark.parametrize(("on_residuals", "on_rank"), [(1.0, 0.1), (1.0, 2.5)])
def test_the_correlations_of_ldl_lclr_meet_cvxpy(on_residuals, on_rank):
    P, reward, S = PLAIN.predict(X), 0.5 * on_rank * label_distances(), cp.Variable((M, M))
    errors = cp.multiply(np.sqrt(WEIGHTS)[:, None], D - P @ S)
    objective = on_residuals * cp.sum(cp.norm(errors, axis=0)) + on_rank * cp.normNuc(S)
    objective -= cp.sum(cp.multiply(reward, S))
    least = cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)
    S.value, _ = low_rank_mixing(
        D, P, WEIGHTS, on_residuals, on_rank, reward, np.eye(M), tol=1e-10, max_iter=2000
    )
    assert_allclose(objective.value, least, rtol=2e-4)


def test_ldl_hr_reaches_a_minimum_of_its_objective():
    model = LDLHR(**EXACT | {"tol": 1e-6}, margin_weight=0.3, rest_weight=0.2).fit(X, D, WEIGHTS)
    loss = highest_and_rest(D, WEIGHTS, 0.3, 0.2, 0.1)(0)

    def objective(point):
        return loss(special.softmax(X @ point[1:] + point[0], axis=1))[0] + (point[1:] ** 2).sum()

    ours = np.vstack([model.intercept_, model.coef_.T])
    nudges = np.random.default_rng(0).normal(scale=0.003, size=(200, *ours.shape))
    assert_allclose(model.objective_, objective(ours))
    assert objective(ours) < min(objective(ours + nudge) for nudge in nudges)


def test_ldl_hr_without_extra_terms_sees_only_the_top_labels():
    model = LDLHR(**EXACT | {"tol": 1e-6}, margin_weight=0, rest_weight=0)
    from_shares = model.fit(X, D).coef_
    assert_allclose(model.fit(X, D.argmax(axis=1)).coef_, from_shares)
    assert np.abs(model.set_params(rest_weight=1).fit(X, D).coef_ - from_shares).max() > 0.1


def test_the_loss_of_delta_ldl_is_kl_for_rows_that_are_nearly_right():
    scores = np.log(D) + np.random.default_rng(0).normal(scale=0.01, size=D.shape)
    value, slopes = kl_of_scores(D, WEIGHTS)(scores)
    for tolerance in 1e-6, 1.0:
        ours = tolerant_kl(D, WEIGHTS, tolerance)(scores)
        assert_allclose(ours[0], value, rtol=1e-3)
        assert_allclose(ours[1], slopes, rtol=1e-3)


def test_the_tolerance_of_delta_ldl_is_the_kl_of_the_uniform_row():
    expected = metrics.kl(D, np.full_like(D, 1 / M), sample_weight=WEIGHTS)
    assert_allclose(DeltaLDL().fit(X, D, WEIGHTS).tolerance_, expected)


def test_delta_ldl_learns_from_one_hot_rows():
    features, shares = make_distributions(700, 4, M, random_state=0)
    labels = np.eye(M)[shares.argmax(axis=1)]
    model = DeltaLDL().fit(features[:400], labels[:400])
    assert -model.score(features[400:], labels[400:]) < 0.7 * np.log(M)


def test_bcpnn_can_express_cpnn():
    ordered, free = CPNN(8).fit(X, D), BCPNN(8).fit(X, D)
    head = ordered.head_
    free.coef_[...], free.intercept_[...] = ordered.coef_, ordered.intercept_
    free.head_.parameters[...] = np.vstack([head.codes @ head.parameters[:-1], head.parameters[-1]])
    assert_allclose(free.predict(X_NEW), ordered.predict(X_NEW))


def test_acpnn_trains_on_sharpened_copies():
    copies = [D[0]]
    for label in np.flatnonzero(D[0] >= D[0].mean()):
        for t in range(1, 6):
            copy = D[0].copy()
            copy[label] *= 1 + copy[label] / t
            copies.append(copy / copy.sum())
    assert_allclose(with_sharpened_copies(D)[0], np.mean(copies, axis=0))
    plain, sharp = (BCPNN(8, augment=flag).fit(X, D).predict(X_NEW) for flag in (False, True))
    assert sharp.max(axis=1).mean() > plain.max(axis=1).mean() + 0.01


def test_rknn_without_its_kernel_model_is_aa_knn():
    model = RKNNLDL(5, alpha=1.0, mixing=1 - 1e-7, alpha_mixing=1e9).fit(X, D)
    assert_allclose(model.predict(X_NEW), AAKNN(5).fit(X, D).predict(X_NEW), atol=1e-5)


def test_rknn_improves_on_its_neighbours():
    features, labels = make_distributions(700, 8, M, random_state=0)
    ours, plain = (
        model.fit(features[:400], labels[:400]).score(features[400:], labels[400:])
        for model in (RKNNLDL(20), AAKNN(20))
    )
    assert -ours < -0.7 * plain


@pytest.mark.parametrize("kind", [BCPNN, DeltaLDL, DuoLDL, RKNNLDL])
def test_curved_effects_are_learned(kind):
    features, labels = make_distributions(900, 3, 3, curvature=1, noise=0.1, random_state=0)
    ours, constant = (
        model.fit(features[:600], labels[:600]).score(features[600:], labels[600:])
        for model in (kind(), MeanDistribution())
    )
    assert -ours < -0.3 * constant


def test_duo_ldl_refuses_too_many_pairs():
    with pytest.raises(ValueError, match="124,750 pairs on 60 rows"):
        DuoLDL().fit(X, np.ones((N, 500)))


def test_rknn_learns_from_a_few_categories():
    kinds = np.arange(120) % 6
    labels = D[kinds] + np.random.default_rng(0).uniform(0, 0.1, (120, M))
    ours, constant = (
        model.fit(np.eye(6)[kinds], labels).score(np.eye(6)[kinds], labels)
        for model in (RKNNLDL(), MeanDistribution())
    )
    assert -ours < -0.3 * constant
