"""The classical models on awkward tables, with votes, in blocks and in files."""

import warnings

import dask.array
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from known_models import MARKET, KnownRoles, answers, market, scale
from numpy.testing import assert_allclose

from ldlkit import Dirichlet, Logit, OrderedLogit, load, save
from ldlkit.simplex import softmax
from ldlkit.training import streaming
from ldlkit.training.roles import Roles

pytestmark = pytest.mark.filterwarnings("error")
every_model = pytest.mark.parametrize("kind", [Logit, OrderedLogit, Dirichlet])

AMOUNTS, P = scale(300, 2, cuts=(-1, 1))
TABLE = pd.DataFrame(AMOUNTS, columns=["age", "income"])
SINGLE = pd.DataFrame(answers(P), columns=["low", "mid", "high"])


def overdispersed(shares, votes, precision=9, seed=0):
    amounts = np.random.default_rng(seed).gamma(precision * shares)
    return answers(amounts / amounts.sum(axis=1, keepdims=True), votes)


def with_levels(*counts):
    """Rows beyond the counts have no flag."""
    levels = np.repeat(range(len(counts) + 1), [*counts, len(TABLE) - sum(counts)])
    return TABLE.assign(**{f"town = {'abc'[j]}": 1.0 * (levels == j) for j in range(len(counts))})


def assert_same(model, other, errors=None, rtol=1e-6):
    pd.testing.assert_frame_equal(
        model.summary(errors).table, other.summary(errors).table, rtol=rtol
    )


def test_the_summary_reads_as_a_regression_table():
    model = Logit(reference="mid").fit(TABLE, SINGLE)
    lines = str(model.summary()).splitlines()
    assert lines[:3] == ["Multinomial logit", "Rows: 300", "Reference label: mid"]
    assert [line.split()[0] for line in lines[7:11]] == ["low", "(intercept)", "age", "income"]
    assert float(lines[9].split()[1]) == pytest.approx(model.coef_[0, 0], rel=1e-3)
    assert not model.coef_[1].any()
    with pytest.raises(ValueError, match="need a fit with two or more groups"):
        model.summary("clustered")
    with pytest.raises(ValueError, match="Did you mean 'mid'"):
        Logit(reference="med").fit(TABLE, SINGLE)


@every_model
def test_the_most_common_level_is_the_reference(kind):
    table = with_levels(60, 150, 90)
    model = kind().fit(table.assign(year=2020), SINGLE + 0.1)
    assert_same(model, kind().fit(table.drop(columns="town = b"), SINGLE + 0.1))
    assert model.summary().notes == [
        "Reference levels: 'town = b'.",
        "Dropped, as they never vary: 'year'.",
    ]


@pytest.mark.parametrize(
    ("counts", "reference"), [((60, 150, 89), "b or a rare one"), ((60, 150), "any other")]
)
def test_rows_with_no_level_are_the_reference_only_if_they_are_many(counts, reference):
    summary = OrderedLogit().fit(with_levels(*counts), SINGLE).summary()
    assert summary.notes == [f"Reference levels: 'town = {reference}'."]
    assert len(summary.table) == 6


@every_model
def test_a_copy_is_dropped_and_a_near_copy_named(kind):
    with pytest.warns(UserWarning, match="collinear with 'age': 'rest'"):
        model = kind().fit(TABLE.assign(rest=(100 - TABLE["age"]).round(5)), SINGLE + 0.1)
    assert_same(model, kind().fit(TABLE, SINGLE + 0.1))
    near = kind().fit(TABLE.assign(rest=TABLE["age"].round(2)), SINGLE + 0.1)
    assert near.summary().notes[0].endswith("well known: 'age', 'rest'.")


def test_a_level_with_no_vote_for_a_label_is_named_and_held():
    rare = np.isin(np.arange(300), np.flatnonzero(SINGLE["high"] == 0)[:8])
    with pytest.warns(UserWarning, match="Separation.*: 'rare' for 'high'. A normal"):
        model = Logit().fit(table := TABLE.assign(rare=1.0 * rare), SINGLE)
    found = model.summary().table
    assert found.index[found["std_error"].isna()].tolist() == [("high", "rare")]
    assert 0.01 < model.predict(table[rare])["high"].mean() < 0.1
    with pytest.warns(UserWarning, match="Separation"):
        assert_same(model, Logit().fit(table, SINGLE, np.full(300, 1e5)), rtol=1e-4)


