"""Small files that stand for too large a table are refused before memory runs out."""

import gzip
import json
import subprocess
import sys
import zipfile
from functools import reduce

import pandas as pd
import pyreadstat
import pytest

from ldlkit.tables.limits import MAX_BYTES

_READ_UNDER_A_CAP = """
import resource, sys
from pathlib import Path
import pyreadstat
from ldlkit.tables.formats import ReadOptions, archives, read_table

archives.MAX_BYTES = 2**29  # quicker to reach, and still twice the cap
in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**28, resource.RLIM_INFINITY))
for path in Path(sys.argv[1]).iterdir():
    try:
        read_table(path, ReadOptions(), ["a"])
    except ValueError as error:
        print(str(error).removeprefix(sys.argv[1] + "/"))
"""


def ods(path, rows):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("content.xml", f'<table:table table:name="t">{rows}</table:table>')


def ods_row(n_rows, n_columns, text):
    return (
        f'<table:table-row table:number-rows-repeated="{n_rows}"><table:table-cell '
        f'table:number-columns-repeated="{n_columns}" office:value-type="string">'
        f"<text:p>{text}</text:p></table:table-cell></table:table-row>"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_refusals_under_a_memory_cap(tmp_path):
    bomb = gzip.compress(b"a" * 2**24) * 33
    (tmp_path / "long.csv.gz").write_bytes(bomb)
    with zipfile.ZipFile(tmp_path / "claims.zip", "w") as archive:
        archive.writestr("t.csv", "a\n1\n")
        archive.getinfo("t.csv").file_size = MAX_BYTES + 1
    (tmp_path / "layers.gz").write_bytes(
        reduce(lambda inner, _: gzip.compress(inner), range(4), b"a")
    )
    (tmp_path / "sparse.json").write_text(json.dumps([{f"k{i}": 1} for i in range(50_000)]))
    (tmp_path / "wide.json").write_text(json.dumps([{"n": dict.fromkeys(range(100_001), 1)}]))
    (tmp_path / "deep.json").write_text('{"a":' * 100_000 + "1" + "}" * 100_000)
    (tmp_path / "names.json").write_text(json.dumps([{"k" * 10**6: dict.fromkeys(range(9999))}]))
    ods(tmp_path / "repeated.ods", ods_row(1_000_000, 1000, "x"))
    ods(tmp_path / "text.ods", ods_row(1_000_000, 10, "x" * 1000))
    pyreadstat.write_dta(pd.DataFrame({"a": [1.0]}), dta := tmp_path / "rows.dta", version=14)
    one, many = (b"<N>" + n.to_bytes(8, "little") for n in (1, 10**9))
    dta.write_bytes(dta.read_bytes().replace(one, many))

    done = subprocess.run(
        [sys.executable, "-c", _READ_UNDER_A_CAP, tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    messages = dict(line.split(": ", 1) for line in done.stdout.splitlines())
    assert "nested too deeply" in messages.pop("deep.json")
    assert "packed more than 3 times" in messages.pop("layers.gz")
    assert len(messages) == len(list(tmp_path.iterdir())) - 2
    assert all("; the limit is" in message for message in messages.values()), messages
