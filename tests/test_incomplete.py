"""Distributions with gaps, from arrays to the command line."""

import io
import json
from pathlib import Path

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal
from samples import LABELS, towns
from sklearn.model_selection import GridSearchCV

from ldlkit import SABFGS, IncomLDL, MeanDistribution, WInLDL, evaluate, metrics
from ldlkit.datasets import Dataset, make_distributions, make_votes
from ldlkit.incomplete import as_incomplete, fill_gaps, hide_degrees, observed_mean, pool_gaps

X, D = make_distributions(60, 3, 4, signal=1.5, random_state=0)
HOLED = hide_degrees(D, 0.4, random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, len(D))
BOTH = pytest.mark.parametrize("kind", [IncomLDL, WInLDL])


def test_hiding_keeps_the_other_shares_as_they_were():
    counts = pd.DataFrame(7 * D, index=range(5, 65), columns=list("abcd"))
    hidden = hide_degrees(counts, 0.4, random_state=0)
    assert hidden.isna().sum(axis=None) == 96
    assert not counts.isna().any(axis=None)
    pd.testing.assert_frame_equal(hidden, (counts / 7).where(hidden.notna()))
    assert_array_equal(hidden.isna(), np.isnan(HOLED))
    with pytest.raises(ValueError, match="below 1"):
        hide_degrees(D, 40)


@pytest.mark.parametrize("whole", [1, 100])
@pytest.mark.parametrize("rows", [slice(None), np.isnan(HOLED).any(axis=1)])
def test_observed_shares_and_percentages_are_not_rescaled(whole, rows):
    assert_allclose(as_incomplete(whole * HOLED[rows]), HOLED[rows])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([[3, 4, 5], [2, nan, 1]], "Row 1 has a missing.*row 0 adds up to 12.*ambiguous"),
        ([[3, nan, 5], [2, nan, 1]], "row 0 adds up to 8"),
        ([[50, 50, 0], [40, 20, 20], [9, nan, 1]], "row 1 adds up to 80"),
        ([[0.5, 0.5, 0], [0.9, nan, 0.4]], "row 1 adds up to 1.3"),
        ([[0.5, 0.5, 0], [-0.1, nan, 0.4]], "negative.*row 1, column 0"),
        ([[0, 0, 0], [0.1, nan, 0.4]], "only zeros in row 0"),
        ([[nan, nan], [nan, nan]], "no observed share"),
    ],
)
def test_ambiguous_rows_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        WInLDL().fit(X[: len(labels)], labels)


def test_other_models_point_to_these():
    with pytest.raises(ValueError, match=r"missing value \(NaN\) in row.*IncomLDL and WInLDL"):
        SABFGS().fit(X, HOLED)


def test_pooling_and_filling_give_the_same_kl():
    true, predicted = np.array([[0.5, nan, nan, 0.1]]), np.array([[0.4, 0.1, 0.2, 0.3]])
    expected = metrics.kl([[0.5, 0.4, 0.1]], [[0.4, 0.3, 0.3]])
    assert_allclose(metrics.kl(*pool_gaps(true, predicted)), expected)
    assert_allclose(metrics.kl(fill_gaps(true, predicted), predicted), expected)


def test_a_label_never_seen_gets_the_rest():
    labels = np.array([[0.5, 0.1, nan], [0.3, nan, nan], [nan, nan, nan]])
    assert_allclose(observed_mean(labels), [0.4, 0.1, 0.5])
    assert_allclose(WInLDL().fit(X[:3], labels).predict(X[:1]), [[0.4, 0.1, 0.5]], atol=0.02)


@pytest.mark.parametrize("nonnegative", ["clip", "exact"])
@pytest.mark.parametrize("alpha", [0.0, 3.0])
@BOTH
def test_it_meets_cvxpy(kind, alpha, nonnegative):
    rows = slice(30)
    features, known, roots = X[rows], np.nan_to_num(HOLED[rows]), np.sqrt(WEIGHTS[rows, None])
    settings = {"alpha_rank": 0.3} if kind is IncomLDL else {}
    model = kind(alpha, nonnegative=nonnegative, standardize=False, tol=1e-7, **settings)
    model.fit(features, HOLED[rows], WEIGHTS[rows])

    W, bias = cp.Variable((3, 4)), cp.Variable((1, 4))
    F = features @ W + np.ones((30, 1)) @ bias
    stakes = ~np.isnan(HOLED[rows]) * roots * (2 ** (1 - known) if kind is WInLDL else 1)
    objective = cp.sum_squares(cp.multiply(stakes, F - known)) / 2 + alpha / 2 * cp.sum_squares(W)
    if kind is IncomLDL:  # the triangle has the singular values of the weighted F, in four rows
        triangle = np.linalg.qr(roots * np.column_stack([features, np.ones(30)]), "r")
        objective += 0.3 * cp.normNuc(triangle @ cp.vstack([W, bias]))
    constraints = [cp.sum(W, axis=1) == 0, cp.sum(bias) == 1] + [F >= 0] * (nonnegative == "exact")
    least = cp.Problem(cp.Minimize(objective), constraints).solve(cp.CLARABEL)

    outputs = features @ model.coef_.T + model.intercept_
    assert_allclose(outputs, F.value, atol=2e-3)
    assert_allclose(model.objective_, least, rtol=1e-3)
    assert (outputs.min() > -1e-5) == (nonnegative == "exact")


