"""LDLSF's default selection: what it names, how sure it is, and the refit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import ldlkit
from ldlkit import LDLSF
from ldlkit.datasets import make_distributions, make_votes
from ldlkit.estimators.linear.selection.evidence import Evidence
from ldlkit.estimators.linear.selection.search import Findings
from ldlkit.simplex import clip, softmax
from ldlkit.training.rows import TrainingSet
from ldlkit.training.target import Target

EFFECTS = {2: [1, -1, 1, -1, 1, -1], 5: [1.5, -1.5, 0, 0, 0, 0], 6: [0, 0, 0, 1.5, 0, -1.5]}


def chained(random, n_rows, n_features, correlation=0.8):
    distances = np.abs(np.subtract.outer(*[np.arange(n_features)] * 2))
    return random.normal(size=(n_rows, n_features)) @ np.linalg.cholesky(correlation**distances).T


def planted(seed, n_rows=400, n_features=20, size=0.025):
    random = np.random.default_rng(seed)
    X = chained(random, n_rows, n_features)
    shares = clip(1 / 6 + size * X[:, list(EFFECTS)] @ list(EFFECTS.values()), 1e-3)
    return X, random.multinomial(100, shares) / 100


def evidence(X, D, weights=None, groups=None, **known):
    data = TrainingSet(X, Target.of(D, weights, groups)).with_target(**known)
    return Evidence.of(data, data.D)


def findings(*arguments, **known):
    return Findings.of(evidence(*arguments, **known), up_to_shift=False)


@pytest.mark.parametrize("seed", range(3))
def test_names_and_weights_are_the_planted_ones(seed):
    model = LDLSF().fit(*planted(seed))
    found = model.selected_features()
    assert found.common == [2]
    assert found.specific == {0: [5], 1: [5], 2: [], 3: [6], 4: [], 5: [6]}
    assert model.is_refit_
    assert found.helping == []
    truth = np.zeros(model.coef_.shape)
    truth[:, list(EFFECTS)] = 0.025 * np.transpose(list(EFFECTS.values()))
    assert ((model.coef_ != 0) == (truth != 0)).all()
    assert ((model.label_sureness_ > 0.95) == (truth != 0)).all()
    assert np.flatnonzero(model.common_coef_.any(axis=0)).tolist() == [2]
    assert_allclose(model.coef_, truth, atol=0.01)
    assert_allclose(model.coef_.sum(axis=0), 0, atol=1e-12)


def test_among_more_features_than_rows():
    named = [set(findings(*planted(seed, 90, 150)).fit.chosen) for seed in range(20)]
    assert sum(len(each & set(EFFECTS)) for each in named) >= 0.9 * 60
    assert sum(len(each - set(EFFECTS)) for each in named) <= 0.1 * sum(map(len, named))


def test_under_a_softmax_a_feature_can_be_one_labels_own():
    random = np.random.default_rng(0)
    X = chained(random, 500, 12)
    scores = X[:, [3, 4]] @ [[0, 0, 0.5, 0, 0], [0.4, 0.2, 0, -0.2, -0.4]] + [1, 0, 0, -1, 0]
    model = LDLSF(link="softmax").fit(X, random.multinomial(100, softmax(scores)))
    found = model.selected_features()
    assert (found.common, found.specific) == ([4], {0: [], 1: [], 2: [3], 3: [], 4: []})
    assert np.argwhere(model.specific_coef_).tolist() == [[2, 3]]
    assert_allclose(model.coef_[:, 3], [0, 0, 0.5, 0, 0], atol=0.04)


def test_under_a_softmax_two_of_four_labels_are_few():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 5))
    votes = random.multinomial(50, softmax(np.outer(X[:, 0], [0.5, -0.5, 0, 0])))
    found = LDLSF(link="softmax").fit(X, votes).selected_features()
    assert found.specific == {0: [0], 1: [0], 2: [], 3: []}


def test_the_moments_tests_are_those_of_two_regressions():
    X, D = planted(0, 60, 8)

    def log_volume(*features):
        design = np.column_stack([np.ones(60), X[:, list(features)]])
        errors = D[:, 1:] - design @ np.linalg.lstsq(design, D[:, 1:])[0]
        return np.linalg.slogdet(errors.T @ errors)[1]

    fit, freedom = evidence(X, D).regression().on(2, 4, 7), 60 - 3 - 5
    ratio = np.expm1(log_volume(2, 4) - log_volume(2, 4, 7)) * freedom / 5
    assert fit.doubts(fit.caution)[2] == pytest.approx(8 * stats.f.sf(ratio, 5, freedom), rel=1e-5)
    gain = 60 * (log_volume(2, 4, 7) - log_volume(2, 5, 7))
    assert fit.swaps[5, 1] == pytest.approx(gain, rel=1e-5)
    assert fit.grown().chosen[-1] == min([0, 1, 3, 5, 6], key=lambda k: log_volume(2, 4, 7, k))


def test_the_refit_is_least_squares_on_the_named_labels():
    X, D = planted(0)
    model, centred = LDLSF().fit(X, D), X - X.mean(axis=0)
    pulls = centred.T @ (D - X @ model.coef_.T - model.intercept_)
    assert_allclose(pulls[2], 0, atol=1e-9)
    weighted = pulls / (D - model.predict(X)).var(axis=0)  # the labels count by their precision
    assert weighted[5, 0] - weighted[5, 1] == pytest.approx(0, abs=0.05 * np.ptp(weighted[5]))


def noise(kind, seed):
    """Arguments in which no feature has an effect, though most would seem to by a plain test."""
    random, known = np.random.default_rng(seed), {}
    X, D = chained(random, 300, 30), random.dirichlet([3] * 4, 300)
    if kind == "copies":
        X, D = X[:60].repeat(5, axis=0), D[:60].repeat(5, axis=0)
    if kind == "weights":
        known["weights"] = random.lognormal(3, 2, 300)
    if kind == "groups":
        known["groups"] = groups = np.arange(300) % 20
        X, D = X[groups] + 0.1 * X, (D[groups] + D) / 2
    if kind == "series":
        X, D = X.cumsum(axis=0), softmax(np.log(D).cumsum(axis=0) / 20)
        known["times"] = np.arange(300)
    if kind == "uneven errors":
        D = softmax(np.log(D) * np.exp(X[:, :1]) / 10)
        X = np.exp(2 * X)
    if kind == "rare flags":
        X, D = (X > 2.3) * 1.0, random.multinomial(1, [0.9, 0.08, 0.01, 0.01], 300)
    return findings(X, D, **known)


@pytest.mark.parametrize(
    "kind", ["plain", "copies", "weights", "groups", "series", "uneven errors", "rare flags"]
)
def test_noise_is_seldom_sure(kind):
    found = [noise(kind, seed) for seed in range(20)]
    assert sum(bool(each.fit.chosen) for each in found) <= 2
    assert np.median([each.doubts.min() for each in found]) > 0.3


def test_a_steady_trend_is_named():
    random, months = np.random.default_rng(0), np.arange(120)
    X = np.column_stack([months, random.normal(size=(120, 4))])
    D = softmax(np.outer(months / 100, [1, -1, 0]) + random.normal(0, 0.05, (120, 3)))
    assert findings(X, D, times=months).fit.chosen == (0,)


def test_an_unnamed_level_beside_named_ones_is_their_baseline():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"group": np.resize(list("abcd"), 400)})
    D = softmax(np.outer(table["group"] < "c", [1, -1, 0]) + random.normal(0, 0.2, (400, 3)))
    table[list("xyz")] = D
    model = ldlkit.fit_dataset(LDLSF(link="softmax"), ldlkit.read_dataset(table, list("xyz")))
    explanation = ldlkit.explain(model)
    assert "baseline level" in set(explanation.summary()["matters to"])
    assert not explanation.unsure.any()


def test_repeats_and_the_weights_scale_leave_the_sureness_as_it_is():
    X, D = planted(1, size=0.003)
    once = findings(X, D).doubts
    assert 1e-12 < once.min() < 0.01
    assert_allclose(findings(X, D, np.full(400, 50.0)).doubts, once, rtol=1e-6)
    assert_allclose(findings(X.repeat(3, axis=0), D.repeat(3, axis=0)).doubts, once, rtol=1e-6)


@pytest.mark.parametrize("apart", [0, 0.01])
def test_of_near_copies_one_is_named_and_the_other_stands_in(apart):
    X, D = planted(0)
    X[:, 15] = X[:, 5] + apart * X[:, 15]
    found = LDLSF().fit(X, D).selected_features()
    assert found.stand_ins in ({5: [15]}, {15: [5]})
    assert found.specific[0] == list(found.stand_ins)
    assert min(found.sureness.values()) > 0.999


def test_a_level_with_wild_errors_does_not_hide_the_others():
    random = np.random.default_rng(0)
    levels = np.arange(400) % 20
    moves = 0.02 * (levels == 1) + random.normal(0, 0.01, 400)
    moves[levels == 2] = 0.06 + 0.3 * np.resize([1, -1], 20)
    found = findings(np.eye(20)[levels], np.column_stack([0.5 + moves, 0.5 - moves]))
    assert 2 not in found.fit.chosen


def test_where_many_features_matter_a_little_the_unsure_ones_help():
    X, D = make_distributions(300, 60, 4, noise=1, random_state=0)
    model = LDLSF().fit(X, D)
    found = model.selected_features()
    assert not model.is_refit_
    assert_allclose(model.coef_, LDLSF(model.alpha_specific_, model.alpha_common_).fit(X, D).coef_)
    assert 0 < len(found.sureness) < len(found.helping)
    assert {*found.sureness, *found.helping} == set(np.flatnonzero(model.coef_.any(axis=0)))
    summary = ldlkit.explain(model).summary(60).set_index("feature")
    unsure = summary.index[summary["matters to"] == "unsure"]
    assert set(unsure) == {f"x{feature}" for feature in found.helping}


def test_a_given_penalty_is_not_tested():
    model = LDLSF(0.1, 0.15).fit(*planted(0))
    found = model.selected_features()
    assert len(found.common) > 3
    assert (found.sureness, found.helping) == ({}, [])
    assert not hasattr(model, "sureness_")


def test_an_explanation_finds_the_named_one_of_two_twins():
    X, D = planted(0)
    table = pd.DataFrame({"rough": X[:, 5] + 0.15 * X[:, 19], "exact": X[:, 5], "other": X[:, 2]})
    summary = ldlkit.explain(ldlkit.fit_dataset("ldlsf", (table, D)), (table, D)).summary()
    assert summary.set_index("feature").loc["rough", "sure"] == ">99%"


@pytest.mark.parametrize("seed", range(3))
def test_of_shares_that_nearly_sum_to_one_at_most_one_goes_unnamed(seed):
    """Given all the others, a share's effect rests on the one row with a large rest."""
    random = np.random.default_rng(seed)
    before = random.dirichlet([4] * 7, 500)
    now = softmax(np.log(before) + random.normal(0, 0.1, before.shape))
    before[0] *= 0.5
    now[0] = np.arange(1, 8) / 28
    assert len(findings(before, now).fit.chosen) >= 6


def test_an_explanation_is_as_sure_of_a_stand_in_as_of_the_named_feature():
    X, D = make_distributions(300, 60, 4, noise=1, random_state=0)
    model = LDLSF().fit(X, D)
    named = model.sureness_.argmax()
    others = np.flatnonzero(model.coef_.any(axis=0) & (model.sureness_ < 0.5))
    pair = replace(model.named_, stand_ins=np.array([[named, others[0]]]))
    model.predictor_ = replace(model.predictor_, named=pair)
    sure = ldlkit.explain(model).summary(60).set_index("feature")["sure"]
    assert sure[f"x{others[0]}"] == f">99%, or x{named}"


def test_the_selection_survives_a_file(tmp_path):
    data = make_votes(300, 12, random_state=0)
    model = LDLSF().fit(np.column_stack([data.X, data.X[:, data.common]]), data.D)
    ldlkit.save(model, tmp_path / "model.ldl")
    assert model.selected_features().stand_ins
    assert ldlkit.load(tmp_path / "model.ldl").selected_features() == model.selected_features()


def test_curvature_is_a_share():
    with pytest.raises(ValueError, match="curvature must be from 0 to 1"):
        make_distributions(curvature=2)
