"""Rows that are sums of others are skipped, in any language; honest rows never are."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ldlkit import fit_dataset, predict_table, read_dataset
from ldlkit.tables.formats import ReadOptions, parts, read_table
from ldlkit.tables.preparation import TablePreparation

LABELS = ["ja", "nein", "egal"]


def towns(sizes=(6, 1, 9, 4), most=400):
    random = np.random.default_rng(1)
    regions = np.repeat(["Nord", "Süd", "Ost", "West"][: len(sizes)], sizes)
    table = pd.DataFrame({"region": regions, "town": [f"T{i}" for i in range(len(regions))]})
    table["people"] = random.integers(2000, 9000, len(table))
    table["age"] = random.uniform(30, 50, len(table)).round(1)
    table[LABELS] = random.integers(0, most, (len(table), 3))
    return table.assign(honest=True)


def total(rows, region, town, **cells):
    sums = rows[["people", *LABELS]].sum().to_dict()
    own = {"region": region, "town": town, "age": round(rows["age"].mean(), 1), "honest": False}
    return pd.DataFrame([sums | own | cells])[rows.columns]


def by_region(table):
    return table.groupby("region", sort=False)


TOWNS, FEW_VOTES = towns(), towns((12, 12, 12, 12), most=4)
GRAND = total(TOWNS, "Gesamt", None)
WITH_TOTALS = {
    "below": [TOWNS, GRAND],
    "on top, without a name": [total(TOWNS, None, None), TOWNS],
    "sorted into the middle": [TOWNS[:7], GRAND, TOWNS[7:]],
    "with a few votes more": [TOWNS, GRAND.assign(ja=GRAND["ja"] + 3, nein=GRAND["nein"] + 1)],
    "of the last rows, then of all": [TOWNS, total(TOWNS[-3:], "West", "Briefwahl"), GRAND],
    "after each region": [
        *(each for name, rows in by_region(TOWNS) for each in (rows, total(rows, name, "合計"))),
        GRAND,
    ],
    "before each region": [
        GRAND,
        *(each for name, rows in by_region(TOWNS) for each in (total(rows, name, None), rows)),
    ],
    "each under its own name": [
        each for name, rows in by_region(TOWNS) for each in (rows, total(rows, name, f"Σ {name}"))
    ],
    "gathered below": [
        TOWNS,
        *(total(rows, name.upper(), name.lower()) for name, rows in by_region(TOWNS)),
        GRAND,
    ],
    "gathered below shuffled rows": [
        TOWNS.sample(frac=1, random_state=0),
        *(total(rows, name, "Summe") for name, rows in by_region(TOWNS)),
    ],
    "with a blank label": [TOWNS, total(TOWNS, "Gesamt", "alle", egal=np.nan, age=np.nan)],
    "of small counts": [
        each
        for name, rows in by_region(FEW_VOTES)
        for each in (rows, total(rows, name, "Summe", people=np.nan))
    ],
}


def assert_only_honest_rows_stay(table, expected, tmp_path=None, **saving):
    source = shown = table.reset_index(drop=True).drop(columns="honest")
    if tmp_path:
        shown.to_csv(source := tmp_path / "t.csv", index=False, **saving)
    read = read_table(source, ReadOptions(), expected)
    assert list(read.frame.index - 2 * bool(tmp_path)) == list(np.flatnonzero(table["honest"]))
    assert read.skipped.get("of totals", 0) == (~table["honest"]).sum()


@pytest.mark.parametrize("where", WITH_TOTALS)
def test_totals_are_skipped_in_files_and_frames(where, tmp_path):
    table = pd.concat(WITH_TOTALS[where])
    assert_only_honest_rows_stay(table, ["ja..egal"])
    assert_only_honest_rows_stay(table, [], tmp_path, sep=";", decimal=",")


def test_totals_with_thousands_separators(tmp_path):
    table = pd.concat([TOWNS, GRAND]).drop(columns="people")
    table[LABELS] = (table[LABELS] * 7).map("{:,}".format)
    assert_only_honest_rows_stay(table, LABELS, tmp_path)


def test_a_total_under_shares_is_told_by_another_column():
    table = pd.concat([TOWNS, GRAND])
    table[LABELS] = table[LABELS].div(table[LABELS].sum(axis=1), axis=0).round(3)
    assert_only_honest_rows_stay(table, LABELS)


@pytest.mark.parametrize("margins", [["Summe"], ["Gesamt"], ["Summe", "Gesamt"]])
def test_totals_of_a_table_with_a_count_on_each_line(margins):
    wide = pd.concat([TOWNS, total(TOWNS, "", "Gesamt")][: 1 + ("Gesamt" in margins)])
    wide = wide[["town", "honest", *LABELS]]
    if "Summe" in margins:
        wide = wide.assign(Summe=wide[LABELS].sum(axis=1))
    lines = wide.melt(["town", "honest"], var_name="answer").sort_values("town", kind="stable")
    lines["honest"] &= lines["answer"] != "Summe"
    assert_only_honest_rows_stay(lines, ["town", "answer", "value"])


def test_without_labels_each_honest_row_is_predicted_and_no_other():
    table = pd.concat(WITH_TOTALS["after each region"], ignore_index=True)
    data = read_dataset(table, LABELS, features=["region", "people"])
    assert "Skipped 5 rows of totals (row 6, 8, 18, 23, 24)." in data.notes
    new = table[["region", "town", "people"]]
    result = predict_table(fit_dataset("mean", data), new, keep=["town"])
    assert result["town"].tolist() == TOWNS["town"].tolist()


def test_a_step_in_a_pipeline_keeps_every_row():
    table = pd.concat([TOWNS, GRAND])[["people", *LABELS]]
    assert len(TablePreparation().fit_transform(table)) == len(table)
    assert len(read_table(table, ReadOptions(), ()).frame) == len(table)


def test_long_tables():
    table = towns((11_000, 11_000))
    grand = total(table, "Gesamt", None)
    lone = total(table[9000:13_000], "Süd", "Summe")
    many = [table[:40], total(table[:40], "Nord", "Summe"), table[40:13_000], lone, table[13_000:]]
    for pieces in [table, grand], [table[:9000], grand, table[9000:]], [*many, grand]:
        assert_only_honest_rows_stay(pd.concat(pieces), LABELS)


def test_the_total_of_a_file_that_is_read_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 50_000)
    table = towns((2500, 2500))
    pd.concat([table, total(table, "Gesamt", None)]).to_csv(tmp_path / "t.csv", index=False)
    pieces = parts.parts_of(tmp_path / "t.csv", LABELS)
    sizes = [len(read_table(part, ReadOptions(), LABELS).frame) for part in pieces]
    assert len(sizes) > 2
    assert sum(sizes) == len(table)


def fibonacci(random, n, k):
    rows = list(random.integers(1, 50, (2, k)))
    while len(rows) < min(n, 30):
        rows.append(rows[-1] + rows[-2])
    return np.array(rows)


def votes(random, sizes, k):
    return random.multinomial(sizes, random.dirichlet(np.ones(k), len(sizes)))


HONEST = {
    "small counts": lambda random, n, k: votes(random, random.integers(1, 9, n), k),
    "one-hot": lambda random, n, k: votes(random, np.ones(n, int), k),
    "a heavy tail": lambda random, n, k: votes(random, random.lognormal(3, 2, n).astype(int), k),
    "mostly zeros": lambda random, n, k: random.integers(0, 40, (n, k)) * votes(random, [1] * n, k),
    "sevenths": lambda random, n, k: votes(random, np.full(n, 7), k) / 7,
    "round numbers": lambda random, n, k: random.choice([0, 1, 5, 10, 15, 25, 50, 100], (n, k)),
    "logarithms": lambda random, n, k: np.log(random.integers(1, 40, (n, k))),
    "equal rows": lambda random, n, k: np.outer(
        random.integers(1, 4, n), random.integers(9, 500, k)
    ),
    "doubling": lambda random, n, k: np.outer(
        [1, *2 ** np.arange(n % 30)], random.integers(1, 90, k)
    ),
    "Fibonacci": fibonacci,
    "a cycle": lambda random, n, k: np.c_[np.resize([1, 2, 3], n), random.integers(1, 30, (n, k))],
}


@pytest.mark.parametrize("kind", HONEST)
@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from([5, 8, 20, 200]), st.sampled_from([2, 3, 6]))
def test_honest_rows_stay(kind, seed, n_rows, n_labels):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(HONEST[kind](random, n_rows, n_labels)[:: random.choice([1, -1])])
    labels = list(table := table.add_prefix("label"))
    table["number"], table["step"] = np.arange(len(table)) + 1, np.linspace(0, 1, len(table))
    table["group"] = random.choice(["a", "b", "c", None], len(table))
    table["turn"] = np.resize(["first", "second", None], len(table))
    assert len(read_table(table, ReadOptions(), labels).frame) == len(table)


@given(st.integers(0, 2**32), st.sampled_from([3, 8, 300]))
def test_honest_lines_of_counts_stay(seed, most):
    random = np.random.default_rng(seed)
    lines = pd.DataFrame({"item": np.repeat(range(60), 3).astype(str), "answer": LABELS * 60})
    lines["count"] = random.multinomial(random.integers(1, most, 60), [0.2, 0.3, 0.5]).ravel()
    assert len(read_table(lines, ReadOptions(), list(lines)).frame) == len(lines)


def test_real_tables_lose_no_row(real_tables):
    for path in real_tables.glob("*.?sv"):
        assert read_table(path, ReadOptions(), ()).skipped == {}, path.name


@pytest.mark.parametrize("name", ["SJAFFE", "Emotion6", "Yeast_spo5"])
def test_benchmark_sets_lose_no_row(name, benchmark_set, tmp_path):
    X, D = benchmark_set(name)
    labels = pd.DataFrame(D).add_prefix("label")
    pd.DataFrame(X[:, :30]).join(labels).to_csv(tmp_path / "t.csv", index=False)
    assert len(read_table(tmp_path / "t.csv", ReadOptions(), list(labels)).frame) == len(D)
