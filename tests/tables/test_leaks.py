"""What is computed from the labels is left out, and all that is honest stays."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import entropy

from ldlkit import inspect, read_dataset
from ldlkit.tables.leaks import find_leaks

PARTIES = ["con", "lab", "ld", "green"]
STARS = [f"stars_{step}" for step in range(1, 6)]


def election(n=400, seed=0, swing=0.15):
    """Seats with their votes, and the shares at an election before."""
    random = np.random.default_rng(seed)
    lean = random.normal([1, 1, 0, -1], 0.7, (n, 4))
    electorate = random.integers(50_000, 80_000, n)
    cast = (electorate * random.uniform(0.5, 0.8, n)).astype(int)
    votes = pd.DataFrame(random.multinomial(cast, softmax(lean, axis=1)), columns=PARTIES)
    before = softmax(lean + random.normal(0, swing, (n, 4)), axis=1)
    return votes, pd.DataFrame(before, columns=PARTIES), electorate


def left_out(labels, **columns):
    found = inspect(labels.assign(**columns), list(labels)).columns
    return found["reason"][found["role"] == "left out"].to_dict()


VOTES, BEFORE, ELECTORATE = election()
TOTAL, WINNER = VOTES.sum(axis=1), VOTES.idxmax(axis=1)
SHARES, RANKED = VOTES.div(TOTAL, axis=0), np.sort(VOTES, axis=1)
MARGIN = RANKED[:, -1] - RANKED[:, -2]
SECOND = np.array(PARTIES)[np.argsort(VOTES.to_numpy(), axis=1)[:, -2]]
HONEST = {
    "electorate": ELECTORATE,
    "held_by": BEFORE.idxmax(axis=1),
    **BEFORE.round(4).add_prefix("last_"),
}
COMPUTED = {
    "the sum of the labels": TOTAL,
    "and a little more": TOTAL + ELECTORATE % 300,
    "the label 'lab'": VOTES["lab"].mask(VOTES.index % 50 == 0, 7),
    "'lab', as a share": SHARES["lab"].round(2),
    "'ld', as a share": SHARES["ld"].map("{:.1%}".format).mask(VOTES.index % 3 == 0),
    "'green', as a share": (100 * SHARES["green"]).astype(int),
    "'con', as a share": SHARES["con"].astype("float32"),
    "the winner's margin": MARGIN,
    "margin, as a share": (100 * MARGIN / TOTAL).round(1),
    "the winner's votes": RANKED[:, -1],
    "the share of 'con' against 'lab'": VOTES["con"] / (VOTES["con"] + VOTES["lab"]),
    "'lab', 'green'": VOTES["lab"] + VOTES["green"],
    "'con' less 'ld'": (100 * (SHARES["con"] - SHARES["ld"])).round(),
    "the entropy": entropy(VOTES, base=2, axis=1).round(3),
    "a share of 'electorate'": (100 * TOTAL / ELECTORATE).round(1),
    "'con' since 'last_con'": (SHARES["con"] - BEFORE["con"].round(4)).round(4),
    "names the winner": WINNER.map({"con": "Tory", "lab": "Red", "ld": "Whig", "green": "Eco"}),
    "the winner": WINNER.str.title() + " gain from " + BEFORE.idxmax(axis=1),
    "winner": WINNER.map(PARTIES.index),
    "names the runner-up": SECOND,
    "follows from the winner": WINNER == "con",
    "bands of the winner's margin": np.where(MARGIN / TOTAL < 0.1, "marginal", "safe"),
    "bands of the share of 'lab'": SHARES["lab"] > 0.3,
    "'green', where it won": (0.8 * VOTES["green"]).round().where(WINNER == "green", 0),
}


@pytest.mark.parametrize("reason", COMPUTED)
def test_what_is_computed_from_an_election_is_left_out(reason):
    found = left_out(VOTES, **HONEST, x_green=COMPUTED[reason])
    assert list(found) == ["x_green"]
    assert reason in found["x_green"]


@pytest.mark.parametrize("votes", [5, 2000])
def test_what_is_computed_from_ratings_is_left_out(votes):
    random = np.random.default_rng(0)
    shares = random.dirichlet([1, 1, 2, 3, 2], 300)
    counts = pd.DataFrame(
        random.multinomial(votes + random.integers(0, 3, 300), shares), columns=STARS
    )
    rated = pd.Series([np.repeat(range(1, 6), row) for row in counts.to_numpy()])
    computed = {
        "mean": rated.map(np.mean).round(2),
        "coarse_mean": rated.map(np.mean).round(1),
        "whole_stars": rated.map(np.mean).round(),
        "from_zero": rated.map(np.mean) - 1,
        "out_of_100": (20 * rated.map(np.mean)).round(1),
        "median": rated.map(np.median),
        "spread": rated.map(lambda stars: stars.std(ddof=1)).round(2),
        "n": rated.map(len),
        "top_two": rated.map(lambda stars: np.mean(stars > 3)).round(3),
        "commonest": counts.to_numpy().argmax(axis=1) + 1,
        "liked": np.where(rated.map(np.mean) > 3.5, "liked", "not so"),
    }
    critic = (shares @ np.arange(1, 6) + random.normal(0, 0.05, 300)).round(2)
    assert list(left_out(counts, critic=critic, **computed)) == list(computed)


def test_a_mean_is_found_beside_rounded_percentages():
    shares = np.random.default_rng(0).dirichlet([1, 1, 2, 3, 2], 60)
    labels = pd.DataFrame(100 * shares, columns=STARS).round()
    assert left_out(labels, x=(shares @ np.arange(1, 6)).round(2)) == {"x": "the mean rating"}


@pytest.mark.parametrize("total", [{}, {"cast": TOTAL}])
@pytest.mark.parametrize("labels", [SHARES, (100 * SHARES).round(1), (100 * SHARES).round()])
def test_the_counts_behind_shares_are_left_out(labels, total):
    counts, earlier = VOTES.add_prefix("n_"), BEFORE.mul(TOTAL, axis=0).round().add_prefix("old_")
    assert list(left_out(labels, **HONEST, **earlier, **counts, **total)) == list(counts)


def test_the_count_behind_a_single_share_is_left_out():
    table = pd.DataFrame({"share": SHARES["con"].round(3), "n": VOTES["con"], "cast": TOTAL})
    assert list(read_dataset(table, "share").X) == ["cast"]


def test_a_small_table_needs_the_winners_name():
    votes = VOTES[:30].add_prefix("votes_")
    spelt = WINNER[:30].map({"con": "Conservative", "lab": "Labour", "ld": "Liberal Democrat"})
    assert left_out(votes, won=spelt, cast=TOTAL[:30]).keys() == {"won", "cast"}


def test_a_recoding_of_the_answer_is_left_out():
    random = np.random.default_rng(0)
    answer = pd.Series(random.integers(1, 6, 200))
    recoded = {
        "reversed": 6 - answer,
        "agrees": answer > 3,
        "word": answer.map(" abcde".__getitem__),
    }
    last_year = answer.mask(random.random(200) < 0.05, 3)
    table = pd.DataFrame({"answer": answer, "last_year": last_year, **recoded})
    assert list(read_dataset(table, "answer").X) == ["last_year"]


def test_the_note_gives_the_reason_and_features_overrides():
    table = VOTES.assign(electorate=ELECTORATE, valid=TOTAL)
    assert "Left out 'valid' (the sum of the labels)" in read_dataset(table, PARTIES).notes[0]
    assert list(read_dataset(table, PARTIES, features="valid").X) == ["valid"]


@given(st.integers(0, 10**6), st.sampled_from([150, 600, 3000]), st.sampled_from([0.03, 0.1, 0.3]))
def test_the_last_result_stays_however_well_it_predicts(seed, n, swing):
    votes, before, electorate = election(n, seed, swing)
    held_by = before.idxmax(axis=1)
    honest = before.round(3).add_prefix("last_").assign(electorate=electorate.astype(float))
    honest[["con_votes", "lab_votes"]] = (
        before[["con", "lab"]].mul(votes.sum(axis=1), axis=0).round()
    )
    if (held_by != votes.idxmax(axis=1)).sum() > 1:  # or else it is the result
        honest = honest.assign(
            held_by=held_by.astype("category"), con_held=1.0 * (held_by == "con")
        )
    assert find_leaks(honest, votes) == {}


@given(
    st.integers(0, 10**6),
    st.sampled_from([3, 6, 10, 25, 80, 400]),
    st.integers(2, 6),
    st.sampled_from([0, 1, 3, 20, 1000]),
    st.sampled_from([0, 1, 5]),
)
def test_random_tables_lose_no_column(seed, n, n_labels, votes, strength):
    random = np.random.default_rng(seed)
    numbers = {
        "normal": random.normal(size=n),
        "fraction": random.random(n).round(1),
        "percent": random.integers(0, 101, n),
        "flag": random.integers(0, 2, n),
        "rare": random.random(n) < 0.03,
        "stars": random.integers(1, 6, n),
    }
    X = pd.DataFrame(numbers, dtype=float)
    scores = ((X - X.mean()) / (X.std() + 0.1)).to_numpy() @ random.normal(size=(6, n_labels))
    shares = softmax(strength * scores, axis=1)
    D = pd.DataFrame(random.multinomial(votes, shares) if votes else shares)
    assert find_leaks(X.assign(kind=pd.Categorical(random.choice(list("abc"), n))), D) == {}


@given(
    st.integers(0, 10**6), st.sampled_from([0.05, 0.1, 0.2, 0.25, 0.4]), st.sampled_from([1, 100])
)
def test_shares_that_are_linear_in_a_feature_are_no_leak(seed, slope, whole):
    random = np.random.default_rng(seed)
    for x in random.random(200), random.uniform(-1, 1, 200), 1.0 * random.integers(-1, 2, 200):
        X, yes = pd.DataFrame({"x": x}), 0.45 + slope * x
        assert find_leaks(X, whole * pd.DataFrame({"yes": yes, "no": 1 - yes})) == {}
        assert find_leaks(X, whole * pd.DataFrame({"a": yes, "b": 0.1, "c": 0.9 - yes})) == {}


def test_last_months_share_stays_although_its_digits_seldom_change():
    share = np.linspace(0.3, 0.33, 400)
    labels = pd.DataFrame({"a": share, "b": 1 - share})
    assert left_out(labels, last_month=labels["a"].shift().round(3)) == {}
    printed = (100 * labels).assign(b=lambda t: t["b"] - 20.04 - share, c=20.04 + share).round(1)
    assert left_out(printed, last_month=printed["a"].shift()) == {}


def test_a_share_is_found_beside_its_rounded_label():
    printed = (100 * SHARES).round()
    columns = {
        "finer": SHARES["con"],
        "same": printed["ld"] / 100,
        "tenths": SHARES["lab"].round(3),
    }
    assert list(left_out(printed, **columns)) == list(columns)


@pytest.mark.parametrize("noise", [0, 0.02, 0.05])
def test_a_cause_that_always_decides_the_winner_stays(noise):
    random = np.random.default_rng(0)
    urban = random.integers(0, 2, 500)
    red = 0.25 + 0.5 * urban + random.normal(0, noise, 500)
    assert left_out(pd.DataFrame({"red": red, "blue": 1 - red}), urban=urban) == {}


@pytest.mark.parametrize("name", ["Yeast_spoem", "SJAFFE", "Natural_Scene", "Emotion6", "M2B"])
def test_benchmark_sets_lose_no_column(name, benchmark_set):
    X, D = benchmark_set(name)
    assert find_leaks(pd.DataFrame(X), pd.DataFrame(D)) == {}


def test_what_raters_votes_come_to():
    random = np.random.default_rng(0)
    stars = pd.DataFrame(random.integers(1, 6, (40, 4)), columns=list("abcd"))
    computed = {name: stars.agg(name, axis=1) for name in ["min", "max", "median"]}
    computed |= {"range": np.ptp(stars, axis=1), "commonest": stars.mode(axis=1)[0]}
    honest = {"critic": (stars.mean(axis=1) + random.normal(0, 0.5, 40)).round()}
    assert inspect(stars.assign(**computed, **honest), vote=list("abcd")).features == ["critic"]
    flags = stars[list("abc")] % 2
    computed = {"soft": flags.mean(axis=1).round(2), "agreed": flags.nunique(axis=1) == 1}
    assert inspect(flags.assign(**computed, **honest), vote=list("abc")).features == ["critic"]


def test_where_only_some_parties_are_labels():
    computed = {
        "pct": (100 * SHARES["con"]).round(1),
        "first": WINNER,
        "ratio": (VOTES["con"] / VOTES["lab"]).round(2),
        "others": VOTES["ld"] + VOTES["green"],
    }
    assert set(left_out(VOTES[["con", "lab"]], cast=TOTAL, **computed, **HONEST)) == set(computed)


def test_a_short_table_needs_a_title_to_tell_the_winner_from_the_last_one():
    assert list(left_out(VOTES[:12], winner=WINNER[:12], leader=WINNER[:12])) == ["winner"]
    assert list(left_out(VOTES[:40], leader=WINNER[:40], incumbent=WINNER[:40])) == ["leader"]
