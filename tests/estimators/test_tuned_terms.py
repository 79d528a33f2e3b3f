"""The six methods that add a term to sa-bfgs: kept where it helps, and owned up to where not."""

import runpy
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ldlkit
from ldlkit import LDLDPA, LDLLCLR, LDLLDM, LDLLRR, SABFGS, Comparison, metrics
from ldlkit.estimators.linear.engine import own_terms
from ldlkit.estimators.registry import create

_script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "planted_terms.py"))
PLANTED, planted = _script["PLANTED"], _script["planted"]

# Exactly the model of sa-bfgs, with little noise, so that no further term can help.
_rng = np.random.default_rng(0)
X = _rng.normal(size=(90, 3))
D = np.exp(0.5 * X @ _rng.normal(size=(3, 4)) + 0.02 * _rng.normal(size=(90, 4)))
D /= D.sum(axis=1, keepdims=True)


@cache
def fitted(name, contrast=1.0):
    return create(name).fit(*planted(name, 0, contrast=contrast)[:2])


@pytest.mark.parametrize("contrast", [1.0, 0.1])
@pytest.mark.parametrize("name", PLANTED)
def test_it_beats_sa_bfgs_on_its_own_structure_however_flat_the_shares(name, contrast):
    features, shares, new, true = planted(name, 0, contrast=contrast)
    loss, model = metrics.get(PLANTED[name][2]).loss, fitted(name, contrast)
    plain = SABFGS().fit(features, shares)
    gains = loss(true, plain.predict(new)) - loss(true, model.predict(new))
    assert model.reduces_to_ is None
    assert gains.mean() > 4 * gains.std() / len(gains) ** 0.5


@pytest.mark.parametrize("name", PLANTED)
def test_the_values_shown_are_those_used(name):
    model, (features, shares, new, _) = fitted(name), planted(name, 0)
    tuned = [key for key, value in model.get_params().items() if value == "auto"]
    again = create(name, **{key: getattr(model, f"{key}_") for key in tuned}).fit(features, shares)
    assert_allclose(again.predict(new), model.predict(new), atol=2e-3)
    assert again.reduces_to_ is None


@pytest.mark.parametrize("name", PLANTED)
def test_where_its_term_is_useless_it_is_sa_bfgs_and_its_file_says_so(name, tmp_path):
    ldlkit.save(create(name).fit(X, D), tmp_path / "model.ldl")
    model = ldlkit.load(tmp_path / "model.ldl")
    assert model.reduces_to_ == "sa-bfgs"
    assert_array_equal(model.predict(X), SABFGS().fit(X, D).predict(X))


def test_what_is_given_stays_while_the_rest_is_tuned():
    model = LDLLDM(0.5, alpha_local=0.01).fit(*planted("ldl-ldm", 0)[:2])
    assert (model.alpha_, model.alpha_local_) == (0.5, 0.01)
    assert model.alpha_global_ > 0
    assert LDLLDM(alpha_local=0.01).fit(X, D).reduces_to_ is None


def test_a_given_ranking_weight_goes_with_the_papers_steepness():
    assert LDLLRR(1.0, ranking_weight=1.0).fit(X, D).steepness_ == 100


def test_a_better_order_is_not_bought_with_useless_shares(monkeypatch):
    features, shares, new, true = planted("ldl-lrr", 0, n_rows=1500, n_features=10)
    guarded = LDLDPA().fit(features, shares)
    monkeypatch.setattr(own_terms, "_SPARE_KL", np.inf)
    free = LDLDPA().fit(features, shares)
    assert guarded.ranking_weight_ < free.ranking_weight_
    most = -1.25 * SABFGS().fit(features, shares).score(new, true)
    assert -guarded.score(new, true) < most < -free.score(new, true)


def test_ldl_lclr_has_its_matrix_without_its_terms():
    """The first and the last label are the same, and each is rebuilt from both."""
    S = LDLLCLR(alpha_residual=0, alpha_rank=0).fit(X, D[:, [0, 1, 2, 3, 0]]).correlations_
    assert_allclose(S[[0, 4]][:, [0, 4]], 0.5, atol=0.1)


def test_commands_say_that_the_term_was_left_out(run):
    pd.DataFrame(np.hstack([X, D]), columns=[*"xyzabcd"]).to_csv("t.csv", index=False)
    data = "t.csv", "--labels", "a,b,c,d", "--model"
    note = "no use for the terms that ldl-ldm adds"
    assert f"{note}, so it equals sa-bfgs." in run("fit", *data, "ldl-ldm", "-o", "m.ldl").err
    assert f"{note} in 2 of 2 fits" in run("evaluate", *data, "ldl-ldm", "--folds", 2).err
    assert "no use" not in run("fit", *data, "sa-bfgs", "-o", "m.ldl", "--no-check").err


def test_a_stored_comparison_counts_the_fits_that_were_sa_bfgs(tmp_path):
    sets = {"plain": (X, D), "low rank": planted("ldl-ldm", 0, n_rows=400)[:2]}
    ldlkit.compare(["ldl-ldm", "sa-bfgs"], sets, folds=2, measures=["kl"], output=tmp_path)
    result = Comparison.load(tmp_path)
    (note,) = result.notes
    assert "ldl-ldm adds in 2 of 4 fits, so there it equals sa-bfgs" in note
    assert note in repr(result)
    ldlkit.write_comparison(tmp_path, result)
    page = " ".join((tmp_path / "tables.md").read_text(encoding="utf-8").split())
    assert all(text in page for text in (note, "| plain | 0 of 2 |", "| low rank | 2 of 2 |"))
