"""The formats: how each is recognised, and which function reads it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ldlkit.tables.formats import parquet
from ldlkit.tables.formats.delimited import read_delimited
from ldlkit.tables.formats.labelled import read_spss, read_stata
from ldlkit.tables.formats.options import Request
from ldlkit.tables.formats.records import read_json
from ldlkit.tables.formats.workbook import read_workbook
from ldlkit.tables.table import Table


@dataclass(frozen=True)
class Format:
    name: str
    endings: tuple[str, ...]
    signature: bytes | None
    """A pattern for the file's first bytes, which outrank its ending."""
    reader: Callable[[bytes, Request], Table] | None = None
    """None for a format that is only named, in a refusal."""

    def read(self, content: bytes, request: Request) -> Table:
        if self.reader is None:
            readable = ", ".join(each.name for each in FORMATS if each.reader)
            raise ValueError(f"It is {self.name}, which ldlkit does not read. It reads {readable}.")
        if not content:
            raise ValueError("It is empty.")
        return self.reader(content, request)


CSV = Format("CSV", (".csv", ".tsv"), None, read_delimited)
PARQUET = Format("Parquet", parquet.ENDINGS, rb"PAR1\x15", parquet.read_parquet)

FORMATS = [
    CSV,
    PARQUET,
    Format("workbooks", (".xlsx", ".xlsm", ".xls", ".ods"), rb"\xd0\xcf\x11\xe0", read_workbook),
    Format("JSON", (".json", ".jsonl", ".ndjson"), rb'(\[\s*)?\{\s*"[^"]*"\s*:', read_json),
    Format("SPSS", (".sav", ".zsav"), rb"\$FL[23]@", read_spss),
    Format("Stata", (".dta",), rb"<stata_dta>", read_stata),
    Format("a MATLAB file under another ending than .mat", (), rb"MATLAB \d\.\d MAT"),
    Format("HTML or XML", (".html", ".htm", ".xml"), rb"(?i)<(\?xml|!doctype|html|table)[\s>]"),
    Format("a PDF", (".pdf",), rb"%PDF-"),
    Format("an SQLite database", (), rb"SQLite format 3"),
    Format("an Arrow or Feather file", (".feather", ".arrow"), rb"ARROW1\0"),
    Format("an ORC file", (".orc",), None),
    Format("an Avro file", (".avro",), rb"Obj\x01"),
    Format("an HDF5 file", (".h5", ".hdf5"), rb"\x89HDF"),
    Format("a NumPy file", (".npy", ".npz"), rb"\x93NUMPY"),
    Format("a pickle", (".pkl", ".pickle"), rb"\x80[\x02-\x05]"),
    Format("R data", (".rds", ".rda", ".rdata"), rb"RDX\d\n|X\n\0"),
    Format("a SAS file", (".sas7bdat", ".xpt"), rb"HEADER RECORD\*"),
    Format("an SPSS portable file", (".por",), None),
    Format("a dBase file", (".dbf",), None),
    Format("an ARFF file", (".arff",), rb"(?i)@relation\s"),
    Format("YAML or TOML", (".yaml", ".yml", ".toml"), None),
    Format("an image", (), rb"\x89PNG|\xff\xd8\xff|GIF8[79]a"),
    Format("a tar archive", (".tar", ".tgz"), rb"(?s).{256}\0ustar"),
    Format("packed by bzip2", (), rb"BZh\d1AY"),
    Format("packed by xz", (), rb"\xfd7zXZ"),
    Format("packed by Zstandard", (), rb"\x28\xb5\x2f\xfd"),
    Format("a 7z or RAR archive", (), rb"7z\xbc\xaf|Rar!\x1a"),
]
TABLE_ENDINGS = [ending for each in FORMATS if each.reader for ending in each.endings]


def format_of(content: bytes, ending: str) -> Format:
    """By the first bytes, or else by the ending. What has neither is taken for CSV."""
    start = content[:1000].removeprefix(b"\xef\xbb\xbf").lstrip()
    signed = (each for each in FORMATS if each.signature and re.match(each.signature, start))
    named = (each for each in FORMATS if ending in each.endings)
    return next(signed, None) or next(named, CSV)