def test_without_extra_terms_both_are_least_squares():
    ones = np.column_stack([X, np.ones(len(X))])
    for model in IncomLDL(0, alpha_rank=0, tol=1e-10), WInLDL(0, emphasis=1, tol=1e-10):
        model.fit(X, D)
        found = np.vstack([model.coef_.T, model.intercept_])
        assert_allclose(found, np.linalg.lstsq(ones, D)[0], atol=1e-6)


@pytest.mark.parametrize("source", ["planted", "SJAFFE"])
@BOTH
def test_it_beats_filling_with_zeros_and_dropping_rows(kind, source, benchmark_set):
    votes = make_votes(400, random_state=0)
    features, shares = (votes.X, votes.shares) if source == "planted" else benchmark_set(source)
    train = np.arange(len(shares)) % 4 > 0
    known, seen = features[train], hide_degrees(shares[train], 0.4, random_state=0)

    def kl(model, rows, labels):
        return -model.fit(known[rows], labels[rows]).score(features[~train], shares[~train])

    zeros, ours = np.nan_to_num(seen), kl(kind(), slice(None), seen)
    assert ours < 0.8 * kl(MeanDistribution(), slice(None), shares[train])
    for rival in SABFGS(), kind():
        assert ours < 0.9 * kl(rival, zeros.any(axis=1), zeros)
        assert ours < 0.9 * kl(rival, ~np.isnan(seen).any(axis=1), seen)


@BOTH
def test_rows_with_gaps_can_be_scored_and_searched(kind):
    model = kind().fit(X, HOLED)
    assert_allclose(model.score(X, 100 * HOLED), -metrics.kl(*pool_gaps(HOLED, model.predict(X))))
    assert model.score(X, D) < model.score(X, HOLED) < 0
    search = GridSearchCV(kind(), {"alpha": [1e6, 1.0]}, cv=3, error_score="raise")
    assert search.fit(X, HOLED).best_params_ == {"alpha": 1.0}
    with pytest.raises(ValueError, match="shape"):
        model.score(X[1:], HOLED)


def test_evaluate_hides_only_training_shares():
    result = evaluate(WInLDL(1.0), Dataset("d", X, D), folds=len(D), hide=0.4)
    expected = WInLDL(1.0).fit(X[1:], HOLED[1:]).predict(X[:1])
    assert_allclose(result.predictions[:1], expected)
    assert_allclose(result.scores["win-ldl"]["kl"]["mean"], metrics.kl(D, result.predictions))
    with pytest.raises(ValueError, match="ldlsf takes no hidden shares"):
        evaluate("ldlsf", Dataset("d", X, D), hide=0.4)


def test_evaluate_pools_gaps_in_the_truth():
    data = Dataset("d", X, 100 * HOLED)
    result = evaluate("win-ldl", data, folds=30)
    scores = result.scores["win-ldl"]
    expected = metrics.chebyshev(*pool_gaps(HOLED, result.predictions))
    assert_allclose(scores["chebyshev"]["mean"], expected)
    assert scores["kl"]["mean"] < result.scores["mean"]["kl"]["mean"]
    assert "zero_one_loss" not in scores
    assert "scored as one label" in result.basis
    with pytest.raises(ValueError, match="'spearman' is unknown"):
        evaluate("win-ldl", data, measures=["kl", "spearman"])


TABLE = ["towns.csv", "--labels", "yes,no,maybe"]


def write_towns(whole, float_format=None):
    table = towns(90)
    table[LABELS] = whole * hide_degrees(table[LABELS], 0.3, random_state=0)
    if float_format:
        table[LABELS] = table[LABELS].map(float_format.format, na_action="ignore")
    table.to_csv("towns.csv", index=False)


@pytest.mark.parametrize("style", [(1, None), (100, "{:.1f}"), (1, "{:.1%}")])
def test_blank_cells_on_the_command_line(run, style):
    write_towns(*style)
    assert run("fit", *TABLE, "--model", "incom-ldl", "-o", "model.ldl").status == 0
    predicted = pd.read_csv(io.StringIO(run("predict", "model.ldl", "towns.csv").out))
    assert metrics.kl(towns(90)[LABELS], predicted[LABELS]) < 0.002


def test_evaluate_and_explain_on_the_command_line(run):
    write_towns(100)
    status, out, _ = run("evaluate", *TABLE, "--model", "win-ldl", "--folds", 3, "--json")
    kl = {name: scores["kl"]["mean"] for name, scores in json.loads(out)["scores"].items()}
    assert kl["win-ldl"] < kl["mean"] / 3
    run("fit", *TABLE, "--model", "win-ldl", "-o", "model.ldl")
    status, out, _ = run("explain", "model.ldl", "towns.csv", "-o", "report.html")
    assert status == 0
    assert out.index("income") < out.index("Permutation importance") < out.rindex("income")
    assert "split over its gaps" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("whole", "options", "message"),
    [
        (1, ["--model", "ldlsf"], "--model incom-ldl"),
        (3000, ["--model", "win-ldl"], "Counts beside a gap are ambiguous"),
        (1, ["--model", "win-ldl", "--weight", "total"], "no known total"),
    ],
)
def test_the_command_line_refuses_clearly(run, whole, options, message):
    write_towns(whole)
    status, _, err = run("fit", *TABLE, *options, "-o", "model.ldl")
    assert status == 1
    assert message in err
