from dataclasses import replace

import numpy as np
import pytest
from gradients import assert_gradient
from scipy import stats
from scipy.special import softmax

from ldlkit import metrics
from ldlkit.training.noise_floor import noise_floor
from ldlkit.training.share_prior import SharePrior, _Rows
from ldlkit.training.target import Target


def scores(target, P):
    measures = metrics.kl, metrics.chebyshev, metrics.error_probability
    return [measure(target.shares, P, sample_weight=target.weights) for measure in measures]


def voted(truth, votes, rng, weights=None):
    counts = rng.multinomial(votes, truth)
    return Target.of(counts, weights).with_votes(counts.sum(axis=1))


def planted(kind, rng, n_rows=1500):
    """True shares, and predictions of them."""
    P = softmax(rng.normal(size=(n_rows, 3)), axis=1)
    if kind == "clear or contested":
        return np.where(rng.random((n_rows, 1)) < 0.5, rng.multinomial(1, P), P), P
    truth = softmax(np.log(P) + rng.normal(size=P.shape), axis=1)
    return truth, {"perfect": truth, "weak": P, "sure of itself": np.eye(3)[P.argmax(axis=1)]}[kind]


@pytest.mark.parametrize(
    ("kind", "votes"),
    [
        ("weak", 3),
        ("perfect", 2),
        ("perfect", 500),
        ("clear or contested", 4),
        ("sure of itself", 5),
    ],
)
def test_the_floor_is_what_the_true_shares_score(kind, votes):
    rng = np.random.default_rng(0)
    truth, P = planted(kind, rng)
    often = np.tile(truth, (20, 1))
    expected = scores(voted(often, votes, rng), often)
    assert noise_floor(voted(truth, votes, rng), P, scores) == pytest.approx(expected, rel=0.1)


def test_the_floor_follows_weights_votes_and_labels_on_offer():
    rng = np.random.default_rng(1)
    truth, P = (np.c_[each, np.zeros(1500)] for each in planted("weak", rng))
    votes = np.resize([1, 3, 100], 1500)
    target = voted(truth, votes, rng, weights=votes)

    def checked(drawn, P):
        assert not P[:, 3].any()
        return scores(drawn, P)

    assert noise_floor(target, P, checked) == pytest.approx(scores(target, truth), rel=0.1)


def test_many_labels_are_not_fitted_to_a_few_votes():
    rng = np.random.default_rng(4)
    truth = rng.dirichlet(np.ones(600), 300)
    target = voted(truth, 3, rng)
    assert noise_floor(target, truth, scores)[0] == pytest.approx(scores(target, truth)[0], rel=0.1)


def test_single_votes_and_plain_shares_have_no_floor():
    rng = np.random.default_rng(2)
    truth, P = planted("weak", rng)
    assert noise_floor(voted(truth, 1, rng), P, scores) is None
    assert noise_floor(replace(voted(truth, 5, rng), votes=None), P, scores) is None


def test_counts_that_are_steadier_than_votes_have_no_floor():
    rng = np.random.default_rng(2)
    truth, _ = planted("perfect", rng, n_rows=100)
    steady = voted(truth, 4000, rng).with_votes(np.full(100, 1000))
    assert noise_floor(steady, truth, scores) is None


def test_the_likelihood_is_scipys_and_has_its_gradient():
    rng = np.random.default_rng(3)
    P = rng.dirichlet([2, 2, 2], 30)
    counts, kinds = rng.multinomial(rng.integers(1, 9, 30), P), rng.normal(size=(2, 5))
    joint = [
        np.exp(odds)
        * stats.dirichlet_multinomial.pmf(
            counts, np.exp(size) * softmax(0.8 * np.log(P) + tilt, axis=1), counts.sum(axis=1)
        )
        for odds, size, *tilt in kinds
    ]
    np.testing.assert_allclose(SharePrior(0.8, kinds).given(counts, P).chances, joint / sum(joint))

    rows, start = _Rows.of(counts, P, rng.random(30)), np.r_[0.8, kinds.ravel()]
    assert_gradient(
        lambda values: SharePrior(values[0], values[1:].reshape(2, 5))._loss(rows), start
    )
