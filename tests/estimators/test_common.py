"""What every estimator must do. A newly registered one is found and tested by itself."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from ldlkit import (
    LDLM,
    SVRM,
    MeanDistribution,
    SVRRho,
    load,
    metrics,
    predict_distribution,
    save,
    scorer,
)
from ldlkit.datasets import make_distributions
from ldlkit.estimators.base import AUTO_OR_PENALTY, PENALTY, Learner
from ldlkit.estimators.registry import registered
from ldlkit.estimators.scoring import takes_gaps
from ldlkit.estimators.tuning.held_out import HeldOut

MODELS = registered(Learner)
TRIVIAL = {"mean", "majority"}
# Their random draws, least leaf sizes or ridge lattices count rows, and not weight.
COUNT_ROWS = {"boosting", "forest", "kernel-ridge"}
UNPENALISED = {"logit", "ordered-logit", "dirichlet"}
# One model for each way of tuning, which the others share with it.
TUNERS = {
    *("sa-bfgs", "ldlsf", "win-ldl", "aa-bp", "rknn-ldl"),
    *("svm", "pt-svm", "ldl-svr", "kernel-ridge", "kernel-softmax"),
}
ONE_COLUMN = "It wants a prediction of one column; see test_sparse_agrees_with_dense."
WANT_CLASSES = [
    *(f"check_classifiers_{what}" for what in ("one_label", "classes", "train")),
    *(f"check_estimator_sparse_{kind}" for kind in ("array", "matrix")),
]
GIVES_SETS = "It wants a class for each row, and not a 0/1 matrix; see test_multilabel.py."
INEXACT = "An iterative solver stops within tol, and the check wants 1e-7; see the test of weights."

X, D = make_distributions(260, 5, 4, random_state=0)
X, D, X_NEW, D_NEW = X[:160], D[:160], X[160:], D[160:]
LABELS = ["very_good", "n.a.", "so so", "=1+1"]


@pytest.fixture(params=sorted(MODELS), scope="module")
def name(request):
    return request.param


@pytest.fixture
def model(name):
    return MODELS[name]()


@pytest.fixture
def quick(name, model):
    """The model with a short training, for the tests that are not about its defaults."""
    parameters = model.get_params()
    if "n_trees" in parameters:
        model.set_params(n_trees=max(parameters["n_trees"] // 20, 2))
    if "early_stopping" in parameters:
        model.set_params(max_iter=10, early_stopping=name in TUNERS)
    if isinstance(model, LDLM | SVRM | SVRRho):  # separable rows are slow to settle
        return model.set_params(alpha=10.0, tol=0.01)
    if name in TUNERS:
        return model
    return model.set_params(**{key: 1.0 for key in ("alpha", "C") if parameters.get(key) == "auto"})


@pytest.fixture(scope="module")
def fitted(name):
    return MODELS[name]().fit(X, D)


def shares(model, rows=X_NEW):
    return np.asarray(predict_distribution(model, rows))


def assert_near(actual, expected, tolerance=0.01):
    """Equal but for where an iterative solver happened to stop."""
    assert np.abs(actual - expected).mean() < tolerance


def kl_against_constant(model, X, D, n_train):
    model.fit(X[:n_train], D[:n_train])
    constant = MeanDistribution().fit(X[:n_train], D[:n_train])
    ours, theirs = (metrics.kl(D[n_train:], shares(m, X[n_train:])) for m in (model, constant))
    return ours / theirs


def gap(model, other):
    return np.abs(shares(model) - shares(other)).mean()


def expected_failures(model):
    if not is_classifier(model):
        return {
            "check_regressor_multioutput": "It feeds negative targets, which are no shares.",
            "check_fit2d_1feature": "It flattens the target; see test_one_feature_will_do.",
            "check_estimator_sparse_array": ONE_COLUMN,
            "check_estimator_sparse_matrix": ONE_COLUMN,
        }
    if model.method.name in TRIVIAL:
        return {}
    inexact = {
        f"check_sample_weight_equivalence_on_{kind}_data": INEXACT for kind in ("dense", "sparse")
    }
    return inexact | dict.fromkeys(WANT_CLASSES * (model.task == "label set"), GIVES_SETS)


@pytest.fixture
def several_labels(monkeypatch):
    """The checks give a regressor one column, and with one label any model predicts 1."""
    as_given = estimator_checks._enforce_estimator_tags_y

    def with_three_labels(estimator, y):
        y = as_given(estimator, y)
        if is_classifier(estimator) or y.shape[1:] != (1,) or not np.isfinite(y).all():
            return y
        return np.hstack([y, np.ones_like(y), y.max() - y])

    monkeypatch.setattr(estimator_checks, "_enforce_estimator_tags_y", with_three_labels)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.usefixtures("several_labels")
def test_scikit_learn_checks(quick):
    estimator_checks.check_estimator(quick, expected_failed_checks=expected_failures(quick))


def test_it_is_at_most_three_classes_deep(model):
    assert sum(base.__module__.startswith("ldlkit") for base in type(model).__mro__) <= 3


def test_predictions_are_distributions(fitted):
    P = shares(fitted, np.vstack([X_NEW, 30 * X_NEW]))
    assert P.shape == (200, 4)
    assert P.min() >= 0
    assert_allclose(P.sum(axis=1), 1)
    if fitted.task == "top label":
        assert_array_equal(fitted.predict(X_NEW), shares(fitted).argmax(axis=1))


def test_defaults_learn(name, fitted):
    measure = metrics.zero_one_loss if is_classifier(fitted) else metrics.kl
    constant = measure(D_NEW, shares(MeanDistribution().fit(X, D)))
    assert (measure(D_NEW, shares(fitted)) < 0.7 * constant) == (name not in TRIVIAL), (
        "On linear data, defaults should cut the constant's loss by 30%."
    )


def test_a_second_fit_forgets_the_first_and_repeats_from_counts(model, fitted):
    """The totals are no weights. As powers of two, they change no digit of the shares."""
    counts = D * 2.0 ** np.random.default_rng(0).integers(0, 12, (len(D), 1))
    features, labels = X.copy(), counts.copy()
    parameters = model.get_params()
    model.fit(X[:30, :2], D[:30, :3]).fit(features, labels)
    assert_array_equal(shares(model), shares(fitted))
    assert_array_equal(features, X)
    assert_array_equal(labels, counts)
    assert model.get_params() == parameters == clone(model).get_params()


def test_a_prediction_does_not_depend_on_other_rows(fitted):
    assert_allclose(shares(fitted, X_NEW[3:4]), shares(fitted)[3:4], atol=1e-6)


def in_other_units(rows):
    return pd.DataFrame(rows * [1e6, 1, 1, 1, 1] + [0, 2000, 0, 0, 0], columns=list("abcde"))


@pytest.fixture(scope="module")
def fitted_on_a_table(name):
    return MODELS[name]().fit(in_other_units(X), pd.DataFrame(D, columns=LABELS))


def test_units_do_not_matter(fitted_on_a_table, fitted):
    assert_allclose(shares(fitted_on_a_table, in_other_units(X_NEW)), shares(fitted), atol=1e-5)


def test_reordering_labels_reorders_the_output(model, fitted):
    if model.uses_label_order:
        pytest.skip("The order matters by design.")
    order = [2, 0, 3, 1]
    assert_near(shares(model.fit(X, D[:, order])), shares(fitted)[:, order])


def test_sparse_agrees_with_dense(model, fitted):
    model.fit(sparse.csr_matrix(X), D)
    assert_allclose(shares(model, sparse.csr_matrix(X_NEW)), shares(fitted), atol=1e-5)


def test_a_weight_of_two_is_a_repeated_row_and_of_zero_an_absent_one(name, model):
    weights, pull = np.resize([2, 1, 2, 1, 1, 0, 1], len(D)), 0.7 if name in COUNT_ROWS else 0.25
    # The heavy rows lean to the last label, and those of no weight to the first.
    labels = np.where((weights == 2)[:, None], (1 - pull) * D + [0, 0, 0, pull], D)
    labels[weights == 0] = 1, 0, 0, 0
    repeated = clone(model).fit(X.repeat(weights, axis=0), labels.repeat(weights, axis=0))
    two_as_one = clone(model).fit(X[weights > 0], labels[weights > 0])
    allowed = 0.5 if name in COUNT_ROWS else 0.05
    assert gap(model.fit(X, labels, weights), repeated) < allowed * gap(two_as_one, repeated)


@pytest.fixture
def held_out_sets(monkeypatch):
    made, make = [], HeldOut.__init__
    monkeypatch.setattr(HeldOut, "__init__", lambda *a, **k: made.append(make(*a, **k)))
    return made


def test_groups_are_held_out_together(model, held_out_sets):
    """Each group's rows are near copies, and the features say nothing of a new group."""
    random, groups = np.random.default_rng(1), np.arange(150) % 25
    features = random.normal(size=(25, 30))[groups] + random.normal(0, 0.01, (150, 30))
    labels, new = random.dirichlet([2, 2, 2], 25)[groups], random.normal(size=(100, 30))
    grouped, fooled = (
        shares(clone(model).fit(features, labels, groups=given), new).std(axis=0).mean()
        for given in (groups, None)
    )
    if not held_out_sets:
        pytest.skip("It holds out no rows.")
    assert grouped < 0.5 * fooled, "Given groups, it should find that the features say nothing."


