"""What a table's model learns of each column: wild cells, codes, and no cell to give away."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, rel_entr
from sklearn import config_context

import ldlkit
from ldlkit import LDLSF, TablePreparation, fit_dataset, predict_table, read_dataset
from ldlkit.tables.cells.extent import Extent, may_have_wild

LABELS = ["a", "b"]


def voted(scores, **columns):
    a = np.random.default_rng(9).binomial(200, expit(scores))
    return pd.DataFrame(columns).assign(a=a, b=200 - a)


def kl(model, table):
    shares = table[LABELS].to_numpy() / 200
    return rel_entr(shares, predict_table(model, table)[LABELS]).sum(axis=1).mean()


@pytest.mark.parametrize("model", [LDLSF(1e-4, 1e-4), "sa-bfgs", "aa-knn"], ids=str)
@pytest.mark.parametrize(
    ("centre", "spread", "wild"), [(0, 1, -999), (0, 1, 1e30), (50, 15, 999), (2000, 8, 0)]
)
def test_one_wild_cell_does_no_harm_and_is_named(model, centre, spread, wild):
    x, z = np.random.default_rng(0).normal(size=(2, 600))
    table = voted(0.6 * x + 0.3 * z, x=centre + spread * x, z=z)
    clean, test = table[:300], table[300:]
    data = read_dataset(clean.assign(x=clean["x"].mask(clean.index == 7, wild)), LABELS)
    assert "(row 7) in 'x' as blank" in data.notes[0]
    best = kl(fit_dataset(model, read_dataset(clean, LABELS)), test)
    assert kl(fit_dataset(model, data), test) < 1.1 * best


@pytest.mark.parametrize(("times", "becomes"), [(2, "itself"), (8, "the top"), (40, "the median")])
def test_a_cell_beyond_a_long_tail(times, becomes):
    towns = np.random.default_rng(0).lognormal(10, 1.5, 300)
    X = pd.DataFrame({"people": [*towns, times * towns.max()]})
    expected = {"itself": 2 * towns.max(), "the top": towns.max(), "the median": np.median(towns)}
    assert TablePreparation().fit_transform(X)[-1, 0] == pytest.approx(expected[becomes], rel=0.14)


def test_a_code_that_recurs_is_a_blank_with_its_flag():
    X = pd.DataFrame({"stars": [1, 2, 3, 4, 5] * 8 + [-999] * 6})
    assert TablePreparation().fit_transform(X)[[0, -1]].tolist() == [[1, 0], [3, 1]]


def test_a_filler_date_is_a_blank():
    days = pd.date_range("2023-01-01", periods=41).strftime("%Y-%m-%d").tolist()
    data = read_dataset(voted(np.zeros(42), day=[*days, "1900-01-01"]), LABELS)
    assert "1900-01-01 (row 41) in 'day' as blank" in data.notes[0]
    encoded = data.preparation.fit_transform(data.X)
    assert_array_equal(encoded[-1], encoded[20])


HONEST = {
    "normal": lambda random, n: random.normal(size=n),
    "incomes": lambda random, n: random.lognormal(10, 0.8, n),
    "populations": lambda random, n: random.lognormal(10, 1.5, n).round(),
    "rare flags": lambda random, n: 1.0 * (random.random(n) < 0.01),
    "mostly zero": lambda random, n: (random.random(n) < 0.05) * random.exponential(100, n),
    "doses": lambda random, n: random.choice([0.0, 1, 10, 100], n),
    "counts": lambda random, n: 1.0 * random.poisson(0.1, n),
}


@pytest.mark.parametrize("shape", HONEST)
def test_honest_columns_stay_as_they_are(shape):
    columns = [HONEST[shape](np.random.default_rng(seed), 300) for seed in range(100)]
    changed = sum(not np.array_equal(Extent.of(each).tamed(each), each) for each in columns)
    assert changed <= 2 * (shape == "populations")


@pytest.mark.parametrize("seed", range(10))
def test_every_cell_that_is_tamed_is_also_named(seed):
    random = np.random.default_rng(seed)
    for draw in HONEST.values():
        values = draw(random, int(random.choice([10, 300, 9000]))) * 10.0 ** random.integers(-9, 9)
        values[random.integers(0, len(values), 2)] = random.standard_cauchy(2) * 99 * values.max()
        extent = Extent.of(values)
        assert may_have_wild(values) or not extent.is_wild(values).any()
        assert not extent.fences or not extent.beyond(extent.tamed(values), 0).any()


def numbers_in(node):
    if isinstance(node, dict | list):
        parts = node.values() if isinstance(node, dict) else node
        return [number for part in parts for number in numbers_in(part)]
    return [node] if isinstance(node, int | float) and not isinstance(node, bool) else []


def test_a_model_file_holds_no_extreme_or_middle_cell(tmp_path):
    random = np.random.default_rng(0)
    days = random.choice(np.arange(18_000, 19_000), 101, replace=False)
    columns = {"pay": random.lognormal(10, 1, 101), "age": random.integers(20, 71, 101)}
    table = voted(np.zeros(101), **columns, day=pd.to_datetime(days, unit="D"))
    ldlkit.save(fit_dataset("mean", read_dataset(table, LABELS)), tmp_path / "m.ldl")
    with zipfile.ZipFile(tmp_path / "m.ldl") as archive:
        stored = numbers_in(json.loads(archive.read("model.json")))
    secrets = [*columns["pay"], columns["age"].min(), columns["age"].max(), days.min(), days.max()]
    assert not np.isclose(np.array(stored)[:, None], secrets, rtol=1e-9).any()


@pytest.mark.parametrize("codes", [np.arange(1, 61), np.arange(10_001, 95_000, 1417)])
def test_codes_that_recur_are_learned_as_well_as_categories(codes):
    random = np.random.default_rng(0)
    which = random.integers(0, 60, 900)
    table = voted(random.normal(0, 0.5, 60)[which], area=codes[which])
    guessed, told = (
        fit_dataset(LDLSF(1e-5, 1e-5), read_dataset(table[:600], LABELS, **options))
        for options in ({}, {"categorical": "area"})
    )
    assert kl(guessed, table[600:]) < 1.05 * kl(told, table[600:])
    assert f"area = {codes[0]}" in ldlkit.explain(guessed).effects.index


@pytest.mark.parametrize("seed", range(5))
def test_whole_numbers_with_smooth_effects_get_no_levels(seed):
    random = np.random.default_rng(seed)
    age, year = random.integers(18, 80, 3000), random.integers(1990, 2021, 3000)
    stars, visits = random.integers(0, 11, 3000), random.poisson(4, 3000)
    price = random.choice(random.integers(10_000, 99_999, 60), 3000)
    scores = (
        price / 30_000 + ((age - 45) / 25) ** 2 + (year > 2008) - np.log1p(visits) + (stars - 5) / 9
    )
    table = voted(scores, age=age, year=year, stars=stars, visits=visits, price=price)
    assert TablePreparation().fit_transform(table.iloc[:, :5], table[LABELS]).shape[1] == 5


def test_pandas_output_with_many_levels():
    shops = np.arange(1500) % 300
    data = read_dataset(voted(shops % 3 - 1, shop=[f"s{shop}" for shop in shops]), LABELS)
    flags = TablePreparation().fit_transform(data.X).toarray()
    assert_array_equal(
        TablePreparation().set_output(transform="pandas").fit_transform(data.X), flags
    )
    expected = fit_dataset(LDLSF(1e-4, 1e-4), data).predict(data.X)
    with config_context(transform_output="pandas"):
        assert TablePreparation().fit_transform(data.X)["shop = s7"].sum() == 5
        model = fit_dataset(LDLSF(1e-4, 1e-4), data)
        assert_allclose(model.predict(data.X), expected)
        assert_allclose(predict_table(model, data.X)[LABELS], expected)
        assert "shop = s0" in ldlkit.explain(model).effects.index


NEW_KIND = """
from dataclasses import dataclass
import numpy as np
from ldlkit.tables.columns.base import Column, Feature, column_kind

