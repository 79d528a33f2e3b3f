import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from gradients import assert_gradient
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ldlkit import LDLM, SABFGS, MultiLabelLDLM, load, metrics, predict_distribution, save, scorer
from ldlkit.datasets import make_distributions
from ldlkit.estimators.margin import theory
from ldlkit.estimators.margin.cut import Cut
from ldlkit.optim.losses.margin import MarginLoss
from ldlkit.optim.losses.set_margin import SetMarginLoss
from ldlkit.relevance import Relevance, largest

X, D = make_distributions(400, 4, 5, random_state=0)
SEEN, NEW = slice(200), slice(200, None)
TAGS = X @ np.random.default_rng(0).normal(size=(4, 4)) > [-1, 0, 0.5, 1]


@pytest.mark.parametrize(
    ("rule", "row", "expected"),
    [
        ({}, [5, 2, 1, 0], [1, 0, 0, 0]),
        ({}, [4, 3, 1, 0], [1, 1, 0, 0]),
        ({}, [7, 7, 7], [1, 1, 1]),
        ({"top_k": 2}, [1, 5, 2, 2], [0, 1, 1, 0]),
        ({"top_k": 3}, [0, 5, 2, 0], [0, 1, 1, 0]),
        ({"share": 0.8}, [1, 5, 3, 1], [0, 1, 1, 0]),
        ({"share": 0.81}, [1, 5, 3, 1], [1, 1, 1, 0]),
        ({"top_k": 1}, [1, 0, 1], [1, 0, 1]),
        ({}, [0, 0, 0], [0, 0, 0]),
    ],
)
def test_rules(rule, row, expected):
    assert_array_equal(Relevance(**rule).of([row]), [expected])


@pytest.mark.parametrize(
    ("y", "rule", "alpha", "rho"),
    [(D, {}, 3.0, 0.1), (D, {"top_k": 3}, 0.1, 0.5), (TAGS, {}, 30.0, 0.1)],
)
def test_it_reaches_the_optimum_of_cvxpy(y, rule, alpha, rho):
    x, y, weights = X[:40], y[:40], np.resize([1, 2, 0.5], 40)
    L = Relevance(**rule).of(y).astype(float)
    others = y * (1 - L)
    beta = np.diff(np.sort(others), axis=1)[:, -1]
    rows, i, j = np.nonzero(L[:, :, None] > L[:, None, :])
    W, b = cp.Variable((4, L.shape[1])), cp.Variable((1, L.shape[1]))
    f = x @ W + np.ones((40, 1)) @ b
    tube = cp.pos(cp.sum(cp.abs(f - L), axis=1) - rho) / (1 - rho)
    margin = cp.pos(rho - f[rows, i] + f[rows, j]) / rho
    adaptive = cp.pos(cp.sum(cp.multiply(1 - L, cp.abs(f - others)), axis=1) - beta)
    objective = alpha / 2 * cp.sum_squares(W) + weights @ (tube + 2 * adaptive)
    objective += 0.5 * (weights[rows] / L.sum(axis=1)[rows]) @ margin
    optimum = cp.Problem(cp.Minimize(objective)).solve(cp.CLARABEL)

    settings = {"rho": rho, "margin_weight": 0.5, "adaptive_weight": 2, "standardize": False}
    model = MultiLabelLDLM(alpha, **rule, **settings).fit(x, y, weights)
    W.value, b.value = model.coef_.T, model.intercept_[None]
    assert objective.value == pytest.approx(model.objective_, rel=1e-5)
    assert optimum <= objective.value <= 1.005 * optimum


@pytest.mark.parametrize("width", [0, 0.3])
def test_with_one_relevant_label_the_losses_are_ldlms(width):
    settings = np.arange(400.0), 0.2, (1, 2, 3)
    outputs = D + np.random.default_rng(0).normal(0, 0.1, D.shape)
    value, slopes = SetMarginLoss.of(D, largest(D, 1), *settings)(width)(outputs)
    expected_value, expected_slopes = MarginLoss.of(D, *settings)(width)(outputs)
    assert value == pytest.approx(expected_value, rel=1e-12)
    assert_allclose(slopes, expected_slopes, atol=1e-9)


