"""A number that counts the rows is left out. One that counts days, in any language, is not."""

import numpy as np
import pandas as pd
import pytest

from ldlkit import inspect

LABELS = ["dead", "alive"]


def experiment(n=60):
    random = np.random.default_rng(0)
    dead = random.binomial(20, np.linspace(0.1, 0.9, n))
    return pd.DataFrame({"x": random.normal(size=n), "dead": dead, "alive": 20 - dead})


def stays(name, table, labels=LABELS):
    return name in inspect(table.assign(**{name: range(1, len(table) + 1)}), labels).features


@pytest.mark.parametrize("n", [30, 400])
def test_a_trend_that_no_sorting_explains_is_honest(n):
    assert stays("Tag", experiment(n))
    assert not stays("Tag", experiment(n).sample(frac=1, random_state=0))
    assert not stays("Tag", experiment(n).sort_values("dead"))
    assert not stays("Nr", experiment(n))


def test_a_trend_that_comes_of_sorting_by_another_column():
    assert not stays("lfd", experiment().assign(site=np.repeat(["b", "c", "a"], 20)))
    assert not stays("lfd", experiment().assign(x=np.geomspace(1, 9, 60)))


def test_a_rank_by_the_labels_gives_them_away():
    assert not stays("Rank", experiment(12).sort_values("alive"))
    assert stays("Rank", experiment())


def test_the_only_feature():
    assert stays("t", experiment()[LABELS].sort_values("dead"))
    assert not stays("Nr", experiment()[LABELS])


def test_a_short_table():
    assert stays("Dosis", experiment(12).sort_values("dead"))
    answers = experiment(12)[["x"]].assign(pet=np.repeat(["dog", "cat", "fox"], 4))
    assert not stays("lfd", answers, "pet")
    assert stays("lfd", answers.sort_values("x"), "pet")
