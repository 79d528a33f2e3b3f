"""The linear engine, the registry, and what all models get from their base."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, PredefinedSplit

import ldlkit
from ldlkit import LDLLRR, LDLSF, SABFGS, DistributionForest, KernelRidgeLDL, metrics, scorer
from ldlkit.datasets import make_distributions, make_ratings
from ldlkit.estimators.base import DistributionLearner, Method, TrainingSet, register
from ldlkit.estimators.linear.engine import LinearEngine, Ridge, Settings, Term
from ldlkit.estimators.registry import create
from ldlkit.estimators.tuning.held_out import HeldOut
from ldlkit.training.target import Target

X, D = make_distributions(120, 4, 3, random_state=0)


def roughness(rows):
    def of_shares(P):
        steps = np.diff(P, axis=1)
        slopes = 2 * rows.weights[:, None] * steps
        return np.vdot(slopes, steps) / 2, -np.diff(slopes, axis=1, prepend=0, append=0)

    return of_shares


@pytest.fixture
def smooth(fresh_registry):
    @register
    class Smooth(DistributionLearner):
        method = Method("smooth", "", "")

        alpha: float | str = "auto"
        smoothness: float | str = "auto"
        term = staticmethod(roughness)

        def _engine(self, data):
            term = Term("smoothness", self.smoothness, self.term)
            return LinearEngine(Settings.of(self), Ridge(self.alpha), terms=[term])

    return Smooth


def test_a_terms_weight_is_tuned_where_it_helps(smooth):
    features, shares = make_ratings(1200, 10, 12, width=3, random_state=0)
    votes = np.random.default_rng(0).multinomial(1, shares[:200] / shares[:200].sum(1)[:, None])
    tuned, plain = (smooth(0.1, given).fit(features[:200], votes) for given in ("auto", 0))
    assert tuned.smoothness_ > 0 == plain.smoothness_
    ours, theirs = (metrics.kl(shares[200:], m.predict(features[200:])) for m in (tuned, plain))
    assert ours < 0.6 * theirs
    assert_array_equal(tuned.coef_, smooth(0.1, tuned.smoothness_).fit(features[:200], votes).coef_)


def test_a_term_that_does_not_help_is_tuned_to_zero(smooth):
    model = smooth().fit(X, D)
    assert model.smoothness_ == 0
    assert_array_equal(model.coef_, SABFGS().fit(X, D).coef_)


def test_a_term_with_a_wrong_gradient_is_reported(smooth):
    def backwards(rows):
        return lambda P: (roughness(rows)(P)[0], -roughness(rows)(P)[1])

    smooth.term = staticmethod(backwards)
    with pytest.warns(ConvergenceWarning, match="gradient does not match"):
        smooth(1.0, 5.0).fit(X, D)


def test_a_registered_method_is_known_by_name_and_can_be_saved(smooth, tmp_path):
    model = create("Smooth", smoothness=0.5).fit(X, D)
    ldlkit.save(model, tmp_path / "model.ldl")
    loaded = ldlkit.load(tmp_path / "model.ldl")
    assert (type(loaded), loaded.smoothness_) == (smooth, 0.5)
    assert_array_equal(loaded.predict(X), model.predict(X))


def test_state_that_is_not_declared_is_never_silently_lost(smooth, tmp_path):
    model = smooth().fit(X, D)
    model.extra_ = 1
    with pytest.raises(TypeError, match="does not say how to save 'extra_'"):
        ldlkit.save(model, tmp_path / "model.ldl")


@pytest.mark.usefixtures("fresh_registry")
def test_a_name_cannot_be_taken_twice():
    with pytest.raises(ValueError, match="belongs to LDLSF"):
        register(type("Other", (DistributionLearner,), {"method": LDLSF.method}))


@pytest.mark.usefixtures("fresh_registry")
def test_a_misspelt_rule_is_refused():
    attributes = {
        "method": Method("other", "", ""),
        "rules": {"smothness": LDLSF.rules["nonnegative"]},
    }
    with pytest.raises(ValueError, match="no parameter 'smothness'"):
        register(type("Other", (DistributionLearner,), attributes))


def test_learned_attributes_are_listed_and_cannot_be_set_in_vain():
    model = LDLLRR().fit(X, D)
    assert {"coef_", "alpha_", "ranking_weight_"} <= set(dir(model))
    assert not hasattr(LDLLRR(), "coef_")
    with pytest.raises(AttributeError, match="would not change predictions"):
        model.coef_ = 0 * model.coef_


@pytest.mark.parametrize("kind", [SABFGS, LDLSF, KernelRidgeLDL, DistributionForest])
def test_tuning_holds_out_what_the_folds_say(kind):
    """Near copies stand side by side, so only folds without shuffling keep them together."""
    random, copies = np.random.default_rng(0), np.arange(150) // 6
    features = random.normal(size=(25, 30))[copies] + random.normal(0, 0.01, (150, 30))
    shares, new = random.dirichlet([2, 2, 2], 25)[copies], random.normal(size=(50, 30))
    together, parted = (
        kind().fit(features, shares, folds=folds).predict(new).std(axis=0).mean()
        for folds in (KFold(5), KFold(5, shuffle=True, random_state=0))
    )
    assert together < 0.5 * parted


def test_given_folds_count_the_rows_of_no_weight():
    weights, folds = np.arange(120) % 4, PredefinedSplit(np.arange(120) // 40)
    data = TrainingSet(X, Target.of(D, weights)).split_by(folds).with_weight()
    tested = [data.input_rows(test).tolist() for _, test in HeldOut(data).splits]
    assert tested == [[row for row in range(k, k + 40) if row % 4] for k in (0, 40, 80)]


def test_a_target_brings_its_weights_and_groups():
    weights, groups = np.arange(120) % 3, np.arange(120) // 4
    target = Target.of(D, weights, groups)
    assert_array_equal(SABFGS().fit(X, target).coef_, SABFGS().fit(X, D, weights, groups).coef_)
    with pytest.raises(ValueError, match="its own weights"):
        SABFGS().fit(X, target, weights)


def test_one_named_column_of_percentages_is_refused():
    with pytest.raises(ValueError, match=r"shares from 0 to 1.*Divide percentages"):
        LDLSF().fit(X, pd.DataFrame({"yes": 100 * D[:, 0]}))


def test_measures_and_scores_refuse_frames_in_another_row_order():
    features, shares = pd.DataFrame(X), pd.DataFrame(D)
    model = LDLSF().fit(features, shares)
    for call, first in (metrics.kl, shares), (model.score, features):
        with pytest.raises(ValueError, match="same row names in another order"):
            call(first, shares[::-1])
    assert metrics.kl(shares, shares.set_axis(range(500, 620))) == 0


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_takes_a_dict_of_scorers_and_weights(routing):
    weights, groups = 1.0 + 9 * (np.arange(120) % 2), np.arange(120) // 4
    scoring = {"kl": scorer("kl"), "chebyshev": scorer("chebyshev")}
    with sklearn.config_context(enable_metadata_routing=routing):
        model = SABFGS().set_fit_request(sample_weight=True, groups=False) if routing else SABFGS()
        search = GridSearchCV(
            model, {"alpha": [1.0]}, scoring=scoring, refit="kl", cv=GroupKFold(2)
        )
        search.fit(X, D, sample_weight=weights, groups=groups)
    train, test = next(GroupKFold(2).split(X, groups=groups))
    P = SABFGS(1.0).fit(X[train], D[train], weights[train]).predict(X[test])
    # Before 1.7, scikit-learn gives a scorer the weights only by routing.
    scored = (
        weights[test] if routing or hasattr(search, "_check_scorers_accept_sample_weight") else None
    )
    assert_allclose(
        search.cv_results_["split0_test_kl"], -metrics.kl(D[test], P, sample_weight=scored)
    )
