"""The same table gives the same cells in every format."""

import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P
from samples import LABELS, towns

from ldlkit import fit_dataset, predict_table, read_dataset, write_table
from ldlkit.tables.cells.text import as_text
from ldlkit.tables.formats import ReadOptions, read_table
from ldlkit.tables.formats.parts import parts_of

TOWNS = towns(12).drop(columns="polled")
RECORDS = json.loads(TOWNS.to_json(orient="records"))
CSV = TOWNS.to_csv(index=False).encode()
LONG_IDS = [1234567890123456789, None, 1234567890123456788]


def zipped(**members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return buffer.getvalue()


def workbook(engine):
    TOWNS.to_excel(buffer := io.BytesIO(), index=False, engine=engine)
    return buffer.getvalue()


def xls():
    sheet = (book := xlwt.Workbook()).add_sheet("towns")
    for row, cells in enumerate([list(TOWNS), *(record.values() for record in RECORDS)]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def keyed():
    return {each["id"]: {name: each[name] for name in list(each)[1:]} for each in RECORDS}


SAVED = {
    "records.json": lambda: json.dumps(RECORDS, indent=1).encode("utf-8-sig"),
    "keyed.json": lambda: json.dumps(keyed()).encode(),
    "wrapped.json": lambda: json.dumps({"about": {"n": 12}, "rows": RECORDS}).encode(),
    "columns.json": lambda: TOWNS.to_json().encode(),
    "split.json": lambda: TOWNS.to_json(orient="split").encode(),
    "lines.jsonl": lambda: TOWNS.to_json(orient="records", lines=True).encode(),
    "lines.txt": lambda: TOWNS.to_json(orient="records", lines=True).encode(),
    "t.csv.gz": lambda: gzip.compress(CSV),
    "t.json.gz": lambda: gzip.compress(json.dumps(RECORDS).encode()),
    "t.zip": lambda: zipped(t_csv=CSV, README_txt=b"Votes", **{"MACOSX/__t_csv": b"\0"}),
    "book.zip": lambda: zipped(t_xlsx=workbook("xlsxwriter")),
    "t.parquet.gz": lambda: gzip.compress(TOWNS.to_parquet()),
    "t.xls": xls,
    "t.ods": lambda: workbook("odf"),
    "t.sav": pyreadstat.write_sav,
    "t.dta": pyreadstat.write_dta,
}


def cells(source, expected=LABELS, **options):
    frame = read_table(source, ReadOptions(**options), expected, ["id"]).frame
    return {name: as_text(column).tolist() for name, column in frame.items()}


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", SAVED)
def test_same_cells(name, save, tmp_path):
    if name.endswith((".sav", ".dta")):
        SAVED[name](TOWNS, path := tmp_path / name)
    else:
        path = save(name, SAVED[name]())
    plain, code = save("plain.csv", CSV), TOWNS["yes"][2]
    assert cells(path) == cells(path, []) == cells(plain)
    assert cells(path, missing=[code, "south"]) == cells(plain, missing=[code, "south"])
    assert cells(path, missing=[code])["yes"][2] == ""
    with pytest.raises(ValueError, match=f"{name}: .*cut off"):
        cells(save(name, path.read_bytes()[:-150]))


def test_json_with_a_list_of_votes_for_each_id(save):
    path = save("t.json", '{"a": [1, 2, 2], "b": [2]}')
    assert cells(path, []) == {"id": ["a", "b"], "values": ["[1, 2, 2]", "[2]"]}


def test_a_large_csv_is_read_as_a_small_one(save, monkeypatch):
    paths = save("a.csv", b"Votes\n" + CSV), save("b.csv", CSV.decode().encode("cp1252"))
    small = list(map(cells, paths))
    monkeypatch.setattr("ldlkit.tables.formats.delimited_text._LARGE", 0)
    assert list(map(cells, paths)) == small


def test_polars():
    frame = pl.from_pandas(TOWNS).with_columns(pl.col("coastal").cast(pl.Enum(["yes", "no"])))
    assert cells(frame) == cells(frame.to_arrow()) == cells(TOWNS)
    model = fit_dataset("mean", read_dataset(frame, LABELS))
    assert len(predict_table(model, frame)) == len(TOWNS)


@pytest.mark.parametrize("name", ["t.jsonl", "t.parquet"])
def test_nested_fields_are_dotted_and_lists_stay_lists(name, save):
    records = [
        {"town": {"size": {"km2": 3.5}}, "votes": [1, 1, 2], "id": LONG_IDS[0]},
        {"town": None, "votes": [2], "id": None},
    ]
    path = save(name, "\n".join(map(json.dumps, records)))
    if name == "t.parquet":
        pq.write_table(pa.Table.from_pylist(records), path)
    frame = read_table(path, ReadOptions(), ["votes"]).frame
    assert sorted(frame) == ["id", "town.size.km2", "votes"]
    assert (frame["votes"].tolist(), frame["id"][1]) == ([[1, 1, 2], [2]], LONG_IDS[0])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"%PDF-1.7", "It is a PDF, which ldlkit does not read"),
        ("t.xls", b"<html><table>", "It is HTML or XML"),
        ("t.feather", b"", "It is an Arrow or Feather file"),
        ("t.rds", gzip.compress(b"X\n\0\0"), "It is R data"),
        ("t.bin", b"\1\0\2\0", "no format that ldlkit reads"),
        ("t.zip", zipped(a_csv=CSV, b_csv=CSV), "zip file with 'a.csv', 'b.csv'"),
        ("t.json", b"[1, 2]", "Row 1 is not a record"),
        ("t.json", b"[]", "It is empty"),
        ("t.jsonl", b'{"a": 1}\n{"a": }', "not JSON.*line 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named(name, content, message, save):
    with pytest.raises(ValueError, match=message):
        cells(save(name, content))


@pytest.mark.parametrize(
    ("word", "encoding"), [("≥65", "utf-8"), ("✓", "utf-8"), ("Å", "cp1252"), ("Łódź", "utf-16")]
)
def test_text_is_read_as_typed(word, encoding, save):
    assert cells(save("t.csv", f"x,yes\n{word},1\n".encode(encoding)))["x"] == [word]


def test_an_assumed_encoding_is_noted_and_another_can_be_named(save):
    path = save("t.csv", "x,yes\nŁódź,1\n".encode("latin2"))
    (note,) = read_table(path, ReadOptions(), LABELS).notes
    assert all(part in note for part in ("Windows-1252", "'£ód¼'", "encoding="))
    assert cells(path, encoding="latin2")["x"] == ["Łódź"]
    with pytest.raises(ValueError, match="not text in utf-8"):
        cells(path, encoding="utf-8")
    with pytest.raises(ValueError, match="no encoding 'klingon'"):
        cells(path, encoding="klingon")


def test_value_labels_and_missing_codes_of_spss(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"trust": [3.0, 1, 2, 9, 8], "mood": [1.0, 4, 7, 99, 2], "sex": [2.0] * 5}),
        path := tmp_path / "t.sav",
        variable_value_labels={
            "trust": {1: "none", 2: "some", 3: "full", 8: "Refused", 9: "not asked"},
            "mood": {1: "sad", 7: "glad", 99: "Refused"},
            "sex": {1: "m", 2: "f"},
        },
        missing_ranges={"trust": [9]},
        variable_measure={"sex": "nominal"},
    )
    assert "mood: 99 is Refused" in read_table(path, ReadOptions(), []).notes[0]
    for missing in ["refused"], [8, 99]:
        frame = read_table(path, ReadOptions(missing=missing), []).frame
        assert frame["trust"].dtype == pd.CategoricalDtype(["none", "some", "full"], ordered=True)
        assert frame["trust"].cat.codes.tolist() == [2, 0, 1, -1, -1]
        np.testing.assert_array_equal(frame["mood"], [1, 4, 7, np.nan, 2])
        assert not frame["sex"].cat.ordered


