"""A table gives the same predictions however it was saved, or a message that names the cause."""

import csv
import io
import unicodedata

import pandas as pd
import pytest
import xlsxwriter
from numpy.testing import assert_allclose
from samples import LABELS, towns

from ldlkit import LDLSF, fit_dataset, predict_table, read_dataset
from ldlkit.tables import limits

TOWNS = towns()
CLEAN = TOWNS.to_csv(index=False)
LINES = CLEAN.splitlines()
TOTALS = "Total,,,,," + ",".join(map(str, TOWNS[LABELS].sum()))


def saved(table=TOWNS, **options):
    return table.to_csv(index=False, **options)


def with_column(name, spell, **options):
    return saved(TOWNS.assign(**{name: TOWNS[name].map(spell, na_action="ignore")}), **options)


def with_cell(name, value, row=5):
    table = TOWNS.astype({name: object})
    table.loc[row, name] = value
    return saved(table)


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


SAME = {
    "semicolons and decimal commas": saved(sep=";", decimal=","),
    "quoted decimal commas": saved(decimal=","),
    "tabs": saved(sep="\t"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16": saved(sep="\t", lineterminator="\r\n").encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "old Mac line ends": saved(lineterminator="\r"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "title": "Votes, by town\n\nExported: today,,,,,,,\n" + CLEAN,
    "sep line": "sep=;\n" + saved(sep=";"),
    "empty rows": "\n".join([*LINES[:4], "", ",,,,,,,", "   ", *LINES[4:], "", ",,,,,,,"]),
    "footnote": CLEAN + "\nSource: the town halls\n",
    "totals": CLEAN + TOTALS,
    "totals and a padded footnote": CLEAN + TOTALS + "\nSource: the town halls,,,,,,,",
    "a short footnote above a padded one": CLEAN + "As counted so far\nSource: us,,,,,,,",
    "totals on top": "\n".join([LINES[0], TOTALS, *LINES[1:]]),
    "trailing separator": "\n".join([LINES[0], *(line + "," for line in LINES[1:])]),
    "index column": TOWNS.to_csv(),
    "column order": saved(TOWNS.iloc[:, ::-1]),
    "upper case": CLEAN.upper(),
    "stray spaces": CLEAN.replace(",", " , ").replace("East side", "East  side"),
    "one category in other case": CLEAN.replace("South", " SOUTH", 3),
    "n/a": saved(na_rep="n/a"),
    "dash": saved(na_rep="-"),
    "thousands commas": with_column("income", "{:,}".format),
    "thousands in counts": with_column("yes", "{:,}".format),
    "thousands points": saved(
        TOWNS.assign(**TOWNS[["income", *LABELS]].map(german, na_action="ignore")), sep=";"
    ),
    "currency": with_column("income", "${:,.2f}".format),
    "true and false": with_column("coastal", {"yes": "TRUE", "no": "FALSE"}.get),
    "day first": saved(date_format="%d.%m.%Y"),
    "month first": saved(date_format="%m/%d/%y"),
    "month names": saved(date_format="%d %b %Y"),
    "per cent": saved(TOWNS.assign(**(TOWNS[LABELS] / 30).map("{:.10f}%".format))),
}


def predictions(path, **options):
    """From a model trained on the file, for the rows of the file."""
    model = fit_dataset(LDLSF(0.01, 0.015), read_dataset(path, LABELS, **options))
    return model, predict_table(model, path, **options)[LABELS].to_numpy()


@pytest.fixture
def write(tmp_path):
    def write(content, name="towns.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture(scope="module")
def clean():
    return predictions(pd.read_csv(io.StringIO(CLEAN)))


def assert_same(path, clean, **options):
    assert_allclose(predictions(path, **options)[1], clean[1], atol=1e-8)
    assert_allclose(predict_table(clean[0], path, **options)[LABELS], clean[1], atol=1e-8)


@pytest.mark.parametrize("form", SAME)
def test_same_predictions(form, write, clean):
    assert_same(write(SAME[form]), clean)


def test_a_row_whose_only_feature_is_missing_is_still_a_row(write):
    model = fit_dataset("ldlsf", read_dataset(TOWNS, LABELS, features="income"))
    assert len(predict_table(model, write('income\n900,5\nNA\n\n""\n1000\n'))) == 4


def test_a_named_decimal_comma_holds_in_a_comma_separated_file(write):
    data = read_dataset(write('x,a,b\n"1,5",1.200,800\n2,3,4\n'), ["a", "b"], decimal=",")
    assert (data.X["x"].tolist(), data.D["a"].tolist()) == ([1.5, 2], [1200, 3])


def test_a_row_that_is_merely_called_total_is_predicted(write):
    model = fit_dataset("ldlsf", read_dataset(TOWNS, LABELS, features="income"))
    assert len(predict_table(model, write("firm,income\nShell,900\nBP,800\nTotal,700\n"))) == 3


def test_an_accent_far_down_tells_the_encoding(write):
    content = "x,a,b\n" + "plain,1,2\n" * 200_000 + "N\xf6rth,1,2\n"
    for encoding in "utf-8", "cp1252":
        data = read_dataset(write(content.encode(encoding)), ["a", "b"])
        assert data.X["x"].iloc[-1] == "N\xf6rth"


def test_features_can_be_changed_without_changing_their_source():
    data = read_dataset(table := TOWNS.copy(), LABELS)
    data.X.loc[0, "income"] = -1
    assert table.equals(TOWNS)


def test_long_tables_are_predicted_in_blocks(clean, monkeypatch):
    monkeypatch.setattr("ldlkit.workflow.uncertainty.predicting._BLOCK_CELLS", 1)
    result = predict_table(clean[0], pd.concat([TOWNS] * 10))
    assert_allclose(result[LABELS], [*clean[1]] * 10, atol=1e-8)


def test_parquet(tmp_path, clean):
    TOWNS.to_parquet(tmp_path / "towns.parquet")
    assert_same(tmp_path / "towns.parquet", clean)


def test_workbook_with_a_cover_sheet_and_a_title(tmp_path, clean):
    with pd.ExcelWriter(path := tmp_path / "towns.XLSX", engine="xlsxwriter") as book:
        pd.DataFrame({"About": ["Votes by town"]}).to_excel(book, sheet_name="Cover")
        TOWNS.to_excel(book, sheet_name="Votes", startrow=2, startcol=1, index=False, na_rep="n/a")
        book.sheets["Votes"].write(0, 0, "Votes by town")
    assert_same(path, clean)
    assert_same(path, clean, sheet="votes")
    with pytest.raises(ValueError, match="Did you mean 'Votes'"):
        read_dataset(path, LABELS, sheet="Vots")


REFUSED = {
    "Row 7, column 'income': 'about 12' is not a number": with_cell("income", "about 12"),
    "Row 7, column 'income': 'inf' is not a finite": with_cell("income", "inf"),
    "Row 7, column 'income': '12,5' has another decimal mark": with_cell("income", "12,5"),
    "Row 7, column 'polled': 'soon' is not a date": with_cell("polled", "soon"),
    "Row 7, column 'polled': '2021-02-30' is not a valid date": with_cell("polled", "2021-02-30"),
    "Row 7, column 'no': '-3' is negative": with_cell("no", -3),
    "Row 7 is blank under 'no'.*blank_as_zero": with_cell("no", ""),
    "Row 9, column 'no': 'x'": "Title\n\n" + with_cell("no", "x"),
    "lacks the % of its column": with_cell("no", "25%"),
    "Some labels are in per cent": with_column("no", "{}%".format),
    "day_first=True or day_first=False": with_column("polled", lambda day: f"01/{day.month}/2021"),
    "decimal=": "income;yes;no;maybe\n1;1.200;3;4\n2;5;6;7\n",
    "Row 202.*'1.493' may have": "income;yes;no;maybe\n" + "1;900;3;4\n" * 200 + "2;1.493;6;7",
    "Row 2.*'1.200' may have": "income\tyes\tno\tmaybe\n1\t1.200\t3\t4\n2\t950\t6\t7",
    "Row 4 has more cells": "\n".join([*LINES[:3], LINES[3] + ",9", *LINES[4:]]),
    "Row 182 has more cells": "\n".join([LINES[0], *LINES[1:] * 3, LINES[3] + ",9"]),
    "Row 61 has 6 of the header's 8 cells": CLEAN[:-11],
    "Row 4 has 1 of the header's 8 cells": "\n".join([*LINES[:3], "Some words", *LINES[3:]]),
    "Row 3 has 2 of the header's 4 cells": 'x,yes,no,maybe\n"a\nb",1,2,3\nc,1\nd,1,2,3',
    "quote that opens in row 3": CLEAN.replace("008,", '"008,'),
    "Several columns are named 'income'": CLEAN.replace("coastal", "income"),
    "no column 'maybe'. Did you mean 'mabye'": CLEAN.replace("maybe", "mabye"),
    "header but no rows": LINES[0],
    "It is empty": "",
    "zip or xlsx file that is cut off": b"PK\x03\x04rest",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_file_cause_and_place(message, write):
    with pytest.raises(ValueError, match=f"towns.csv: .*{message}"):
        read_dataset(write(REFUSED[message]), LABELS)


def test_options_settle_what_is_ambiguous(write):
    assert read_dataset(write(REFUSED["decimal="]), LABELS, decimal=",").D["yes"].tolist() == [
        1200,
        5,
    ]
    dates = write(REFUSED["day_first=True or day_first=False"])
    assert set(read_dataset(dates, LABELS, day_first=True).X["polled"].dt.day) == {1}
    assert set(read_dataset(dates, LABELS, day_first=False).X["polled"].dt.month) == {1}
    assert read_dataset(write(with_cell("no", "")), LABELS, blank_as_zero=True).D.loc[7, "no"] == 0


@pytest.mark.parametrize("name", ["towns.xlsx", "towns.parquet"])
def test_damaged_binary_files(name, write):
    with pytest.raises(ValueError, match="cut off"):
        read_dataset(write(CLEAN, name), LABELS)


def test_limits(write, tmp_path):
    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    wide = write("yes,no,maybe" + ",x" * limits.MAX_COLUMNS + "\n1,2,3\n")
    with xlsxwriter.Workbook(far := tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, LABELS)
        sheet.write("XFD1048576", 1)
    for path, unit in (huge, "bytes"), (wide, "columns or more"), (far, "cells up to XFD1048576"):
        with pytest.raises(ValueError, match=f"{unit}; the limit is"):
            read_dataset(path, LABELS)
