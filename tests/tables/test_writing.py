import numpy as np
import pandas as pd
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ldlkit import write_table
from ldlkit.tables.numerals import number_rows


@given(st.lists(st.floats(-1e300, 1e300) | st.floats(-2, 2), min_size=1))
def test_numbers_of_fifteen_digits_are_written_as_python_writes_them(numbers):
    texts = [f"{number + 0:.15g}" for number in numbers if not 9.9e14 < abs(number) < 1e16]
    assume(texts)
    assert number_rows(np.array(texts, float)[:, None], ",") == texts


def test_an_identifier_among_gaps_keeps_every_digit():
    assert number_rows(np.array([[1234567890123456.0, np.nan]]), ",") == ["1234567890123456,"]


def test_longer_numbers_are_rounded_at_every_size():
    powers = 10.0 ** np.arange(-8, 18)
    factors = [*np.random.default_rng(0).uniform(-10, 10, 200), 1, 1 - 2e-16, 1 - 2e-15, 1 + 3e-16]
    numbers = np.outer(factors, powers)
    read = np.array([row.split("\t") for row in number_rows(numbers, "\t")], float)
    assert_allclose(read, numbers, rtol=6e-15)


def test_columns_of_every_type_keep_their_places(tmp_path):
    table = pd.DataFrame(
        {
            "x": [np.nan, -0.25],
            "y": [np.inf, 0.0],
            "text": ["a,b", None],
            "count": pd.array([None, -3], "Int64"),
            "z": [np.nan, 1200.0],
            "day": pd.to_datetime(["2024-01-31", None]),
            "flag": [True, False],
        }
    )
    write_table([table[:0], table], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().splitlines() == [
        "x,y,text,count,z,day,flag",
        ',inf,"a,b",,,2024-01-31,True',
        "-0.25,0,,-3,1200,,False",
    ]