@pytest.mark.filterwarnings("ignore:LDLSCL stopped")
def test_each_term_of_the_objective_acts(name, model):
    """A term's weight is a parameter whose rule is that of a penalty."""
    weights = [
        parameter
        for parameter, rule in model.rules.items()
        if rule in (PENALTY, AUTO_OR_PENALTY) and parameter in model.get_params()
    ]
    if not weights:
        pytest.skip("It has no term of its own.")
    if name == "ldl-scl":  # its other terms act through the codes' effects
        model.set_params(alpha_effects=0.1, max_iter=30)
    if is_classifier(model) and "alpha" in model.get_params():
        model.set_params(alpha=1.0, tol=1e-4)  # a weight also scales the values of alpha to try
    for parameter in weights:
        strong = max(model.search_space.get(parameter, [10.0]))
        off, on = (clone(model).set_params(**{parameter: w}).fit(X, D) for w in (0.0, strong))
        assert gap(off, on) > (2e-3 if is_classifier(model) else 1e-6), parameter


def test_one_column_of_shares_means_the_share_and_its_rest(quick):
    table = pd.DataFrame({"yes": D[:60, 0], "not yes": 1 - D[:60, 0]})
    expected = shares(clone(quick).fit(X[:60], table))
    assert quick.fit(X[:60], table[["yes"]]).label_names_.tolist() == ["yes", "not yes"]
    assert_array_equal(shares(quick), expected)