@pytest.mark.parametrize("kind", [Logit, OrderedLogit])
def test_complete_separation_gives_no_huge_numbers(kind):
    with pytest.warns(UserWarning, match="Separation.*'age'"):
        model = kind().fit(TABLE, np.eye(3)[np.digitize(TABLE["age"], [-0.5, 0.5])])
    assert 3 < np.abs(model.coef_).max() < 15


@every_model
@pytest.mark.parametrize("place", [0, 2, 3])
def test_a_label_with_no_vote_leaves_the_others_as_they_were(kind, place):
    counts, votes = overdispersed(P, 8), np.full(300, 8)
    with pytest.warns(UserWarning, match=f"No row has a vote for '{place}'"):
        model = kind().fit(AMOUNTS, np.insert(counts, place, 0, axis=1), votes=votes)
    expected = kind().fit(AMOUNTS, counts, votes=votes).predict(AMOUNTS)
    others = np.delete(model.predict(AMOUNTS), place, axis=1)
    assert 0.1 < 300 - others.sum() < 2
    assert_allclose(others / others.sum(axis=1, keepdims=True), expected, atol=0.015)


def test_a_flag_of_one_row_gets_no_tiny_error():
    table = TABLE.assign(odd=np.eye(300)[0])
    summary = Logit().fit(table, overdispersed(P, 50) + 1).summary()
    errors = summary.table["std_error"].xs("odd", level="term")
    assert (errors > 0.4).all()
    assert "fewer than 5 rows" in summary.notes[0]


def test_terms_that_the_offers_leave_unknown_are_dropped():
    X, shares, _ = market(500)
    table = KnownRoles(MARKET.roles, [*MARKET.names, "north"])
    north = (X[:, 6] == 0) & (np.arange(500) % 2 == 0)
    summary = Logit().fit(np.column_stack([X, north]), shares, table=table).summary()
    assert summary.notes == ["Dropped, as the offers leave them unknown: 'north' for '2'."]
    assert summary.table["estimate"]["all labels", "price"] == pytest.approx(-1.5)


def test_under_a_penalty_too_a_price_has_only_its_shared_effect():
    X, shares, _ = market(200)
    model = Logit(alpha="auto").fit(X, shares, table=MARKET)
    assert not model.coef_[:, 2:].any()
    assert model.shared_coef_["price"] == pytest.approx(-1.5, abs=0.02)


def test_the_previous_result_has_one_effect():
    before = np.random.default_rng(0).dirichlet([1, 1, 1], 50)
    table = KnownRoles(Roles(previous=np.arange(3)), list("abc"))
    model = Logit().fit(700 * before, (before + 0.05) ** 0.8, table=table)
    assert model.shared_coef_ == {"log(previous + 0.05)": pytest.approx(0.8)}


@pytest.mark.parametrize("kind", [Logit, OrderedLogit])
def test_votes_count_as_far_as_their_overdispersion_warrants(kind):
    votes = np.resize([1, 3, 400], 300)
    model = kind().fit(AMOUNTS, counts := overdispersed(P, votes), votes=votes)
    rho = float(model.summary().facts["Votes"].split()[-1])
    assert rho == pytest.approx(0.1, abs=0.025)
    weighted = kind().fit(AMOUNTS, counts, votes / (1 + rho * (votes - 1)))
    assert_same(model, weighted, "classical", rtol=0.02)


def test_dirichlet_is_a_logit_where_the_votes_show_no_precision():
    model = Dirichlet().fit(TABLE, SINGLE, votes=np.ones(300))
    assert_same(model, Logit().fit(TABLE, SINGLE))
    even = Dirichlet().fit(AMOUNTS, (100 * P).round() + 1, votes=((100 * P).round() + 1).sum(1))
    assert "no more than by chance" in even.summary().notes[0]


