import numpy as np
import pandas as pd
import pytest

from ldlkit import fit_dataset, predict_table, read_dataset

RANDOM = np.random.default_rng(0)


def read(x):
    yes = np.arange(len(x)) * 7 % 11
    return read_dataset(pd.DataFrame({"x": x, "yes": yes, "no": 20 - yes}), ["yes", "no"])


@pytest.mark.parametrize(
    ("codes", "usual"),
    [
        ([-999], RANDOM.normal(size=7)),
        ([-99], RANDOM.integers(18, 90, 100)),
        ([-999], RANDOM.lognormal(10, 0.6, 100)),
        ([-999] * 10 + [-998] * 6, RANDOM.normal(size=100)),
        ([-999] * 60, RANDOM.normal(size=40)),
    ],
)
def test_codes_count_as_blank(codes, usual):
    data = read(np.append(codes, usual))
    assert "in 'x' as blank" in data.notes[0]
    encoded = data.preparation.fit_transform(data.X)[:, 0]
    assert encoded.min() == usual.min()
    assert encoded[len(codes) :].tolist() == usual.tolist()


@pytest.mark.parametrize(
    "honest",
    [
        np.resize([0.01, 0.1, 1, 10, 100, 1000], 20),
        np.repeat([0, 0.99, 1.99, 4.99, 29.99], [36, 12, 6, 4, 2]),
        np.append(-99, RANDOM.integers(-90, 300, 50)),
        [1000, 1005, 1000, 1002, 1005, 1000, 1001, 1200],
    ],
)
def test_steps_in_ratio_and_true_amounts_are_not_wild(honest):
    assert not read(honest).notes


def test_a_few_fractions_where_training_had_percentages():
    model = fit_dataset("ldlsf", read(np.linspace(0, 100, 200)))
    with pytest.raises(ValueError, match="training's unit"):
        predict_table(model, pd.DataFrame({"x": [0.8, 0.55, 0.3]}))


def test_another_coding_of_yes_and_no():
    model = fit_dataset("ldlsf", read(["yes", "no"] * 10))
    assert "Check its coding" in predict_table(model, pd.DataFrame({"x": [1, 2]})).attrs["notes"][0]


def test_one_wild_cell_in_a_long_table_of_new_rows():
    model = fit_dataset("ldlsf", read(RANDOM.normal(size=200)))
    new = pd.DataFrame({"x": np.append(RANDOM.normal(size=20_000), 500)})
    assert "500 (row 20000)" in predict_table(model, new).attrs["notes"][0]
