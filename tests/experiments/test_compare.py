import os
from dataclasses import replace

import numpy as np
import pytest
from experiments.odd_models import Average, logged_fits
from experiments.results import numbered_rows
from numpy.testing import assert_allclose, assert_equal
from pandas.testing import assert_frame_equal
from samples import LABELS, towns
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import HuberRegressor, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import ldlkit
from ldlkit import LDLSF, Comparison, compare
from ldlkit.estimators.base import TopLabelLearner
from ldlkit.incomplete import hide_degrees
from ldlkit.workflow.held_out.adapting import fit_and_predict

DATA = numbered_rows()
FOLDS = KFold(3, shuffle=True, random_state=0)


def test_scores_are_those_of_scikit_learns_cross_validation():
    model = LDLSF(0.1, 0.15)
    result = compare([model], (DATA.X, DATA.D), folds=3)
    assert list(result.models) == ["ldlsf", "mean", "majority"]
    for measure in "kl", "zero_one_loss":
        expected = -cross_val_score(model, DATA.X, DATA.D, cv=FOLDS, scoring=ldlkit.scorer(measure))
        assert_allclose(result.scores("data", measure)["ldlsf"], expected)
        assert_allclose(result.mean(measure).loc["data", "ldlsf"], expected.mean())
        assert_allclose(result.std(measure).loc["data", "ldlsf"], expected.std())


def test_a_seeded_model_entered_twice_ties_with_the_splits_on_file(tmp_path):
    trees = ExtraTreesRegressor(3, random_state=1)
    # The third computes the same forest, but is not recognised as the same model.
    compare([trees, trees, make_pipeline(trees)], DATA, folds=3, output=tmp_path)
    result = Comparison.load(tmp_path)
    scores = result.scores("rows", "kl")
    for twin in "ExtraTreesRegressor (2)", "ExtraTreesRegressor (3)":
        assert scores[twin].tolist() == scores["ExtraTreesRegressor"].tolist()
        assert result.verdicts("kl").loc["rows", twin] == "tie"
    assert_equal(result.sets["rows"].splits, list(FOLDS.split(DATA.X)))


def test_unseeded_models_give_the_same_scores_with_any_number_of_jobs():
    models = [ExtraTreesRegressor(2), Average("random"), Average("threads"), Average("print")]
    serial, parallel = (compare(models, DATA, folds=3, n_jobs=n).folds for n in (1, 2))
    assert set(serial["status"]) == {"ok"}
    assert_frame_equal(serial.drop(columns="seconds"), parallel.drop(columns="seconds"))


def test_tuning_sees_only_training_rows(tmp_path):
    log, grid = tmp_path / "log", {"mischief": ["", "print"]}
    result = compare(Average(log=str(log)), DATA, test_size=0.25, tune={"Average": grid})
    *inner, final = (rows for _, rows in logged_fits(log))
    assert final == set(result.sets["rows"].splits[0][0])
    assert len(inner) == 2 * 3
    assert all(rows < final for rows in inner)


@pytest.mark.parametrize("measure", ["kl", "cosine"])
def test_tuning_chooses_the_best_candidate_that_can_be_fitted(measure):
    grid = {"alpha": [1e9, -1, 1.0, 1e8]}
    folds = compare({"r": Ridge()}, DATA, folds=2, measures=measure, tune={"r": grid}).folds
    assert folds["chosen"].tolist() == ["alpha=1.0"] * 2 + [""] * 4
    assert "1 of 4 candidates could not be fitted" in folds["notes"][0]


def test_a_search_space_is_found_inside_a_pipeline():
    model = make_pipeline(StandardScaler(), LDLSF(0.1, 0.15))
    result = compare(model, DATA, folds=2, tune=True, max_candidates=2)
    assert result.folds["chosen"][0].startswith("ldlsf__alpha_correlation=")
    assert "among 2 settings" in result.models["ldlsf"]


def test_a_failing_crashing_or_slow_model_stops_nothing_else(tmp_path):
    reasons = {
        "raise": "RuntimeError: no luck",
        "exit": "SystemExit: 3",
        "crash": "crashed (Killed",
        "hang": "time limit of 2 s",
        "nan": "a missing value (NaN)",
        "narrow": "shape (15, 2), but should have (15, 3)",
    }
    models = {name: Average(name, str(tmp_path / name)) for name in ["fine", *reasons]}
    with pytest.warns(UserWarning, match="6 of 9 cells did not finish"):
        result = compare(models, DATA, test_size=0.25, time_limit=2, output=tmp_path / "out")
    failures = result.failures.set_index("model")
    assert all(reason in failures.loc[name, "notes"] for name, reason in reasons.items())
    assert failures["status"].tolist() == ["failed"] * 3 + ["timed out"] + ["failed"] * 2
    assert result.mean("kl").dropna(axis=1).columns.tolist() == ["fine", "mean", "majority"]
    with pytest.raises(ProcessLookupError):
        os.kill(logged_fits(tmp_path / "hang")[0][0], 0)

    again = {name: models[name] for name in ("fine", "raise", "hang")}
    with pytest.warns(UserWarning, match="2 of 5"):
        compare(again, DATA, test_size=0.25, time_limit=2, output=tmp_path / "out")
    assert [len(logged_fits(tmp_path / name)) for name in again] == [1, 2, 1]
    assert not result.sets["rows"].outcomes["hang"][0].stands(time_limit=3)