@every_model
def test_blocks_give_the_same_table(kind, monkeypatch):
    X, shares, _ = market(900)
    D, groups = overdispersed(shares, 30) + (shares > 0), np.arange(900) % 70
    table = None if kind is OrderedLogit else MARKET
    expected = kind().fit(X, D + (table is None), groups=groups, table=table)
    monkeypatch.setattr(streaming, "_SAMPLE_ROWS", 200)
    monkeypatch.setattr(streaming, "_BLOCK_CELLS", 1)
    assert_same(kind().fit(X, D + (table is None), groups=groups, table=table), expected, rtol=1e-4)
    lazy = kind().fit(dask.array.from_array(X, (300, -1)), D + (table is None), table=table)
    assert_same(lazy, expected, "robust", rtol=1e-4)


def test_rare_levels_are_counted_in_all_blocks(monkeypatch):
    table = with_levels(8, 150, 141)
    expected = OrderedLogit().fit(table, SINGLE).summary().notes
    monkeypatch.setattr(streaming, "_SAMPLE_ROWS", 30)
    assert OrderedLogit().fit(table, SINGLE).summary().notes == expected


@every_model
def test_a_file_keeps_the_summary_and_the_mean_gradient(kind, tmp_path):
    X, shares, _ = market(300)
    counts, weights = overdispersed(shares, 30), np.linspace(0, 1, 300)
    model = kind().fit(X, counts, groups=np.arange(300) % 9, votes=counts.sum(axis=1), table=MARKET)
    save(model, tmp_path / "model.ldl")
    model, before = load(tmp_path / "model.ldl"), str(model.summary())
    assert str(model.summary()) == before
    assert model.critical_value_ == pytest.approx(2.306, abs=1e-3)  # t, for nine groups

    # To move a feature is to move the intercepts by its coefficients.
    table = model.summary().table["estimate"]
    slopes = table.xs("age", level="term")
    if kind is OrderedLogit:
        step = [-slopes.item() * (label == "cut points") for label, _ in table.index]
    else:
        step = [slopes[label] if term == "(intercept)" else 0 for label, term in table.index]
    change = weights @ (model.predict(X + 1e-6 * np.eye(7)[0]) - model.predict(X)) / 1e-6
    assert_allclose(model.mean_gradient(X, weights) @ step, change, rtol=1e-4)

    # To stretch the features is to stretch their coefficients.
    step = table * [label != "cut points" and term != "(intercept)" for label, term in table.index]
    change = weights @ (model.predict(X * (1 + 1e-6)) - model.predict(X)) / 1e-6
    assert_allclose(model.mean_gradient(X, weights) @ step.to_numpy(), change, rtol=1e-4)


@every_model
def test_too_many_features_get_a_ridge_and_no_errors(kind):
    with pytest.warns(UserWarning, match="40 features but only 30 rows"):
        model = kind().fit(*scale(30, 40))
    assert not hasattr(model, "covariance_")
    with pytest.raises(ValueError, match="penalised, so it has no standard errors"):
        model.summary()


@pytest.mark.parametrize("seed", [4, 7])
def test_dirichlet_settles_where_votes_are_many_and_hardly_overdispersed(seed):
    votes = (10 ** np.random.default_rng(seed).uniform(0, 6, 300)).astype(int)
    model = Dirichlet().fit(AMOUNTS, answers(P, votes, seed), votes=votes)
    assert_allclose(model.coef_, Logit().fit(AMOUNTS, P).coef_, atol=0.1)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**31), st.sampled_from([Logit, OrderedLogit, Dirichlet]))
def test_any_small_table_gets_modest_numbers_and_a_covariance(seed, kind):
    random = np.random.default_rng(seed)
    X = np.c_[
        random.normal(size=(40, 2)), np.eye(4)[random.choice(4, 40, p=[0.6, 0.3, 0.07, 0.03])]
    ]
    shares = softmax(X @ random.normal(0, random.choice([0, 1, 4]), (6, 4)))
    votes = random.integers(1, random.choice([2, 5, 1000]), 40)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Separation|No row has")
        model = kind().fit(X, answers(shares, votes), random.uniform(1, 50, 40), votes=votes)
    assert np.abs(model.coef_).max() < 100
    assert np.linalg.eigvalsh(model.covariance_).min() > -1e-8
