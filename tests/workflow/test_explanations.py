import base64
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from browser import rendered_dom
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from samples import LABELS, towns

import ldlkit
from ldlkit import explain, explain_row, fit_dataset, plots, read_dataset
from ldlkit.workflow.explanations.importance import _with_each_swapped
from ldlkit.workflow.explanations.view import ModelView

DATA = read_dataset(towns(200), LABELS)


@pytest.mark.parametrize("name", ["ldlsf", "ldlm"])
def test_effects_have_the_planted_direction(name):
    effects = explain(fit_dataset(name, DATA)).effects
    assert effects.index[0] == "income"
    assert effects.loc["income", "yes"] > 0 > effects.loc["income", "no"]
    assert_allclose(effects.sum(axis=1), 0, atol=1e-9)


def test_ldlsf_effects_are_in_the_users_units():
    explanation = explain(fit_dataset("ldlsf", DATA))
    step = explanation.features.loc["income", "step"]
    assert step == 700
    assert_allclose(
        explanation.effects.loc["income"], [step / 10_000, -step / 10_000, 0], atol=0.003
    )
    assert re.fullmatch("(only|mainly) yes, no", explanation.summary()["matters to"][0])


def test_a_rows_contributions_add_up_to_its_prediction():
    model = fit_dataset("ldlsf", DATA)
    row = DATA.X["income"].argmax()
    reasons = explain_row(model, DATA.X, row)
    assert_allclose(reasons.average + reasons.contributions.sum(), model.predict(DATA.X)[row])
    above_average = (
        DATA.X["income"].iloc[row] - DATA.X["income"].fillna(DATA.X["income"].median()).mean()
    )
    assert reasons.contributions.loc["income", "yes"] == pytest.approx(
        above_average / 10_000, rel=0.1
    )
    assert reasons.values["region"] == DATA.X["region"].iloc[row]


def test_columns_swapped_in_blocks_give_the_shares_of_swapping_one_at_a_time(monkeypatch):
    monkeypatch.setattr("ldlkit.workflow.explanations.importance._CELLS_AT_ONCE", 1)
    view = ModelView.of(fit_dataset("sa-bfgs", DATA))
    X = np.tile(view.prepare(DATA.X), (3, 1))
    for part, P in zip(view.columns.values(), _with_each_swapped(view, X, X[::-1]), strict=True):
        swapped = X.copy()
        swapped[:, part] = X[::-1, part]
        assert_allclose(P, view.shares(swapped))


def test_permutation_importance_goes_by_the_users_columns():
    importance = explain(fit_dataset("ldlsf", DATA), DATA).importance
    assert list(importance.index[:2]) == ["income", "region"]
    assert importance["coastal"] == pytest.approx(0, abs=1e-4)


def test_plots_draw_on_the_given_axes():
    explanation = explain(fit_dataset("ldlsf", DATA), DATA)
    review, axes = explanation.review, Figure().subplots(5)
    assert plots.predicted_vs_true(review, "no", ax=axes[0]).get_title() == "no"
    assert review.counts[1].sum() == len(DATA)
    assert_allclose(*plots.calibration(review, ax=axes[1]).lines[0].get_data(), atol=0.01)
    assert len(plots.worst_rows(review, ax=axes[2]).patches) == 2 * 10 * 3
    assert "income" in plots.feature_map(explanation, ax=axes[3]).get_yticklabels()[0].get_text()
    assert plots.importance(explanation, ax=axes[4]) is axes[4]


def test_the_report_is_self_contained_and_names_stay_text(tmp_path):
    names = {"yes": "<b>", "no": "=1+1", "maybe": "$x$", "income": "<script>alert(1)</script>$^$"}
    data = read_dataset(towns().rename(columns=names), ["<b>", "=1+1", "$x$"])
    model = fit_dataset("ldlsf", data)
    ldlkit.write_report(tmp_path / "report.html", explain(model), ldlkit.evaluate("ldlsf", data))

    page = rendered_dom(tmp_path / "report.html", tmp_path)
    assert "&lt;b&gt;, =1+1, $x$" in page
    assert not re.search("<(b|script)>", re.sub('alt="[^"]*"', "", page))
    for heading in "Constant predictor", "Predicted against true", "Calibration", "The worst rows":
        assert heading in page
    sources = re.findall('(?:src|href)="([^"]*)"', page)
    assert len(sources) == 6
    assert all(source.startswith("data:image/svg+xml;base64,") for source in sources)
    drawn = ElementTree.fromstring(base64.b64decode(sources[0].split(",")[1]))
    assert {"<b>", "=1+1", "$x$"} <= set(drawn.itertext())


def test_a_model_without_features_still_gets_a_report(tmp_path):
    model = ldlkit.MeanDistribution().fit(pd.DataFrame({"x": np.arange(3)}), np.eye(3))
    ldlkit.write_report(tmp_path / "report.html", explain(model))
    assert "gives every row the same shares" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("name", ["ldlsf", "sa-bfgs", "forest"])
def test_a_level_is_set_against_the_other_levels(name):
    table = pd.DataFrame({"side": ["north", "south"] * 50, "a": [20, 45] * 50, "b": [80, 55] * 50})
    effects = explain(fit_dataset(name, read_dataset(table, ["a", "b"]))).effects
    expected = {"side = south": 0.25, "side = north": -0.25}[effects.index.item()]
    assert effects["a"].item() == pytest.approx(expected, abs=0.01)
