import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import LABELS, towns
from sklearn import config_context
from sklearn.base import clone
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import HuberRegressor, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ldlkit
from ldlkit import LDLSF, TablePreparation, check_on_held_out, fit_dataset, predict_sets
from ldlkit.tables.formats import ReadOptions, read_table

DATA = ldlkit.read_dataset(towns(), LABELS)
RELATED = replace(DATA, weights=np.arange(1, 61) ** 2, groups=np.arange(60) % 12)
OURS = LDLSF(0.1, 0.15)
SEARCH = GridSearchCV(OURS, {"alpha_common": [0.1, 1]}, cv=GroupKFold(2))
PIPELINE = make_pipeline(TablePreparation(), StandardScaler(), OURS)


def test_it_is_a_pipeline_that_owns_its_checks():
    model = fit_dataset(OURS, DATA)
    check_on_held_out(model, DATA)
    assert "income" in model[:-1].get_feature_names_out()
    assert model.checks.review
    copy = clone(model).set_params(model__alpha_common=9)
    assert (type(copy), copy[-1].alpha_common) == (ldlkit.TableModel, 9)
    assert not copy.checks.review


@pytest.mark.parametrize("model", [OURS, PIPELINE, SEARCH])
def test_a_new_fit_forgets_the_checks(model):
    fitted = fit_dataset(model, RELATED)
    check_on_held_out(fitted, RELATED)
    assert predict_sets(fitted, DATA.X).shape == (60, 3)
    fitted.fit(DATA.X, DATA.D, **({"model__groups": RELATED.groups} if model is SEARCH else {}))
    with pytest.raises(ValueError, match="no held-out errors"):
        predict_sets(fitted, DATA.X)


@pytest.mark.filterwarnings("error")
def test_the_global_form_of_output_changes_nothing(tmp_path):
    with config_context(transform_output="pandas"):
        ldlkit.save(fit_dataset(OURS, DATA), tmp_path / "m.ldl")
        inside = ldlkit.load(tmp_path / "m.ldl").predict(DATA.X)
    assert_allclose(ldlkit.load(tmp_path / "m.ldl").predict(DATA.X), inside)


@pytest.mark.parametrize("missing", ["-1", [-1]])
def test_options_for_reading_reach_a_prediction(missing, tmp_path):
    model, path = fit_dataset(OURS, DATA), tmp_path / "new.csv"
    towns().assign(income=[-1] + [3000] * 59).to_csv(path, index=False, encoding="cp1250")
    expected = model.predict(DATA.X.assign(income=[np.nan] + [3000] * 59))
    options = {"missing": missing, "encoding": "cp1250"}
    assert_allclose(ldlkit.predict_table(model, path, **options)[LABELS], expected)
    assert_allclose(next(ldlkit.predict_parts(model, path, **options))[LABELS], expected)


def test_a_foreign_model_is_refused_by_name():
    forest = fit_dataset(RandomForestRegressor(2), DATA)
    with pytest.raises(TypeError, match="can be checked, not RandomForestRegressor"):
        check_on_held_out(forest, DATA)


class Marked(TablePreparation):
    pass


def test_the_datas_own_preparation_is_used():
    data = replace(DATA, preparation=Marked())
    search = GridSearchCV(PIPELINE, {"ldlsf__alpha_common": [0.1]}, cv=2)
    ours, pipeline, search = (fit_dataset(model, data) for model in (OURS, PIPELINE, search))
    for fitted in ours, pipeline, search.best_estimator_:
        assert type(fitted[0]) is Marked
        assert fitted[0] is not data.preparation
    assert type(PIPELINE[0]) is TablePreparation


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "model",
    [
        OURS,
        PIPELINE,
        SEARCH,
        Ridge(),
        GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=2),
        GridSearchCV(make_pipeline(TablePreparation(), Ridge()), {"ridge__alpha": [1]}, cv=2),
    ],
)
def test_weights_and_groups_arrive_with_metadata_routing(model):
    expected = fit_dataset(model, RELATED).predict(DATA.X)
    unweighted = fit_dataset(model, replace(RELATED, weights=None)).predict(DATA.X)
    assert np.abs(expected - unweighted).max() > 1e-3
    scores = ldlkit.evaluate(model, RELATED, folds=2).folds["kl"]
    with config_context(enable_metadata_routing=True):
        assert_allclose(fit_dataset(model, RELATED).predict(DATA.X), expected)
        assert_allclose(ldlkit.evaluate(model, RELATED, folds=2).folds["kl"], scores)
        compared = ldlkit.compare({"it": model}, RELATED, folds=2)
    assert_allclose(compared.scores("table", "kl")["it"], scores.iloc[::2])