def test_one_feature_will_do(model):
    assert shares(model.fit(X[:10, :1], D[:10]), X_NEW[:, :1]).shape == (100, 4)


def test_constant_features_give_the_target(model):
    model.fit(np.ones((20, 2)), np.tile([0.8, 0.2], (20, 1)))
    assert_allclose(shares(model, np.ones((1, 2))), [[0.8, 0.2]], atol=2e-3)


def test_a_label_that_is_often_zero(name, model):
    features, labels = make_distributions(400, 4, 3, random_state=1)
    labels[np.argsort(labels[:, 0])[:133], 0] = 0
    assert (kl_against_constant(model, features, labels, 300) < 0.99) == (name not in TRIVIAL)
    assert np.isfinite(metrics.kl(labels, shares(model, features), floor=0))


@pytest.mark.parametrize(
    ("n_train", "n_features", "signal"), [(200, 20, 0), (40, 300, 0), (40, 300, 0.3)]
)
def test_defaults_do_not_overfit(name, model, n_train, n_features, signal):
    data = make_distributions(
        n_train + 500, n_features, 4, signal=signal, noise=0.6, random_state=2
    )
    ratio = kl_against_constant(model, *data, n_train)
    if name in UNPENALISED and n_features < n_train:  # maximum likelihood, by design
        n_slopes = model.coef_.size - n_features * (name != "ordered-logit")
        assert ratio == pytest.approx(1 + n_slopes / (3 * n_train), abs=0.05)
    else:
        assert ratio < 1.05, "On noise, defaults should lose under 5% to the constant."


def test_pipeline_and_grid_search(quick):
    space = {
        f"{type(quick).__name__.lower()}__{k}": v[:2]
        for k, v in list(quick.search_space.items())[:1]
    }
    pipeline = make_pipeline(StandardScaler(), quick)
    search = GridSearchCV(pipeline, space, scoring=scorer("kl"), cv=2, error_score="raise")
    search.fit(X, D[:, :2])  # with two labels, scikit-learn's own scorers pass only one column
    assert -1 < search.best_score_ < 0
    assert shares(search).shape == (100, 2)