def test_the_gradient():
    loss = SetMarginLoss.of(D[:9, :4], TAGS[:9], np.arange(9.0), 0.2, (1, 2, 3))
    assert_gradient(loss(0.3), np.random.default_rng(0).normal(0.3, 0.4, (9, 4)))


@pytest.mark.parametrize(
    ("y", "rule", "settings"),
    [
        (D, {"top_k": 1}, {"tol": 0.02}),
        (D.argmax(axis=1), {}, {"alpha": 10.0}),
        (D, {"top_k": 1}, {"alpha": 1.0, "kernel": "rbf"}),
    ],
)
def test_with_one_relevant_label_it_is_ldlm(y, rule, settings):
    ours = MultiLabelLDLM(**rule, **settings).fit(X[:80], y[:80])
    ldlm = LDLM(**settings).fit(X[:80], y[:80])
    assert ours.alpha_ == ldlm.alpha_
    assert ours.objective_ == ldlm.objective_
    assert_array_equal(ours.decision_function(X), ldlm.decision_function(X))
    assert_array_equal(ours.predict(X), ldlm.predict(X)[:, None] == ldlm.classes_)


@given(
    arrays(int, (20, 4), elements=st.integers(0, 4)),
    st.sampled_from([{}, {"top_k": 2}, {"share": 0.6}]),
    st.integers(0, 1000),
)
def test_no_certified_row_is_wrong(counts, rule, seed):
    """Scores on a coarse grid, so that ties and distances of exactly the margin occur."""
    random, counts = np.random.default_rng(seed), counts + np.eye(1, 4)
    shares = np.repeat(counts / counts.sum(axis=1, keepdims=True), 20, axis=0)
    relevant = Relevance(**rule).of_shares(shares)
    near = np.where(random.random((400, 1)) < 0.5, shares, relevant)
    scores = near + random.choice([0, 0, 0, 0, 0.125, -0.125, 0.5, -0.5], shares.shape)
    predicted = largest(scores, relevant.sum(axis=1) + random.choice([0, 0, 0, 1, -1], 400))
    found = theory.certify_sets(shares, relevant, scores, predicted)
    for certified in found.theorem_1, found.corollary_1:
        assert_array_equal(predicted[certified], relevant[certified])
    assert found.corollary_1.any()


def test_a_model_certifies_many_rows_and_only_right_ones():
    model = MultiLabelLDLM(kernel="rbf").fit(X[:100], TAGS[:100])
    certified, is_right = model.certify(X, TAGS).corollary_1, (model.predict(X) == TAGS).all(axis=1)
    assert certified[:100].mean() > 0.5
    assert is_right[certified].all()
    assert not is_right.all()


@pytest.fixture(scope="module")
def tagger():
    return MultiLabelLDLM().fit(X[SEEN], TAGS[SEEN])


def test_it_learns_tags_with_empty_and_full_rows(tagger):
    predicted, sizes = tagger.predict(X[NEW]), TAGS[NEW].sum(axis=1)
    assert f1_score(TAGS[NEW], predicted, average="micro") == tagger.score(X[NEW], TAGS[NEW]) > 0.9
    for size in 0, 4:
        assert (predicted[sizes == size].sum(axis=1) == size).mean() > 0.5


@pytest.mark.parametrize("form", [np.int8, sparse.csr_matrix, pd.DataFrame])
def test_forms_of_yes_no_labels(tagger, form):
    model = MultiLabelLDLM(top_k=1).fit(X[SEEN], form(TAGS[SEEN]))
    assert_array_equal(model.predict(X), tagger.predict(X))


def test_labels_that_never_vary_or_only_together():
    tags = np.c_[TAGS[:, [1, 1]], np.zeros(400), np.ones(400)]
    predicted = MultiLabelLDLM().fit(X[SEEN], tags[SEEN]).predict(X[NEW])
    assert_array_equal(predicted[:, 2:], tags[NEW, 2:])
    assert (predicted[:, :2] == tags[NEW, :2]).mean() > 0.9
    assert not MultiLabelLDLM().fit(X[:20], 0 * tags[:20]).predict(X).any()