@pytest.mark.filterwarnings("ignore")
def test_a_regressor_with_one_output_takes_weights_with_metadata_routing():
    with config_context(enable_metadata_routing=True):
        kl = ldlkit.evaluate(HuberRegressor(), RELATED, folds=2).folds["kl"]
    assert kl["HuberRegressor"].mean() < kl["mean"].mean()


def test_folds_reach_the_models_own_tuning():
    with config_context(enable_metadata_routing=True):
        with pytest.raises(ValueError, match="GroupKFold needs groups"):
            fit_dataset("ldlsf", DATA, folds=GroupKFold(2))
        assert fit_dataset("ldlsf", RELATED, folds=GroupKFold(2)).score(DATA.X, DATA.D) > -0.01
    with pytest.raises(TypeError, match="folds to tune on, not Ridge"):
        fit_dataset(Ridge(), DATA, folds=3)


@pytest.mark.filterwarnings("always:.*holds training rows")
@pytest.mark.parametrize(("name", "holds_rows"), [("aa-knn", True), ("ldlsf", False)])
def test_the_fit_command_says_if_the_file_holds_rows(run, name, holds_rows):
    towns().to_csv("towns.csv", index=False)
    said = run("fit", "towns.csv", "--labels", ",".join(LABELS), "--model", name, "-o", "m.ldl").err
    assert ("holds training rows" in said) == holds_rows


def test_a_search_holds_out_whole_groups():
    groups = []

    def note_groups(model, X, D):
        groups.append(set(X[:, 0]))
        return 0

    search = GridSearchCV(Ridge(), {"alpha": [1]}, cv=3, scoring=note_groups)
    data = replace(RELATED, X=RELATED.groups[:, None], weights=None)
    assert fit_dataset(search, data).cv == 3
    assert [len(held_out) for held_out in groups] == [4, 4, 4]


def test_the_fit_command_reads_its_file_once(run, tmp_path):
    towns().to_csv(tmp_path / "only-once.csv", index=False)
    opened = []
    sys.addaudithook(
        lambda event, of: event == "open" and "only-once.csv" in str(of[0]) and opened.append(of)
    )
    read_table("only-once.csv", ReadOptions(), LABELS)
    in_one_reading, labels = len(opened), ("--labels", ",".join(LABELS))
    assert run("fit", "only-once.csv", *labels, "--model", "ldlsf", "-o", "m.ldl").status == 0
    assert len(opened) - in_one_reading == in_one_reading > 0


def test_swapped_arguments_of_a_report_are_named(tmp_path):
    with pytest.raises(TypeError, match=r"write_report\(path, explanation\)"):
        ldlkit.write_report(ldlkit.explain(fit_dataset(OURS, DATA)), tmp_path / "report.html")
    with pytest.raises(TypeError, match=r"write_comparison\(folder, result\)"):
        ldlkit.write_comparison(ldlkit.compare("mean", DATA, folds=2), tmp_path)


def test_refitting_the_estimator_alone_forgets_the_calibration():
    data = ldlkit.read_dataset(towns(), LABELS)
    model, _ = ldlkit.fit_and_check("ldlsf", data)
    prepared = model[0].transform(data.X)
    assert (ldlkit.predict_sets(model[-1], prepared) == ldlkit.predict_sets(model, data.X)).all()
    model[-1].fit(prepared, data.D**3)
    assert model.checks.uncertainty is None
