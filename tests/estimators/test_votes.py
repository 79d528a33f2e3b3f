"""Rows are trusted as far as their numbers of votes warrant."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ldlkit
from ldlkit import LDLSF, SABFGS, AutoLDL, metrics
from ldlkit.simplex import softmax
from ldlkit.training.dispersion import overdispersion, trust


def planted(n_rows, rho, seed=0):
    """Features, Dirichlet-multinomial counts of 1 to 1,000 votes, and their expected shares."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 6))
    P = softmax(X[:, :3] * 0.7)
    votes = np.ceil(1000 ** random.random(n_rows) ** 3 - 0.5).astype(int)
    truth = random.gamma(P * (1 / rho - 1)) + 1e-12
    return X, random.multinomial(votes, truth / truth.sum(axis=1, keepdims=True)), P


@pytest.mark.parametrize("rho", [0.005, 0.05, 0.4])
def test_overdispersion_is_found(rho):
    _, counts, P = planted(6000, rho)
    votes = counts.sum(axis=1)
    found = overdispersion(counts / votes[:, None], P, votes, np.ones(len(P)))
    assert found == pytest.approx(rho, rel=0.1)


def test_what_features_explain_is_no_overdispersion():
    X, counts, _ = planted(1500, 0.01)
    model = SABFGS().fit(X, counts, votes=counts.sum(axis=1))
    assert model.overdispersion_ == pytest.approx(0.01, rel=0.25)


def test_votes_act_as_the_weights_that_they_warrant():
    X, counts, _ = planted(200, 0.02)
    votes = counts.sum(axis=1)
    model = SABFGS(alpha=3).fit(X, counts, votes=votes)
    worth = trust(votes, model.overdispersion_)
    assert_allclose(model.coef_, SABFGS(alpha=3).fit(X, counts, worth / worth.mean()).coef_)


@pytest.mark.parametrize("kind", [AutoLDL, LDLSF])
def test_knowing_the_votes_gives_better_predictions(kind):
    X, counts, P = planted(600, 0.01)
    plain, told = (
        metrics.kl(P[300:], kind().fit(X[:300], counts[:300], votes=votes).predict(X[300:]))
        for votes in (None, counts[:300].sum(axis=1))
    )
    assert told < 0.8 * plain


def test_equal_counts_change_nothing():
    X, _, P = planted(100, 0.01)
    assert_array_equal(LDLSF().fit(X, P, votes=np.full(100, 7)).coef_, LDLSF().fit(X, P).coef_)


def test_a_fit_in_blocks_trusts_every_block_alike(monkeypatch):
    X, counts, _ = planted(3000, 0.01)
    order = np.argsort(counts.sum(axis=1))
    X, counts = X[order], counts[order]
    whole = SABFGS(alpha=1, tol=1e-8).fit(X, counts, votes=counts.sum(axis=1))
    monkeypatch.setattr("ldlkit.training.streaming._SAMPLE_ROWS", 1000)
    monkeypatch.setattr("ldlkit.training.streaming._BLOCK_CELLS", 3000)
    in_blocks = SABFGS(alpha=1, tol=1e-8).fit(X, counts, votes=counts.sum(axis=1))
    assert_allclose(in_blocks.coef_, whole.coef_, atol=0.005)


@pytest.mark.parametrize(
    ("votes", "message"),
    [([1, 2], r"shape \(2,\)"), ([1, 0, 2], "at least 1.*row 1"), ([1, 2, np.nan], "row 2")],
)
def test_impossible_numbers_of_votes_are_refused(votes, message):
    with pytest.raises(ValueError, match=message):
        LDLSF().fit(np.eye(3), np.eye(3), votes=votes)


@pytest.mark.parametrize(
    ("name", "labels", "most"),
    [
        ("books_few_votes.csv", "ratings_1..ratings_5", 0.038),
        ("uk_seats.csv", "con..other", 0.025),
        ("us_employment.csv", "mining_and_logging..government", 0.000115),
    ],
)
def test_real_tables_need_no_option(real_tables, name, labels, most):
    data = ldlkit.read_dataset(real_tables / name, labels, split="split")
    assert ldlkit.evaluate("auto", data, measures=["kl"]).scores["auto"]["kl"]["mean"] <= most
