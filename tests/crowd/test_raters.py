import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import ldlkit
from ldlkit.crowd.agreement import alphas

BY_RATER = {"item": "id", "vote": "said", "rater": "who"}


@given(arrays(int, st.tuples(st.integers(2, 8), st.just(4)), elements=st.integers(0, 3)))
def test_alpha_equals_an_independent_package(counts):
    krippendorff = pytest.importorskip("krippendorff")
    paired = counts[counts.sum(axis=1) > 1]
    assume(len(paired) > 1 and np.count_nonzero(paired.sum(axis=0)) > 1)
    positions = np.array([-2, 0, 1, 7])
    for level, alpha in alphas(counts.astype(float), positions, 0.95)["alpha"].items():
        assert alpha == pytest.approx(
            krippendorff.alpha(None, counts, positions, level_of_measurement=level), abs=1e-9
        )


def test_alphas_interval_holds():
    """Two votes on an item with the shares Dirichlet(a) have the correlation 1 / (1 + sum a)."""
    rng = np.random.default_rng(0)
    samples = rng.multinomial(rng.integers(1, 6, 80), rng.dirichlet([1, 0.5, 0.5], (300, 80)))
    found = pd.concat(alphas(counts.astype(float), None, 0.9) for counts in samples)
    assert 0.85 < ((found["low"] < 1 / 3) & (found["high"] > 1 / 3)).mean() < 0.95


def test_careless_and_leaning_raters_are_found_and_no_others(crowd):
    found = ldlkit.raters(crowd[1], **BY_RATER)
    table = found.table
    assert dict(table["finding"][table["finding"] != ""]) == {
        "r0": "careless",
        "r1": "careless",
        "r2": "leans",
    }
    assert (table["reliability"][["r0", "r1"]] < 0.25).all()
    assert (table["reliability"].drop(["r0", "r1"]) > 0.85).all()

    tilted = crowd[0] * [1, 1, 6]
    change = (tilted / tilted.sum(axis=1, keepdims=True) - crowd[0]).mean(axis=0)
    r2 = table.loc["r2"]
    assert r2["leans_to"] == "3"
    assert r2["leaning_low"] < change[2] < r2["leaning_high"] < r2["leaning_low"] + 0.15
    assert r2["shift_low"] < change @ [1, 2, 3] < r2["shift_high"]
    np.testing.assert_allclose(found.leanings.loc["r2"], change, atol=0.05)


def test_raters_of_different_batches_of_items_do_not_lean():
    rng = np.random.default_rng(1)
    truth = np.r_[rng.dirichlet([2, 0.5], 300), rng.dirichlet([0.5, 2], 300)]
    items = np.repeat(np.arange(600), 3)
    said = np.where(rng.random(1800) < truth[items, 0], "yes", "no")
    votes = pd.DataFrame({"id": items, "who": np.arange(1800) % 3 + items // 300 * 3, "said": said})
    assert not ldlkit.raters(votes, **BY_RATER).table["finding"].any()
    shares = ldlkit.estimate(votes, **BY_RATER)["yes"]
    assert shares[:300].mean() - shares[300:].mean() > 0.45


def test_every_layout_gives_the_same(crowd):
    votes = crowd[1].iloc[:800]
    wide = votes.pivot(index="id", columns="who", values="said")
    long, by_column = ldlkit.raters(votes, **BY_RATER), ldlkit.raters(wide, vote=list(wide))
    nameless = ldlkit.raters(pd.crosstab(votes["id"], votes["said"]), ["1", "2", "3"])
    pd.testing.assert_frame_equal(long.alpha, by_column.alpha)
    pd.testing.assert_frame_equal(long.alpha, nameless.alpha)
    pd.testing.assert_frame_equal(long.leanings, by_column.leanings, check_like=True)
    assert nameless.table.empty
    assert list(ldlkit.raters(votes, ordered=False, **BY_RATER).alpha.index) == ["nominal"]


def test_a_rater_with_nobody_to_compare_with_is_not_judged(crowd):
    alone = pd.DataFrame({"id": range(5000, 5050), "who": "hermit", "said": 3})
    found = ldlkit.raters(pd.concat([crowd[1][:400], alone], ignore_index=True), **BY_RATER)
    assert found.table.loc["hermit"].dropna().tolist() == [50, ""]
    assert "50 items with a single vote" in found.notes[-1]


def test_no_votes_or_one_are_no_grounds_for_a_finding(crowd):
    votes = crowd[1][:200]
    assert not ldlkit.raters(votes.assign(who=range(200)), **BY_RATER).table["finding"].any()
    wide = votes.pivot(index="id", columns="who", values="said").assign(absent=None)
    assert ldlkit.raters(wide, vote=list(wide)).table.loc["absent"].dropna().tolist() == [0, ""]


def test_the_command(run, crowd, tmp_path):
    crowd[1].to_csv("votes.csv", index=False)
    command = "raters", "votes.csv", "--item", "id", "--vote", "said"
    shown = run(*command, "--rater", "who", "-o", "raters.csv")
    assert shown.out.count("careless") == 2
    assert len(written := pd.read_csv("raters.csv", index_col="rater")) == 12
    content = json.loads(run(*command, "--rater", "who", "--json").out)
    assert f"{content['alpha']['ordinal']['alpha']:.3f}" in shown.out
    assert content["leanings"]["r2"]["3"] == pytest.approx(written.loc["r2", "leaning_to_3"])
    assert "name them with --rater" in run(*command, "-o", "raters.csv").err
