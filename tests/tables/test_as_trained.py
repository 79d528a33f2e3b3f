"""What training showed settles a new file's spelling, and serial numbers are dates."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from samples import LABELS, towns
from sklearn.pipeline import make_pipeline

import ldlkit
from ldlkit import LDLSF, TablePreparation, fit_dataset, predict_table, read_dataset
from ldlkit.tables.formats import parts

TOWNS = towns()[["income", "polled", *LABELS]].rename(columns={"polled": "date"})
SERIALS = (TOWNS["date"] - pd.Timestamp("1899-12-30")).dt.days
GERMAN = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y"}
AMERICAN = {"date_format": "%m/%d/%Y"}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trained(table=TOWNS, reading=None, **saving):
    table.to_csv("old.csv", index=False, **saving)
    data = read_dataset("old.csv", LABELS, **reading or {})
    ldlkit.save(fit_dataset(LDLSF(1e-4, 1e-4), data), "model.ldl")
    return ldlkit.load("model.ldl")


def predicted(model, text, **options):
    Path("new.csv").write_text(text)
    return predict_table(model, "new.csv", **options)


def assert_read_as(result, model, **cells):
    expected = predict_table(model, pd.DataFrame(cells, [0]))
    assert_allclose(result[LABELS][:1], expected[LABELS], atol=1e-12)


@pytest.mark.parametrize(
    ("saving", "text", "income", "date", "n_notes"),
    [
        (GERMAN, "income;date\n1.234;01.02.2022", 1234, "2022-02-01", 2),
        (GERMAN, "income\tdate\n1.234\t2022-02-01", 1234, "2022-02-01", 1),
        (AMERICAN, "income\tdate\n1,234\t01/02/2022", 1234, "2022-01-02", 2),
        (AMERICAN, 'income,date\n"1,234",2022-01-02', 1234, "2022-01-02", 0),
        # The new file's own evidence wins.
        (GERMAN, "income;date\n1,234;01/02/2022\n900.5;01/13/2022", 1234, "2022-01-02", 0),
        (AMERICAN, "income;date\n1.234;01.02.2022\n900,5;13.02.2022", 1234, "2022-02-01", 0),
        (GERMAN, 'income,date\n"1,234",2022-01-02', 1234, "2022-01-02", 0),
    ],
)
def test_training_settles_what_a_small_file_leaves_open(saving, text, income, date, n_notes):
    model = trained(**saving)
    result = predicted(model, text)
    assert_read_as(result, model, income=income, date=date)
    assert sum("as in training" in note for note in result.attrs["notes"]) == n_notes


def test_quoted_decimal_commas_are_not_taken_for_thousands():
    model = trained(TOWNS.assign(income=TOWNS["income"] / 1000), decimal=",")
    result = predicted(model, 'income,date\n"1,234",2022-01-02')
    assert_read_as(result, model, income=1.234, date="2022-01-02")


def test_options_are_remembered_and_outrank_training():
    unclear = TOWNS.assign(date=[f"01/{day.month}/{day.year}" for day in TOWNS["date"]])
    model, text = trained(unclear, {"day_first": True}), "income,date\n900,01/02/2022"
    assert_read_as(predicted(model, text), model, income=900, date="2022-02-01")
    assert_read_as(predicted(model, text, day_first=False), model, income=900, date="2022-01-02")


def test_another_column_of_the_new_file_outranks_training():
    model = trained(TOWNS.assign(sent=TOWNS["date"][::-1].to_numpy()), **GERMAN)
    result = predicted(model, "income,date,sent\n900,01/02/2022,01/13/2022")
    assert_read_as(result, model, income=900, date="2022-01-02", sent="2022-01-13")


@pytest.mark.parametrize(
    ("saving", "text", "message"),
    [
        ({}, "income,date\n900,01/02/2022", "day_first=True or day_first=False"),
        (AMERICAN, "income;date\n1.234;2022-01-02", "decimal="),  # no income was near 1
        ({}, "income,date\n900,2022", "'2022' is not a date, nor a spreadsheet's serial"),
        ({}, "income,date\n900,20220102", "'20220102' is not a date"),
        ({}, "income,date\n900,18994", "'18994' .* decades from those in training"),
    ],
)
@pytest.mark.parametrize("keep", [(), "date"])
def test_what_stays_unclear_is_refused(saving, text, message, keep):
    with pytest.raises(ValueError, match=f"new.csv: Row 2.*{message}"):
        predicted(trained(**saving), text, keep=keep)


def test_a_pipeline_on_raw_cells_remembers_too():
    cells = pd.DataFrame({"x": ["1,5", "2,25", "0,5"], "day": ["13/01/2022"] * 3})
    pipeline = make_pipeline(TablePreparation()).fit(cells)
    unclear, clear = {"x": ["1,234"], "day": ["01/02/2022"]}, {"x": [1.234], "day": ["2022-02-01"]}
    assert_allclose(*(pipeline.transform(pd.DataFrame(row)) for row in (unclear, clear)))


def test_parts_follow_their_file_and_a_streamed_model_remembers(monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 400)
    TOWNS.to_csv("old.csv", index=False, **GERMAN)
    model = fit_dataset(LDLSF(1e-4, 1e-4), ldlkit.stream_dataset("old.csv", LABELS))
    result = predicted(model, "income;date\n1.234;01.02.2022")
    assert_read_as(result, model, income=1234, date="2022-02-01")
    whole = predicted(model, "income,date\n" + "900,01/02/2022\n" * 99 + "900,01/13/2022\n")
    assert_allclose(pd.concat(ldlkit.predict_parts(model, "new.csv"))[LABELS], whole[LABELS])


@pytest.mark.parametrize("keep", [(), "date"])
@pytest.mark.parametrize(
    ("cells", "date"),
    [
        ("44563", "2022-01-02"),
        ("44563.75\n900,", "2022-01-02 18:00"),
        ("44563\n900,2022-03-04", "2022-01-02"),
        ("", None),
    ],
)
def test_serial_numbers_at_prediction(cells, date, keep):
    model = trained()
    result = predicted(model, f"income,date\n900,{cells}", keep=keep)
    assert_read_as(result, model, income=900, date=date)


@pytest.mark.parametrize("name", ["date", "Day", "pollDate", "created_at", "Date of poll"])
@pytest.mark.parametrize("write", ["to_csv", "to_excel"])
def test_serial_numbers_in_training(name, write):
    path = "t.csv" if write == "to_csv" else "t.xlsx"
    getattr(TOWNS[LABELS].assign(**{name: SERIALS}), write)(path, index=False)
    data = read_dataset(path, LABELS)
    assert data.X[name].tolist() == TOWNS["date"].tolist()
    assert f"({SERIALS[0]} is {TOWNS['date'][0].date()})" in data.notes[0]


@pytest.mark.parametrize(
    ("name", "values", "noted"),
    [
        ("polled", SERIALS, True),
        ("sales_to_date", SERIALS, True),
        ("price_at_date", SERIALS, True),
        ("miles_at", SERIALS, True),
        ("date", SERIALS - 25569, True),  # days since 1970
        ("steps_per_day", SERIALS * 40 % 30_000 + 10_000, False),
        ("day", np.arange(60), False),
    ],
)
def test_other_numbers_stay_numbers(name, values, noted):
    data = read_dataset(TOWNS[LABELS].assign(**{name: values}), LABELS)
    assert data.X[name].tolist() == list(values)
    assert any("plain numbers" in note for note in data.notes) == noted


def test_a_model_that_learned_serial_numbers_as_numbers_takes_dates():
    model = trained(TOWNS.drop(columns="date").assign(polled=SERIALS))
    result = predicted(model, "income,polled\n900,2022-01-02")
    assert_read_as(result, model, income=900, polled=44563)


def test_a_date_in_a_column_of_amounts_is_refused():
    model = trained(TOWNS.assign(income=np.linspace(20_000, 70_000, len(TOWNS))))
    with pytest.raises(ValueError, match="'2024-01-05' is not a number"):
        predicted(model, "income,date\n2024-01-05,2022-01-02")


def test_a_given_kind_outranks_the_guess():
    table = TOWNS.assign(date=SERIALS, polled=SERIALS)
    X = read_dataset(table, LABELS, kinds={"Date": "number", "polled": "date"}).X
    assert X["date"].tolist() == SERIALS.tolist()
    assert X["polled"].tolist() == TOWNS["date"].tolist()


@pytest.mark.parametrize("first", [SERIALS[0], 0])
def test_all_parts_read_a_column_as_the_whole_file_does(first, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 400)
    TOWNS.assign(date=[first, *SERIALS[1:]]).to_csv("t.csv", index=False)
    whole, streamed = read_dataset("t.csv", LABELS), ldlkit.stream_dataset("t.csv", LABELS)
    assert streamed.sample.X["date"].tolist() == whole.X["date"].tolist()
    assert streamed.sample.notes[0] in whole.notes
