import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from ldlkit import write_table


@pytest.fixture(scope="module")
def lines(tmp_path_factory):
    def lines(table, **options):
        write_table(
            pd.DataFrame(table), path := tmp_path_factory.mktemp("out") / "t.csv", **options
        )
        return path.read_bytes().decode().split("\n")[:-1]

    return lines


@given(st.lists(st.floats(-1e14, 1e14) | st.floats(-2, 2) | st.floats(1e16, 1e300), min_size=1))
def test_numbers_have_fifteen_digits(lines, numbers):
    assert lines({"x": numbers})[1:] == [f"{number + 0:.15g}" for number in numbers]


def test_an_identifier_among_gaps_keeps_every_digit(lines):
    assert lines({"id": [1234567890123456.0], "x": [np.nan]})[1] == "1234567890123456,"


def test_text_stays_text(lines):
    table = {"=name": ["=1+1", "-3", "+1e5", "@sum(A1)", "-x"]}
    assert lines(table) == ["'=name", "'=1+1", "-3", "+1e5", "'@sum(A1)", "'-x"]
    assert lines(table, verbatim=True) == ["=name", *table["=name"]]
    assert lines({"x": ["a\r=1+1"]}) == ['"x"', '"a\r=1+1"']


def test_a_sheet_keeps_long_identifiers_and_time_zones(tmp_path):
    table = pd.DataFrame(
        {
            "id": pd.array([1234567890123456789, None, 1234567890123456788], "Int64"),
            "when": pd.to_datetime(["2024-03-01 10:30", None, "2024-03-02 08:00"], utc=True),
            "count": [1, 2, 3],
        }
    )
    write_table(table, tmp_path / "t.xlsx")
    assert CalamineWorkbook.from_path(tmp_path / "t.xlsx").get_sheet_by_index(
        0, load_merged_cells=False
    ).to_python()[1:] == [
        ["1234567890123456789", "2024-03-01 10:30:00+00:00", 1],
        ["", "", 2],
        ["1234567890123456788", "2024-03-02 08:00:00+00:00", 3],
    ]


def test_text_that_a_sheet_would_cut_off_is_refused(tmp_path):
    with pytest.raises(ValueError, match="'essay' has text of over 32,767"):
        write_table(pd.DataFrame({"essay": ["x" * 40_000]}), tmp_path / "t.xlsx")


@pytest.mark.parametrize("name", ["t.xlsx", "t.csv"])
def test_a_failed_write_names_the_file_and_leaves_the_old_one(name, tmp_path):
    resource = pytest.importorskip("resource")
    (path := tmp_path / name).write_text("old")
    table = pd.DataFrame({"x": np.arange(3000) / 7})
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        with pytest.raises(OSError, match="File too large") as failure:
            write_table(table, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert failure.value.filename == str(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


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
