import re

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import LABELS, towns

from ldlkit import explain, explain_row, fit_dataset, read_dataset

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
    assert step == 200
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


def test_permutation_importance_goes_by_the_users_columns():
    importance = explain(fit_dataset("ldlsf", DATA), DATA).importance
    assert list(importance.index[:2]) == ["income", "region"]
    assert importance["coastal"] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("name", ["ldlsf", "sa-bfgs", "forest"])
def test_a_level_is_set_against_the_other_levels(name):
    table = pd.DataFrame({"side": ["north", "south"] * 50, "a": [20, 45] * 50, "b": [80, 55] * 50})
    effects = explain(fit_dataset(name, read_dataset(table, ["a", "b"]))).effects
    expected = {"side = south": 0.25, "side = north": -0.25}[effects.index.item()]
    assert effects["a"].item() == pytest.approx(expected, abs=0.01)
