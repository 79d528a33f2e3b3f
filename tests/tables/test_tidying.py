"""Headers of several rows, merged cells, repeated headers, and the user's codes for missing."""

import io

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from ldlkit.tables.formats import ReadOptions, parts, read_table

BODY = [f"{['north', 'south'][i % 2]},{31 + i * i},{7 + i},{90 - 3 * i}" for i in range(12)]
NAMES = ["region", "income", "yes", "no"]
HEADERS = {
    "a caption over the labels": "region,income,Votes,\n,,yes,no",
    "and a title": "Votes by town\n\nregion,income,Votes,\n,,yes,no",
    "a caption alone": ",,Votes,\nregion,income,yes,no",
    "a caption in each cell": "region,income,Votes,Votes\n,,yes,no",
    "two captions": "region,income,Election,\n,,Votes,\n,,yes,no",
    "the name of an index": ",income,yes,no\nregion,,,",
    "numbered columns": "region,income,yes,no\n(1),(2),(3),(4)",
    "numbered questions": "region,income,yes,no\n1. Where?,2. How much?,3. For,4. Against",
    "units": "region,income,yes,no\n,EUR,votes,votes",
    "questions and keys": "region,income,yes,no\nWo?,Wie viel?,Dafür,Dagegen\n{q1},{q2},{q3},{q4}",
}


@pytest.fixture
def read(tmp_path):
    def read(lines, expected=(), **options):
        (tmp_path / "t.csv").write_text("\n".join(lines) + "\n", "utf-8")
        return read_table(tmp_path / "t.csv", ReadOptions(**options), expected)

    return read


@pytest.mark.parametrize("expected", [["yes", "no"], ["region", "income"], []])
@pytest.mark.parametrize("form", HEADERS)
def test_headers_of_several_rows(form, expected, read):
    frame = read([HEADERS[form], *BODY], expected).frame
    assert list(frame) == NAMES
    assert frame["income"].tolist() == [31 + i * i for i in range(12)]


@pytest.mark.parametrize("form", ["a caption over the labels", "questions and keys"])
def test_such_headers_in_a_data_frame(form):
    text = "\n".join([HEADERS[form], *BODY])
    for header in 0, [0, 1]:
        frame = pd.read_csv(io.StringIO(text), header=header)
        table = read_table(frame, ReadOptions(), ["yes", "no"])
        assert (list(table.frame), len(table.frame)) == (NAMES, 12)


def test_twins_are_told_apart_by_their_captions(read):
    lines = ["town,2019,,2024,", ",yes,no,yes,no", "a,1,2,3,4", "b,5,6,7,9"]
    for expected in ["2024 yes", "2024 no"], []:
        assert list(read(lines, expected).frame)[2:] == ["2019 no", "2024 yes", "2024 no"]


def test_labels_that_are_numbers_under_a_caption(read):
    lines = ["film,minutes,Stars,,", ",,1,2,3", "a,95,1,2,3", "b,120,5,6,7"]
    for expected in ["1", "2", "3"], ["minutes"]:
        assert read(lines, expected).frame.shape == (2, 5)


def test_questions_over_answers_that_are_all_words(read):
    answers = [f"{['town', 'farm'][i % 2]},{['good', 'fair', 'poor'][i % 3]}" for i in range(12)]
    table = read(["Q1,Q2", "Where do you live?,How was the trip?", *answers], ["Q2"])
    assert table.skipped == {"of the header after its first": 1}
    assert len(read(["Q1,Q2", "city,great", *answers], ["Q2"]).frame) == 13


def test_options_under_a_question(read):
    answers = [
        f"{i},{['good', 'bad'][i % 2]},{'Cats' * (i % 2)},{'Dogs' * (i < 4)}" for i in range(9)
    ]
    frame = read(["id,How was it?,Which?,", ",Response,Cats,Dogs", *answers], ["How was it?"]).frame
    assert (list(frame), len(frame)) == (["id", "How was it?", "Cats", "Dogs"], 9)


def test_a_first_row_whose_numbers_are_withheld(read):
    head, rest = "name,yes,no", ["bob,1,2", "cy,3,4", "di,5,9"]
    assert len(read([head, "ann,*,*", *rest], ["yes"]).frame) == 4
    assert len(read([head, "ann,secret,secret", *rest], ["yes"], missing="secret").frame) == 4
    with pytest.raises(ValueError, match="header_rows"):
        read([head, "ann,secret,secret", *rest], ["yes"])


def test_doubt_is_refused_and_settled_by_the_option(read):
    lines = ["name,score", "Who?,How many?", "ann,3", "bob,5", "cy,4"]
    with pytest.raises(ValueError, match=r"Row 2 is unlike.*header_rows=2.*header_rows=1"):
        read(lines, ["score"])
    assert [len(read(lines, ["score"], header_rows=n).frame) for n in (1, 2)] == [4, 3]
    assert len(read(["A title", *lines], ["score"], header_rows=2).frame) == 3


@given(st.integers(0, 2**32), st.integers(1, 40))
def test_a_first_row_of_data_is_never_taken_for_the_header(seed, n_rows):
    random = np.random.default_rng(seed)
    pools = ["a", "b"], ["x", "y", "a rare and long answer"], ["1", "2", "3", "n/a", "unknown"]
    frame = pd.DataFrame({f"q{i}": random.choice(pool, n_rows) for i, pool in enumerate(pools)})
    assert len(read_table(frame, ReadOptions(), ["q0"]).frame) == n_rows


