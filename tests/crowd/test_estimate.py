import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.neighbors import KNeighborsRegressor

import ldlkit
from ldlkit.metrics import kl

LABELS = ["a", "b", "c"]


def planted(n_items, votes, seed=0):
    """A table of counts with two features, the true shares, and the best that features can do."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_items, 2))
    P = softmax(X @ [[1, 0, -1], [0, 1, 0]], axis=1)
    amounts = rng.gamma(5 * P)
    truth = amounts / amounts.sum(axis=1, keepdims=True)
    table = pd.DataFrame(rng.multinomial(votes, truth), columns=LABELS).assign(u=X[:, 0], v=X[:, 1])
    return table, truth, P


def holds(found, truth, labels=LABELS):
    low, high = (found[[f"{name}_{end}" for name in labels]].to_numpy() for end in ("low", "high"))
    return (low <= truth) & (truth <= high)


def test_it_is_as_good_as_the_exact_posterior_and_its_intervals_hold():
    votes = np.resize([1, 3, 40], 1500)
    table, truth, P = planted(1500, votes)
    found = ldlkit.estimate(table, LABELS, "sa-bfgs", coverage=0.8)
    exact = (5 * P + table[LABELS].to_numpy()) / (5 + votes[:, None])
    assert kl(truth, found[LABELS]) < 1.03 * kl(truth, exact)
    assert holds(found, found[LABELS].to_numpy()).all()
    for n in 1, 3, 40:
        assert 0.77 < holds(found, truth)[votes == n].mean() < 0.86
    gain = (1 - np.square(exact).sum(axis=1)) / (6 + votes) ** 2
    assert np.corrcoef(found["priority"], pd.Series(-gain).rank())[0, 1] > 0.97
    assert found["n_votes"].tolist() == votes.tolist()


def test_a_model_that_memorises_cannot_count_votes_twice():
    table, truth, _ = planted(600, 3)
    data = table[["u", "v"]].to_numpy(), table[LABELS]
    assert holds(ldlkit.estimate(data, model=KNeighborsRegressor(1)), truth).mean() > 0.85


def test_without_features_a_vote_speaks_for_its_neighbours_on_a_scale():
    rng = np.random.default_rng(0)
    truth = softmax(-((np.arange(5) - rng.normal(2, 1.2, (1500, 1))) ** 2), axis=1)
    counts = pd.DataFrame(rng.multinomial(3, truth), columns=list("12345"))
    found = ldlkit.estimate(counts, list("12345"))
    assert "no features" in found.attrs["notes"][-1]
    sure = found[counts["5"] == 3].iloc[0]
    assert sure["4"] > 3 * sure["2"]


def test_knowing_who_voted_helps(crowd):
    truth, votes = crowd
    plain, knowing = (
        ldlkit.estimate(votes, item="id", vote="said", rater=rater) for rater in (None, "who")
    )
    assert kl(truth, knowing[list("123")]) < 0.9 * kl(truth, plain[list("123")])
    assert holds(knowing, truth, "123").mean() > 0.85


def test_what_varies_within_an_item_cannot_be_kept(crowd):
    with pytest.raises(ValueError, match="'who' varies within an item"):
        ldlkit.estimate(crowd[1], item="id", vote="said", keep="who")


def test_items_with_no_vote_get_the_models_answer(run):
    table, _, _ = planted(80, 3)
    table.insert(0, "id", [f"{number:03}" for number in range(80)])
    table[["id", "u", "v"]].assign(code="007").to_csv("items.csv", index=False)
    table.loc[4, LABELS] = 0
    table.loc[:69, ["id", *LABELS]].to_csv("votes.csv", index=False)
    data = "votes.csv", "--labels", "a,b,c", "--item", "id", "--join", "items.csv"
    done = run("estimate", *data, "--model", "sa-bfgs", "--keep", "id,code")
    assert "Predicted 11 items with no votes" in done.err
    assert "Skipped" not in done.err
    found = pd.read_csv(io.StringIO(done.out), dtype={"id": str, "code": str})
    assert found["id"].tolist() == table["id"].tolist()
    assert set(found["code"]) == {"007"}

    run("fit", *data, "--model", "sa-bfgs", "--no-check", "-o", "model.ldl")
    predicted = pd.read_csv(io.StringIO(run("predict", "model.ldl", "items.csv").out))
    unvoted = found["n_votes"] == 0
    np.testing.assert_allclose(found[LABELS][unvoted], predicted[LABELS][unvoted], atol=1e-6)
    assert found["priority"][unvoted].mean() < 20


@pytest.mark.parametrize("n_items", [12, 60])
def test_a_label_that_is_not_on_offer_gets_nothing(n_items):
    table, _, _ = planted(n_items, 9)
    table["has_c"] = np.arange(n_items) % 2
    table["c"] *= table["has_c"]
    found = ldlkit.estimate(table, LABELS, "sa-bfgs", available="has_{label}")
    assert (found[["c", "c_high"]] > 0).eq(table["has_c"] == 1, axis=0).all(axis=None)
    np.testing.assert_allclose(found[LABELS].sum(axis=1), 1)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda table: table[LABELS] / 3, {}, "hold shares"),
        (lambda table: planted(30, 1)[0], {}, "more than one vote"),
        (lambda table: table, {"coverage": 90}, "between 0 and 1"),
        (lambda table: table, {"split": "u"}, "does not apply"),
        (lambda table: table, {"keep": "a"}, "two columns named 'a'"),
    ],
)
def test_refusals(change, options, message):
    with pytest.raises(ValueError, match=message):
        ldlkit.estimate(change(planted(30, 3)[0]), LABELS, **options)