@column_kind("colour")
@dataclass(frozen=True)
class ColourColumn(Column):
    @classmethod
    def recognises(cls, cells):
        return cells.astype(str).str.fullmatch("#[0-9a-f]{2}").all()

    @classmethod
    def learn(cls, cells, shares):
        return cls(cells.name)

    def features(self):
        return [Feature(f"{self.name} (grey)")]

    def encode(self, cells):
        return np.array([[int(cell[1:], 16)] for cell in cells], float)
"""
USE = """
import pandas as pd, ldlkit
from ldlkit._support.modules import import_all
from ldlkit.tables import columns
columns.__path__.append(".")
import_all(columns.__name__)
table = pd.DataFrame({"ink": [f"#{n:02x}" for n in range(99)], "a": range(99)})
table["b"] = 99 - table["a"]
model = ldlkit.fit_dataset(ldlkit.LDLSF(1e-6, 1e-6), ldlkit.read_dataset(table, ["a", "b"]))
ldlkit.save(model, "m.ldl")
model = ldlkit.load("m.ldl")
print(*ldlkit.explain(model).effects.index, f"{ldlkit.predict_table(model, table).a[33]:.2f}")
"""


def test_a_new_kind_is_one_file(tmp_path):
    (tmp_path / "colour.py").write_text(NEW_KIND)
    run = subprocess.run([sys.executable, "-c", USE], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.strip() == "ink (grey) 0.33", run.stderr