def test_search_space_holds_valid_values(model):
    for parameter, values in model.search_space.items():
        for value in values:
            changed = clone(model).set_params(**{parameter: value})
            changed._check_parameters()
            assert changed.get_params()[parameter] == value


def test_names_survive_fit_save_and_load(fitted_on_a_table, tmp_path):
    save(model := fitted_on_a_table, tmp_path / "model.ldl")
    new = in_other_units(X_NEW).set_axis(range(7, 107))
    expected = predict_distribution(model, new)
    assert list(expected.columns) == LABELS
    assert expected.index.equals(new.index)
    for copy in load(tmp_path / "model.ldl"), pickle.loads(pickle.dumps(model)):
        assert type(copy) is type(model)
        assert copy.get_params() == model.get_params()
        assert vars(copy).keys() == vars(model).keys()
        pd.testing.assert_frame_equal(predict_distribution(copy, new), expected)
    truth = pd.DataFrame(D_NEW, columns=LABELS)
    assert model.score(new, truth[LABELS[::-1]]) == model.score(new, truth)


def with_cell(values, value):
    changed = values.astype(object if isinstance(value, str) else float)
    changed[7, 2] = value
    return changed


@pytest.mark.parametrize(
    ("features", "labels", "options", "message"),
    [
        (X, with_cell(D, -0.2), {}, "negative.*row 7, column 2"),
        (X, with_cell(D, np.inf), {}, "infinite.*row 7, column 2"),
        (X, with_cell(D, np.nan), {}, "missing.*row 7, column 2"),
        (X, D * (np.arange(160) != 7)[:, None], {}, "only zeros in row 7"),
        (X, D[:-1], {}, "160 rows but D has 159"),
        (X, D[:, :, None], {}, r"shape is \(160, 4, 1\)"),
        (X[:2], [[1, 0], [1, 0, 0]], {}, "3 values in row 1"),
        (with_cell(X, np.nan), D, {}, "NaN.*row 7, column 2"),
        (with_cell(X, "n/a"), D, {}, "'n/a'.*row 7, column 2"),
        (sparse.csr_array(with_cell(X, np.inf)), D, {}, "inf.*row 7, column 2"),
        (pd.DataFrame(with_cell(X, np.nan), columns=list("abcde")), D, {}, "row 7, column 'c'"),
        (X, D, {"sample_weight": with_cell(X**2, -1)[:, 2]}, "negative.*row 7"),
        (X, D, {"groups": [1, 2]}, "160 rows"),
        (pd.DataFrame(X), pd.DataFrame(D)[::-1], {}, "X and D have the same row names in another"),
        (X, D, {"folds": ShuffleSplit(20)}, "each row at most once"),
        (X, D, {"folds": ShuffleSplit(1, test_size=4)}, "test 5 rows or more"),
    ],
)
def test_bad_input_names_the_place(model, features, labels, options, message):
    if takes_gaps(model) and message.startswith("missing"):
        pytest.skip("A missing share is what this model is for.")
    with pytest.raises(ValueError, match=message):
        model.fit(features, labels, **options)
    with pytest.raises(NotFittedError):
        predict_distribution(model, X)


@pytest.mark.filterwarnings("ignore:SAIIS stopped")
def test_a_far_feature_among_sparse_ones_loses_no_digits(name, quick):
    """As an order number or a time in seconds does, beside many flags."""
    # So few rows can be fitted exactly, which takes these methods long at their weakest penalties.
    if alpha := {"ldlm": 1e4, "svrm": 1e4, "svr-rho": 300.0}.get(name):
        quick.set_params(alpha=alpha, tol=1e-3)
    flags, labels = make_distributions(60, 450, 3, density=0.03, random_state=0)
    count = np.argsort(np.argsort(labels[:, 0]))[:, None]
    near, far = (sparse.hstack([flags, count + start], format="csr") for start in (1e4, 1e11))
    expected = shares(clone(quick).fit(near, labels), near)
    assert_near(shares(quick.fit(far, labels), far), expected, 2e-3)