def test_value_labels_and_missing_codes_of_stata(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"trust": [2, 1, "a", 2, 1]}),
        path := tmp_path / "t.dta",
        variable_value_labels={"trust": {1: "none", 2: "full", "a": "refused"}},
        missing_user_values={"trust": ["a"]},
    )
    assert list(read_table(path, ReadOptions(), []).frame["trust"].cat.codes) == [1, 0, -1, 1, 0]


def test_merged_cells_of_ods(tmp_path):
    def cell(text, **attributes):
        (made := TableCell(valuetype="string", **attributes)).addElement(P(text=text))
        return made

    (book := OpenDocumentSpreadsheet()).spreadsheet.addElement(sheet := Table(name="towns"))
    for line in (
        [cell("region"), cell("yes")],
        [cell("north", numberrowsspanned=2), cell("1")],
        [CoveredTableCell(), cell("5")],
    ):
        sheet.addElement(row := TableRow())
        for each in line:
            row.addElement(each)
    book.save(path := tmp_path / "t.ods")
    assert cells(path)["region"] == ["north", "north"]


def test_the_visible_sheet_with_the_columns_is_read(tmp_path, save):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx", engine="xlsxwriter") as writer:
        TOWNS[:2].to_excel(writer, sheet_name="old", index=False)
        writer.book.add_worksheet("blank").write("C3", " ")
        writer.book.add_worksheet("cover").write("A1", "Votes")
        TOWNS.to_excel(writer, sheet_name="new", index=False)
        writer.sheets["new"].activate()
        writer.sheets["old"].hide()
    assert cells(path) == cells(path, []) == cells(save("t.csv", CSV))
    assert len(cells(path, sheet="old")["id"]) == 2


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.parquet"])
def test_kept_columns_of_parquet_come_back_as_they_were(output, tmp_path):
    when = pd.date_range("2024-03-01 10:00", periods=3, tz="Europe/Berlin")
    rows = pa.table({"id": LONG_IDS, "when": when, "income": TOWNS["income"][:3]})
    pq.write_table(rows, tmp_path / "new.parquet")
    model = fit_dataset("mean", read_dataset(TOWNS, LABELS, features="income"))
    result = predict_table(model, tmp_path / "new.parquet", keep=["id", "when"])
    write_table(result, tmp_path / output)
    written = cells(tmp_path / output)
    assert written["id"] == [str(each or "") for each in LONG_IDS]
    assert written["when"][0] == "2024-03-01 10:00:00+01:00"


def test_long_whole_numbers_among_blanks_keep_their_digits_in_csv(save):
    assert cells(save("t.csv", f"key,yes\n{LONG_IDS[0]},1\n,2\n"))["key"] == [str(LONG_IDS[0]), ""]


@pytest.mark.parametrize("drop", [True, False])
def test_an_index_of_parquet_is_a_column_once(drop, tmp_path):
    TOWNS.set_index("id", drop=drop).to_parquet(tmp_path / "t.parquet")
    assert cells(tmp_path / "t.parquet") == cells(TOWNS)


def test_a_folder_holds_what_pyarrow_finds_in_it(tmp_path):
    for folder in "year=2024", "year=__HIVE_DEFAULT_PARTITION__", "_temporary/0", ".checkpoints":
        (tmp_path / folder).mkdir(parents=True)
        TOWNS.to_parquet(tmp_path / folder / "part.parquet")
    (tmp_path / "README.md").write_text("Votes")
    years = [year for part in parts_of(tmp_path, LABELS) for year in cells(part)["year"]]
    assert years == ["2024"] * 12 + [""] * 12
