import numpy as np
import pandas as pd
import pytest

import ldlkit
from ldlkit.tables.columns.category import CategoryColumn


def books(signal):
    """Forty authors of eight books each, forty of two, and 600 of one."""
    random = np.random.default_rng(0)
    author = np.repeat(np.arange(680), [8] * 40 + [2] * 40 + [1] * 600)
    good = 0.5 + signal * random.uniform(-0.4, 0.4, 680)[author] + random.uniform(-0.1, 0.1, 1000)
    names = [f"Writer {chr(65 + i // 26 % 26)}{chr(97 + i % 26)}{'z' * (i // 676)}" for i in author]
    pages = random.normal(300, 50, 1000)
    return pd.DataFrame({"author": names, "pages": pages, "good": good, "bad": 1 - good})


@pytest.mark.parametrize("signal", [0, 1])
def test_mostly_distinct_levels_are_used_where_they_carry_signal(signal):
    data = ldlkit.read_dataset(books(signal), ["good", "bad"])
    assert ("author" in data.X) == bool(signal)


def test_the_names_of_rare_levels_are_not_saved_but_still_count(tmp_path):
    table = books(1)
    model = ldlkit.fit_dataset("sa-bfgs", ldlkit.read_dataset(table, ["good", "bad"]))
    ldlkit.save(model, path := tmp_path / "model.ldl")
    saved = path.read_bytes().lower()
    shown = table["author"].map(lambda name: name.lower().encode() in saved)
    assert shown[:320].all()
    assert not shown[320:].any()
    pairs = table[320:400]
    predicted = np.asarray(ldlkit.load(path).predict(pairs[["author", "pages"]]))
    assert np.corrcoef(predicted[:, 0], pairs["good"])[0, 1] > 0.9


def test_a_stored_level_wins_over_the_words_for_blank():
    column = CategoryColumn("g", ["#ref!", "a"], ["#REF!", "a"])
    flags = column.encode(pd.Series(["#REF!", "a", "#VALUE!"], name="g"))
    assert (flags @ np.array([1, 2])).tolist() == [1, 2, 0]