def test_on_noise_it_predicts_the_frequent_labels():
    tags = np.random.default_rng(0).random((400, 4)) < [0.1, 0.8, 0.2, 0.7]
    assert (MultiLabelLDLM().fit(X, tags).predict(X) == [0, 1, 0, 1]).all()


def test_top_k_predicts_so_many():
    assert (MultiLabelLDLM(10.0, top_k=2).fit(X, D).predict(30 * X).sum(axis=1) == 2).all()


def test_a_label_not_on_offer_is_never_taken_and_leaves_its_place_to_another():
    on_offer = np.c_[np.arange(400) % 2, np.ones((400, 4))] > 0
    expected = largest(D * on_offer, 2)
    cut = Cut.fit(D, expected | ~on_offer, np.ones(400), 0, on_offer)
    assert_array_equal(cut.apply(D, on_offer), expected)


def test_leeway_buys_f1_with_so_many_more_mistakes():
    scores = TAGS + np.random.default_rng(0).normal(0, 2, TAGS.shape)
    strict, lax = (Cut.fit(scores, TAGS, np.ones(400), each).apply(scores) for each in (0, 0.1))
    assert 1 < metrics.hamming_loss(TAGS, lax) / metrics.hamming_loss(TAGS, strict) <= 1.1
    assert metrics.micro_f1(TAGS, lax) > metrics.micro_f1(TAGS, strict)


def test_a_weight_counts_in_the_cut_as_a_repeated_row():
    scores = TAGS + np.random.default_rng(0).normal(size=TAGS.shape)
    weights = np.where(TAGS.sum(axis=1) > 2, 5, 1)
    repeated = (each.repeat(weights, axis=0) for each in (scores, TAGS, np.ones(400)))
    expected = Cut.fit(*repeated, 0.03).apply(scores)
    assert_array_equal(Cut.fit(scores, TAGS, weights, 0.03).apply(scores), expected)


def test_names_and_sets_survive_a_file(tmp_path):
    rows, tags = pd.DataFrame(X, columns=list("wxyz")), pd.DataFrame(TAGS, columns=list("abcd"))
    save(model := MultiLabelLDLM(10.0).fit(rows, tags), tmp_path / "model.ldl")
    pd.testing.assert_frame_equal(load(tmp_path / "model.ldl").predict(rows), model.predict(rows))
    assert list(model.predict(rows)) == list("abcd")
    assert model.score(rows, tags[list("dcba")]) == model.score(rows, tags)


def test_in_scikit_learns_searches():
    model = MultiLabelLDLM(10.0)
    scores = [
        cross_val_score(model, X, TAGS, cv=2, scoring=scoring, error_score="raise")
        for scoring in (None, "f1_micro", scorer("micro_f1"))
    ]
    assert_allclose(scores, [scores[0]] * 3)
    pipeline = make_pipeline(StandardScaler(), model.set_params(top_k=1))
    grid = {"multilabelldlm__alpha": [1e12, 10.0]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring=scorer("row_f1")).fit(5 * X, D)
    assert search.best_score_ > 0.7
    assert metrics.zero_one_loss(D, predict_distribution(search, 5 * X)) < 0.3


def test_a_model_of_shares_is_scored_on_the_sets_that_they_give():
    P = (model := SABFGS(1.0).fit(X, D)).predict(X)
    assert scorer("hamming_loss")(model, X, D) == -np.mean((D > 0.2) != (P > 0.2))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"top_k": 2, "share": 0.5}, "not by both"),
        ({"top_k": 0}, "top_k must be"),
        ({"top_k": 50}, "would take all"),
        ({"share": 80}, "share must be"),
    ],
)
def test_bad_rules(settings, message):
    with pytest.raises(ValueError, match=message):
        MultiLabelLDLM(**settings).fit(X, D)
