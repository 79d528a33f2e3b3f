import numpy as np
import pytest
from numpy.testing import assert_allclose

from ldlkit import LDLSF, AutoLDL, metrics
from ldlkit.datasets import make_distributions

X, D = make_distributions(1300, 4, 4, curvature=0.6, random_state=0)
NEW, D_NEW, X, D = X[300:], D[300:], X[:300], D[:300]


@pytest.fixture(scope="module")
def model():
    return AutoLDL().fit(X, D)


def test_it_shows_what_it_chose_and_the_blend_is_about_the_best_part(model):
    table = model.summary()
    parts = table.drop(["blend", "constant"])
    assert parts["weight"].sum() == pytest.approx(1)
    assert set(parts.index[parts["weight"] > 0]) == set(model.members_)
    best_part = min(-member.score(NEW, D_NEW) for member in model.members_.values())
    assert -model.score(NEW, D_NEW) < 1.05 * best_part < -0.5 * LDLSF().fit(X, D).score(NEW, D_NEW)


def test_each_measure_gets_its_own_optimum():
    """Most rows lean one way and a few far the other, so mean and likeliest winner differ."""
    random = np.random.default_rng(0)
    features = random.normal(size=(200, 2))
    shares = np.where(random.random((200, 1)) < 0.75, [0.55, 0.45], [0.05, 0.95])
    top = {
        measure: AutoLDL(measure).fit(features, shares).predict(features).argmax(axis=1).mean()
        for measure in ("zero_one_loss", "error_probability")
    }
    assert top["zero_one_loss"] < 0.1 < 0.9 < top["error_probability"]


def test_top_label_shares_are_still_honest(model):
    P = AutoLDL("zero_one_loss").fit(X, D).predict(NEW)
    assert metrics.kl(D_NEW, P) < 0.3 * metrics.kl(D_NEW, np.tile(D.mean(axis=0), (1000, 1)))


def test_another_distance_is_optimised(model):
    other = AutoLDL("chebyshev").fit(X, D)
    assert other.summary().loc["blend", "chebyshev"] <= other.summary()["chebyshev"].min()
    assert not np.allclose(other.predict(NEW), model.predict(NEW))


def test_groups_without_signal_give_the_constant():
    random = np.random.default_rng(0)
    groups = np.arange(200) % 25
    features = random.normal(size=(25, 6))[groups] + random.normal(0, 0.01, (200, 6))
    shares = random.dirichlet([3, 3, 3], 25)[groups]
    assert AutoLDL().fit(features, shares).members_
    grouped = AutoLDL().fit(features, shares, groups=groups)
    assert grouped.summary().loc["constant", "weight"] == 1
    assert_allclose(grouped.predict(features[:1])[0], shares.mean(axis=0))


def test_a_spent_budget_leaves_only_the_first_model():
    assert list(AutoLDL(time_budget=1e-9).fit(X, D).members_) == ["softmax"]


def test_wide_sparse_rows():
    features, shares = make_distributions(500, 450, 3, density=0.03, random_state=0)
    model = AutoLDL().fit(features[:400], shares[:400])
    assert model.score(features[400:], shares[400:]) > -metrics.kl(
        shares[400:], np.tile(shares.mean(axis=0), (100, 1))
    )


def test_a_clear_signal_in_few_rows_is_kept():
    share = np.linspace(0.1, 0.9, 8)
    assert AutoLDL().fit(share[:, None], np.c_[share, 1 - share]).members_
