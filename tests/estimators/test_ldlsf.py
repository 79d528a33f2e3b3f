import re

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import MultiTaskLasso

from ldlkit import LDLSF, MeanDistribution, fit_dataset
from ldlkit.datasets import make_distributions, make_votes
from ldlkit.optim.losses.sparsity import SplitPenalty

X, D = make_distributions(150, 10, 5, signal=2, random_state=0)


def objective(model, D, W, M, F, weights):
    """The paper's objective as a cvxpy expression, for the outputs F."""
    covariance = np.cov(D.T, aweights=weights)
    correlation = covariance / np.sqrt(np.outer(*[np.diag(covariance)] * 2))
    laplacian = np.diag(correlation.sum(axis=1)) - correlation
    # The Laplacian is indefinite, so it is joined with the squared error into one square.
    root = np.linalg.cholesky(np.eye(D.shape[1]) + 2 * model.alpha_correlation * laplacian)
    rows = np.sqrt(weights)[:, None]
    smooth = cp.sum_squares(cp.multiply(rows, F @ root)) / 2 - cp.sum(cp.multiply(rows**2 * D, F))
    penalty = model.alpha_specific * cp.sum(cp.abs(W)) + model.alpha_common * cp.sum(
        cp.norm(M, axis=1)
    )
    return smooth + np.sum((rows * D) ** 2) / 2 + penalty


def excess_over_cvxpy(model, X, D, weights=None):
    weights = np.ones(len(D)) if weights is None else weights
    # With variables for W + M and for F, X enters the problem once, which keeps it sparse.
    total, M = (cp.Variable((X.shape[1], D.shape[1])) for _ in range(2))
    F = cp.Variable(D.shape)
    b = (
        cp.Variable((1, D.shape[1]))
        if model.fit_intercept
        else np.full((1, D.shape[1]), 1 / D.shape[1])
    )
    value = objective(model, D, total - M, M, F, weights)
    # F 1 = 1 for all rows, new ones too.
    constraints = [cp.sum(total, axis=1) == 0, cp.sum(F[0]) == 1][: 1 + model.fit_intercept]
    constraints += [X @ total + np.ones((len(D), 1)) @ b - F == 0]
    constraints += [F >= 0] * (model.nonnegative == "exact")
    best = cp.Problem(cp.Minimize(value), constraints).solve(cp.CLARABEL)

    model.set_params(standardize=False).fit(X, D, weights)
    W, M = model.specific_coef_.T, model.common_coef_.T
    F = X @ (W + M) + model.intercept_
    value = objective(model, D, W, M, F, weights)
    assert_allclose(F.sum(axis=1), 1)
    assert model.objective_ == model.objective_history_[-1] == pytest.approx(value.value)
    return value.value / best - 1


