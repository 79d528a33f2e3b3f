import threading

import dask.array
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.special import softmax
from sklearn.model_selection import TimeSeriesSplit
from threadpoolctl import threadpool_info, threadpool_limits

from ldlkit import LDLSF, SABFGS, AutoLDL, DistributionNetwork, MeanDistribution, metrics, save
from ldlkit._support import parallel
from ldlkit.datasets import make_distributions
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.optim.ensemble import examples, training
from ldlkit.training import streaming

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


def test_groups_without_signal_give_about_the_constant():
    random = np.random.default_rng(0)
    groups = np.arange(200) % 25
    features = random.normal(size=(25, 6))[groups] + random.normal(0, 0.01, (200, 6))
    shares = random.dirichlet([3, 3, 3], 25)[groups]
    assert np.abs(AutoLDL().fit(features, shares).predict(features) - shares).mean() < 0.02
    grouped = AutoLDL().fit(features, shares, groups=groups)
    assert np.abs(grouped.predict(features) - shares.mean(axis=0)).max() < 0.01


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


def test_a_weak_effect_is_shrunk_and_not_dropped():
    """Single answers, with an effect too weak for the linear model to leave the constant."""
    found = []
    for seed in range(6):
        random = np.random.default_rng(seed)
        flags = (random.random((300, 6)) < 0.5).astype(float)
        answers = np.eye(2)[(random.random(300) < 0.41 + 0.18 * flags[:, 0]).astype(int)]
        probe = np.column_stack([[0, 1], np.full((2, 5), 0.5)])
        models = AutoLDL().fit(flags, answers), SABFGS().fit(flags, answers)
        found.append([np.diff(model.predict(probe)[:, 1])[0] for model in models])
    ours, linear = (np.array(found) > 0.01).sum(axis=0)
    assert linear < 4 <= ours
    assert np.max(found) < 0.3


@pytest.mark.parametrize(("n_rows", "n_labels"), [(12, 2), (30, 3), (100, 2)])
def test_on_noise_it_stays_by_the_constant(n_rows, n_labels):
    for seed in range(6):
        random = np.random.default_rng(seed)
        features, shares = random.normal(size=(600, 5)), random.dirichlet([3] * n_labels, 600)
        ours, constant = (
            kind().fit(features[:n_rows], shares[:n_rows]).score(features[100:], shares[100:])
            for kind in (AutoLDL, MeanDistribution)
        )
        assert ours / constant < 1.05


def test_many_levels_and_an_interaction_of_categories():
    random = np.random.default_rng(0)
    author, row, column = (random.integers(count, size=2000) for count in (200, 4, 4))
    by_author, by_pair = random.normal(0, 0.5, (200, 3)), random.normal(0, 0.5, (4, 4, 3))
    by_pair -= by_pair.mean(axis=0) + by_pair.mean(axis=1, keepdims=True)
    shares = softmax(by_author[author] + by_pair[row, column], axis=1)
    flags = np.hstack([np.eye(200)[author], np.eye(4)[row], np.eye(4)[column]])
    ours, linear = (
        kind().fit(flags[:1500], shares[:1500]).score(flags[1500:], shares[1500:])
        for kind in (AutoLDL, SABFGS)
    )
    assert ours / linear < 0.25


@pytest.mark.parametrize("measure", ["kl", "zero_one_loss"])
def test_held_out_predictions_are_of_the_right_rows_and_as_good_as_on_new_ones(measure):
    model, rows = AutoLDL(measure), np.arange(400) % 300
    data = model._training_set(X[rows], D[rows], None, None)
    held_out_kl = metrics.kl(HeldOut(data).D, model._fit_as_member(data))
    assert 0.8 < held_out_kl / metrics.kl(D_NEW, model.predict(NEW)) < 1.4


def test_the_users_folds_are_taken(model):
    in_time = AutoLDL().fit(X, D, folds=TimeSeriesSplit(3))
    assert in_time.held_out_scores_["constant"] == pytest.approx(
        metrics.kl(D[75:], np.tile(D.mean(axis=0), (225, 1)))
    )
    assert in_time.score(NEW, D_NEW) > 1.2 * model.score(NEW, D_NEW)


def test_any_number_of_threads_gives_the_same_and_leaves_the_settings(monkeypatch):
    monkeypatch.setattr(parallel, "cpu_count", lambda: 8)
    names, found, descend = set(), [], training.descend

    def watched(*arguments):
        names.add(threading.get_ident())
        descend(*arguments)

    monkeypatch.setattr(training, "descend", watched)
    for limit in 1, 3:
        names.clear()
        with threadpool_limits(limit):
            before = threadpool_info()
            found.append(AutoLDL().fit(X, np.where(X[:, :1] > 0, D, D[:, ::-1])).predict(NEW))
            assert threadpool_info() == before
        assert min(limit, 2) <= len(names) <= limit
    assert_array_equal(*found)


@pytest.mark.parametrize("kind", [AutoLDL, DistributionNetwork])
def test_sorted_blocks_teach_more_than_their_sample(kind, monkeypatch):
    monkeypatch.setattr(streaming, "_SAMPLE_ROWS", 100)
    monkeypatch.setattr(examples, "_CELLS_A_SLICE", 8000)
    order = np.argsort(D_NEW[:, 0])
    blocks = dask.array.from_array(NEW[order], chunks=(150, -1))
    streamed = kind().fit(blocks, D_NEW[order]).score(X, D)
    assert streamed / kind().fit(NEW[:100], D_NEW[:100]).score(X, D) < 0.8


def test_the_file_is_small_and_hardly_grows(tmp_path):
    sizes = []
    for n_rows in 3000, 9000:
        rows = make_distributions(n_rows, 8, 18, signal=0.2, noise=0.6, random_state=0)
        model = AutoLDL().fit(*rows)
        assert "forest" in model.members_
        save(model, tmp_path / "model.ldl")
        sizes.append((tmp_path / "model.ldl").stat().st_size)
    assert sizes[0] < 3e6
    assert sizes[1] < 1.3 * sizes[0]


def test_a_network_learns_beside_an_axis_that_holds_nearly_all_the_variance():
    random = np.random.default_rng(0)
    common, own = random.normal(size=(900, 1)), random.normal(size=(900, 3))
    features = common + 0.02 * own @ random.normal(size=(3, 60))
    shares = softmax(np.abs(own), axis=1)
    ours, constant = (
        kind().fit(features[:600], shares[:600]).score(features[600:], shares[600:])
        for kind in (DistributionNetwork, MeanDistribution)
    )
    assert ours / constant < 0.5