def test_repeated_headers(read):
    head = ["Votes by town", "region,income,Votes,", ",,yes,no"]
    table = read([*head, *BODY[:5], *head, *BODY[5:]], ["yes", "no"])
    assert (len(table.frame), table.skipped["repeating the header"]) == (12, 3)
    joined = read(["a,b", "x,y", "y,x", "\ufeffa,b", "x,x"], ["a"])
    assert joined.frame["a"].tolist() == ["x", "y", "x"]


def test_answers_that_happen_to_spell_the_header_stay(read):
    assert len(read(["a,b", "b,a", "a,b", "a,a", "b,b"], ["a"]).frame) == 4
    assert len(read(["1,2", "3,1", "1,2", "4,4"], ["1", "2"]).frame) == 3


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_a_header_without_a_cell_for_the_row_names(separator, read):
    lines = [",".join(NAMES), *(f'"r{i}",{line}' for i, line in enumerate(BODY))]
    frame = read([line.replace(",", separator) for line in lines], ["yes", "no"]).frame
    assert frame.iloc[0].to_dict() == dict(
        zip(["unnamed 1", *NAMES], ["r0", "north", 31, 7, 90], strict=True)
    )
    with pytest.raises(ValueError, match="Row 2 has more cells"):
        read([",".join(NAMES[:3]), *BODY], ["yes"])


def test_merged_cells(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for cells, text in {
            "A1:D1": "Votes by town",
            "A2:A3": "region",
            "B2:B3": "income",
            "C2:D2": "Votes",
            "A4:A6": "north",
            "A7:A8": "south",
        }.items():
            sheet.merge_range(cells, text)
        sheet.write_row("C3", ["yes", "no"])
        for row in range(6):
            sheet.write_row(3 + row, 1, [50 + row, 7 + row, 9])
    frame = read_table(path, ReadOptions(), ["yes", "no"]).frame
    assert list(frame) == NAMES
    assert frame["region"].fillna("").tolist() == ["north"] * 3 + ["south"] * 2 + [""]


def test_each_part_of_a_large_file_has_the_whole_header(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 150)
    lines = [HEADERS["a caption over the labels"], "okres,zł,głosy,głosy", *BODY * 4]
    (path := tmp_path / "t.csv").write_text("\n".join(lines).replace("north", "Łódź"), "latin2")
    options = ReadOptions(encoding="latin2")
    tables = [read_table(part, options, ["yes"]) for part in parts.parts_of(path, ["yes"], options)]
    frame = pd.concat(table.frame for table in tables)
    assert len(tables) > 2
    assert (list(frame), list(frame.index)) == (NAMES, list(range(4, 52)))
    assert set(frame["region"]) == {"Łódź", "south"}


@pytest.mark.parametrize("missing", ["-1,Refused", [-1, "refused"], ("-1.0", " REFUSED")])
def test_codes_for_missing(missing):
    frame = pd.DataFrame(
        {
            "whole": [-1, 10, -10],
            "float": [-1.0, 0.5, 1.0],
            "text": ["refused", "-1,0", "yes"],
            "level": pd.Categorical(["low", "Refused", "high"], ["low", "high", "Refused"], True),
            "id": [-1, 2**60 + 1, 2**60],
            "votes": [[1, -1, 2], [], [3]],
        }
    )
    before = frame.copy()
    read = read_table(frame, ReadOptions(missing=missing), ["whole"]).frame
    assert read.isna().sum().tolist() == [1, 1, 2, 1, 1, 0]
    assert list(read["level"].cat.categories) == ["low", "high"]
    assert (read["id"][1], read["votes"][0]) == (2**60 + 1, [1, 2])
    assert frame.equals(before)


def test_a_name_typed_once_holds_for_the_rows_below(read):
    def regions(names):
        lines = [f"{name},{line.partition(',')[2]}" for name, line in zip(names, BODY, strict=True)]
        return read([",".join(NAMES), *lines]).frame["region"]

    typed_once = ["north", "", "", "", "south", "", "", "", "east", "", "", ""]
    assert regions(typed_once).tolist() == ["north"] * 4 + ["south"] * 4 + ["east"] * 4
    assert regions(typed_once[::-1]).count() == 3
    assert regions([name and "north" for name in typed_once]).count() == 3


def test_averages_and_percentages_go_with_the_total(read):
    foot = ["Summe,,150,882", "Mittel,73.2,12.5,73.5", "in %,,14.5,85.5"]
    assert len(read([",".join(NAMES), *BODY, *foot], ["yes", "no"]).frame) == 12
    assert len(read([",".join(NAMES), *BODY, foot[1]], ["yes", "no"]).frame) == 13


def test_two_encodings_in_one_file(tmp_path):
    (path := tmp_path / "t.csv").write_bytes("a,b\nKöln,1\n".encode() + b"D\xfcren,2\n")
    with pytest.raises(ValueError, match="partly in UTF-8, but line 3 is not"):
        read_table(path, ReadOptions(), ())