@pytest.mark.parametrize("shape", [(150, 10, 5), (40, 90, 6), (200, 70, 4)])
@pytest.mark.parametrize("nonnegative", ["clip", "exact"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_meets_cvxpy_with_every_term_active(shape, nonnegative, fit_intercept):
    X, D = make_distributions(*shape, signal=2, random_state=1)
    X = X + 0.7 * X[:, :1] + 0.3
    model = LDLSF(
        0.5, 0.8, alpha_correlation=0.05, nonnegative=nonnegative, fit_intercept=fit_intercept
    )
    weights = np.random.default_rng(0).uniform(0.5, 2, len(D))
    assert abs(excess_over_cvxpy(model, X, D, weights)) < 1e-5
    assert model.specific_coef_.any()
    assert model.common_coef_.any()
    least = (X @ model.coef_.T + model.intercept_).min()
    assert (least >= -1e-5) == (nonnegative == "exact")


def test_a_tighter_tol_gets_closer():
    loose, tight = (
        excess_over_cvxpy(LDLSF(0.5, 0.8, tol=tol), X + X[:, :1], D) for tol in (1e-2, 1e-9)
    )
    assert abs(tight) < 1e-7 < loose < 1e-2


@pytest.mark.parametrize(("density", "alpha"), [(0.02, 0.02), (0.02, 0.3), (1, 1.0)])
def test_wide_rows_meet_cvxpy(density, alpha):
    X, D = make_distributions(300 if density < 1 else 25, 700, 3, density=density, random_state=0)
    model = LDLSF(alpha, 1.5 * alpha, alpha_correlation=0.02)
    assert abs(excess_over_cvxpy(model, X, D)) < 1e-5
    if density < 1:
        assert_allclose(model.coef_.copy(), model.fit(X.toarray(), D).coef_, atol=1e-9)


def test_equals_multi_task_lasso_where_they_coincide():
    ours = LDLSF(5, 3, standardize=False, tol=1e-12).fit(X, D)
    theirs = MultiTaskLasso(3 / len(X), tol=1e-12).fit(X, D)
    assert_allclose(ours.common_coef_, theirs.coef_, atol=1e-6)
    assert not ours.specific_coef_.any()


def awkward_features(kind, seed):
    """Each kind takes another route through the solver."""
    shape, density = {"wide": ((60, 700), 1), "sparse": ((300, 700), 0.02)}.get(
        kind, ((300, 90), 1)
    )
    X, D = make_distributions(*shape, 3, density=density, random_state=seed)
    if kind == "principal components":
        X = PCA().fit_transform(X) + 0.5
    if kind == "correlated":
        X = X + 3 * X[:, :1]
    if kind == "copies and constants":
        X = np.hstack([X[:, :9], X[:, :9], np.full((len(X), 2), 0.1)])
    return X + 1e6 if kind == "far from zero" else X, D


@pytest.mark.parametrize(
    "kind",
    [
        "wide",
        "sparse",
        "principal components",
        "correlated",
        "copies and constants",
        "far from zero",
    ],
)
@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.sampled_from([0.3, 0.03]), st.booleans())
def test_every_route_reaches_the_objective_of_multi_task_lasso(kind, seed, share, weighted):
    X, D = awkward_features(kind, seed)
    rows = X.toarray() if kind == "sparse" else X
    weights = 1 + weighted * (np.arange(len(D)) % 3)
    centred = rows - rows.mean(axis=0)
    alpha = share * np.linalg.norm(centred.T @ D, axis=1).max()

    def value(model, rows):
        errors = rows @ model.coef_.T + model.intercept_ - D
        return (
            weights @ (errors**2).sum(axis=1) / 2
            + alpha * np.linalg.norm(model.coef_, axis=0).sum()
        )

    # The peer stops by its own duality gap, so a near start only saves it time.
    peer = MultiTaskLasso(alpha / weights.sum(), tol=1e-9, max_iter=10**5, warm_start=True)
    peer.coef_ = (
        LDLSF(alpha, alpha, standardize=False, tol=1e-12).fit(X, D, weights).coef_.copy("F")
    )
    peer.fit(centred.repeat(weights, axis=0), D.repeat(weights, axis=0))
    ours = LDLSF(alpha, alpha, standardize=False).fit(X, D, weights)
    assert value(ours, rows) == pytest.approx(value(peer, centred), rel=1e-5)
    assert ours.objective_ == pytest.approx(value(ours, rows), rel=1e-7)


def test_no_penalty_is_least_squares():
    expected = np.linalg.lstsq(np.column_stack([X, np.ones(len(X))]), D)[0]
    assert_allclose(LDLSF(0, 0, tol=1e-12).fit(X, D).coef_.T, expected[:-1], atol=1e-6)


@given(
    arrays(float, (6, 5), elements=st.integers(-20, 20).map(lambda k: k / 5)),
    st.floats(0.1, 2),
    st.floats(0.8, 2.5),
)
def test_the_prox_is_optimal(points, box, ratio):
    penalty = SplitPenalty(box, box * ratio)
    total, specific, value = penalty.prox(points, 1.0)
    assert_allclose(total.sum(axis=1), 0, atol=1e-9)
    assert value == pytest.approx(penalty.at(total, specific))
    # Optimal means: what was taken away is a dual point that prices Q at its full penalty.
    assert np.vdot(points - total, total) == pytest.approx(value, abs=1e-8)
    assert_allclose(penalty.prox(points - total, 1.0).total, 0, atol=1e-8)


@pytest.mark.parametrize(("seed", "n_labels"), [(0, 4), (1, 6), (2, 6), (3, 10)])
def test_defaults_find_both_kinds_of_feature(seed, n_labels):
    data = make_votes(n_labels=n_labels, random_state=seed)
    order = np.argsort(data.D.argmax(axis=1))
    model = LDLSF().fit(data.X[order], data.D[order])
    found = model.selected_features()
    assert model.alpha_specific_ < model.alpha_common_ < model.alpha_specific_ * np.sqrt(n_labels)
    assert model.alpha_specific_ == pytest.approx(LDLSF().fit(data.X, data.D).alpha_specific_)
    assert set(data.common) <= set(found.common)
    for feature, labels in data.specific.items():
        assert all(feature in found.specific[label] for label in labels)
        assert set(np.argsort(-np.abs(model.specific_coef_[:, feature]))[:2]) == set(labels)
    strongest = np.argsort(-np.abs(model.coef_).max(axis=0))[:6]
    assert set(strongest) == {*data.common, *data.specific}


def test_selection_uses_names():
    model = LDLSF(9, 100).fit(
        pd.DataFrame(X).add_prefix("f"), pd.DataFrame(D, columns=list("abcde"))
    )
    found = model.selected_features()
    assert found.common == []
    assert found.specific["a"] == [f"f{k}" for k in np.flatnonzero(model.coef_[0])] != []


def test_selection_takes_the_names_of_a_prepared_table():
    table = pd.DataFrame({"town": np.where(X[:, 0] > 0, "Ely", "Rye"), "age": X[:, 1]})
    model = fit_dataset(LDLSF(1e-3, 1e-3), (table, D))
    names = model[:-1].get_feature_names_out()
    found = model[-1].selected_features(names)
    assert {*found.common, *found.specific[0]} == set(names)
    with pytest.raises(ValueError, match="1 feature_names for 3"):
        model[-1].selected_features(["age"])


def test_one_penalty_given_and_the_other_chosen():
    model = LDLSF(alpha_specific=0.5).fit(X, D)
    assert model.alpha_specific_ == 0.5 < model.alpha_common_ < 0.5 * np.sqrt(5)


def test_the_path_equals_separate_fits():
    path = LDLSF(alpha_correlation=0.02, tol=1e-10).path(X, D)
    assert not path.specific_coef[0].any()
    assert not path.common_coef[0].any()
    for step in 5, 20:
        single = LDLSF(
            path.alpha_specific[step], path.alpha_common[step], alpha_correlation=0.02, tol=1e-10
        ).fit(X, D)
        assert_allclose(path.specific_coef[step] + path.common_coef[step], single.coef_, atol=1e-5)
        assert path.objective[step] == pytest.approx(single.objective_)


def test_an_unbounded_problem_is_refused_with_the_usable_limit():
    with pytest.raises(ValueError, match="unbounded") as refusal:
        LDLSF(1, 2, alpha_correlation=5).fit(X, D)
    limit = float(re.search(r"below ([\d.]+)\.$", str(refusal.value))[1])
    assert np.isfinite(LDLSF(1, 2, alpha_correlation=0.99 * limit).fit(X, D).objective_)
    with pytest.raises(ValueError, match="unbounded"):
        LDLSF(1, 2, alpha_correlation=1.01 * limit).fit(X, D)


def test_a_constant_label_has_no_correlation():
    shares = np.column_stack([0.9 * D, np.full(len(D), 0.1)])
    model = LDLSF(0.1, 0.2, alpha_correlation=0.01).fit(X, shares)
    assert model.predict(X.mean(axis=0)[None])[0, -1] == pytest.approx(0.1)


def test_reaching_max_iter_warns():
    with pytest.warns(ConvergenceWarning):
        LDLSF(0.1, 0.2, max_iter=2).fit(X + X[:, :1], D)


@pytest.mark.parametrize("model", [LDLSF(), MeanDistribution()])
def test_vote_totals_count_only_as_weights(model):
    same, votes = [[1], [1]], [[90, 10], [0, 2]]
    assert model.fit(same, votes).predict(same)[0, 0] == pytest.approx(0.45)
    assert model.fit(same, votes, [100, 2]).predict(same)[0, 0] == pytest.approx(90 / 102)


def test_groups_keep_tuning_honest():
    """Features that only identify a group predict its rows, and no other group's."""
    random = np.random.default_rng(0)
    groups = np.arange(300) % 30
    features = random.normal(size=(30, 40))[groups] + random.normal(0, 0.01, (300, 40))
    shares = random.dirichlet([3, 3, 3], 30)[groups]
    assert LDLSF().fit(features, shares).coef_.any()
    assert not LDLSF().fit(features, shares, groups=groups).coef_.any()