def test_a_regressor_learns_shares_and_is_projected_with_a_note():
    counts = replace(DATA, D=DATA.D * np.arange(1, 61)[:, None])
    far = 30 * DATA.X[:5]
    with pytest.warns(UserWarning, match="projected onto the simplex"):
        _, P = fit_and_predict(Ridge(), counts, far)
    expected = ldlkit.simplex.project(Ridge().fit(DATA.X, DATA.D).predict(far))
    assert_allclose(P, expected, atol=0.011)
    assert P.min() > 0 == expected.min()


def test_a_classifier_learns_top_labels_even_if_one_never_occurs():
    D = np.insert(DATA.D, 1, 0, axis=1)
    with pytest.warns(UserWarning, match="each row's top label"):
        _, P = fit_and_predict(LogisticRegression(max_iter=999), replace(DATA, D=D), DATA.X)
    expected = LogisticRegression(max_iter=999).fit(DATA.X, D.argmax(axis=1)).predict_proba(DATA.X)
    assert_allclose(P, np.insert(expected, 1, 0, axis=1))


def test_users_estimators_on_a_table_with_weights_and_groups():
    table = towns().assign(county=np.arange(60) % 10)
    data = ldlkit.read_dataset(table, LABELS, drop="id", weight="total", group="county")
    own_preparation = make_pipeline(make_column_transformer((OneHotEncoder(), ["region"])), Ridge())
    models = {
        "ridge": Ridge(),
        "one output": HuberRegressor(),
        "no shares": RidgeClassifier(),
        "no weights": Average(),
        "pipeline": own_preparation,
        "search": GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=GroupKFold(2)),
        "search of ours": GridSearchCV(LDLSF(0.1), {"alpha_common": [0.1, 1]}, cv=2),
        "search of a pipeline": GridSearchCV(own_preparation, {"ridge__alpha": [1, 10]}, cv=2),
    }
    result = compare(models, data, test_size=0.3)
    assert result.failures.empty
    notes = result.folds.set_index("model")["notes"]
    assert "a copy was fitted for each label" in notes["one output"]
    assert "no predict_proba" in notes["no shares"]
    assert "no sample weights" in notes["no weights"]
    kl = result.mean("kl").iloc[0]
    assert max(kl["ridge"], kl["search"], kl["search of ours"]) < kl["mean"] / 2


def test_data_with_gaps_is_scored_as_by_evaluate():
    holed = replace(DATA, name="holed", D=hide_degrees(DATA.D, 0.3, random_state=0))
    result = compare("win-ldl", [DATA, holed], folds=3)
    expected = ldlkit.evaluate("win-ldl", holed, folds=3).folds
    assert result.failures.empty
    assert result.measures == expected.columns.tolist()
    for model in "win-ldl", "mean":
        assert_allclose(result.scores("holed", "kl")[model], expected.loc[model, "kl"])
    assert ["as one label" in part.size for part in result.sets.values()] == [False, True]
    with pytest.raises(ValueError, match="holed has missing shares, so 'spearman' is unknown"):
        compare("win-ldl", [DATA, holed], measures=["kl", "spearman"])
    with pytest.raises(ValueError, match="'LogisticRegression' cannot learn"):
        compare(["win-ldl", LogisticRegression()], holed)


def test_sparse_features_are_made_dense_for_a_model_that_needs_it():
    result = compare(Average(), (sparse.csr_array(DATA.X), DATA.D), folds=2)
    scores = result.scores("data", "kl")
    assert_allclose(scores["Average"], scores["mean"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": []}, "no model to compare"),
        ({"models": ["ldlfs2"]}, "Did you mean"),
        ({"models": [Ridge]}, r"Pass an instance: Ridge\(\)"),
        ({"models": [len]}, "is not a model"),
        ({"models": [LDLSF(-1)]}, "alpha_specific must be"),
        ({"models": {"mean": Ridge()}}, "belongs to a trivial predictor"),
        ({"data": []}, "no data set"),
        ({"data": towns()}, "A DataFrame is not a data set"),
        ({"data": {"short": (DATA.X[1:], DATA.D)}}, r"short: X has shape \(59, 5\)"),
        ({"data": replace(DATA, D=-DATA.D)}, "rows: D has a negative value .* in row 0"),
        (
            {"data": replace(DATA, D=DATA.D * [1, 1, np.nan])},
            "rows: It has missing .* 'ldlsf' cannot",
        ),
        ({"folds": 61}, "rows: The data has 60 rows, so it cannot be split"),
        ({"repeats": 0}, "repeats must be"),
        ({"test_size": 10}, "test_size must be"),
        ({"test_size": 0.999}, "leaves none to train on"),
        ({"measures": ["cosin"]}, "Did you mean 'cosine'"),
        ({"ties": "last"}, "ties must be"),
        ({"time_limit": 0}, "time_limit must be"),
        ({"n_jobs": 0}, "number of jobs"),
        ({"tune": {"ldlm": True}}, "no compared model 'ldlm'"),
        ({"tune": {"ldlsf": {"gamma": [1]}}}, "grid for 'ldlsf' cannot be used.*gamma"),
    ],
)
def test_bad_input_is_refused_before_any_work(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        compare(**{"models": ["ldlsf"], "data": DATA} | changes, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_subclass_needs_no_entry_in_the_catalogue():
    class First(TopLabelLearner):
        def _fit(self, data):
            self.row_ = np.eye(data.n_labels)[0]

        def _scores(self, X):
            return np.tile(self.row_, (len(X), 1))

        _distribution = _scores

    X, D = ldlkit.datasets.make_distributions(60, 3, 3, random_state=0)
    scores = ldlkit.evaluate(First(), (X, D), folds=3).scores
    assert scores["First"]["zero_one_loss"]["mean"] == pytest.approx(np.mean(D.argmax(axis=1) > 0))
