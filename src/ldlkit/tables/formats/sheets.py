"""What must be known of a workbook's sheets before they are read.

The reader fills the whole rectangle up to the farthest cell, however few cells are stored.
"""

import re
from collections import defaultdict
from typing import TypeAlias
from xml.parsers import expat
from zipfile import ZipFile

from ldlkit.tables.limits import MAX_BYTES, check_size

MAX_SHEET_CELLS = 50_000_000

Merge: TypeAlias = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last cell of a merged range, as row and column from 0."""

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>/]*>')


def survey(archive: ZipFile) -> dict[str, list[Merge]] | None:
    """Refuse what is too large. Returns an ods file's merged cells, which its reader omits."""
    check_size(sum(part.file_size for part in archive.infolist()), MAX_BYTES, "bytes unpacked")
    for part in archive.namelist():
        if "worksheets/" in part:
            _check_xlsx_sheet(archive, part)
    if "content.xml" not in archive.namelist():
        return None
    walk, parser = _OdsWalk(), expat.ParserCreate()
    parser.StartElementHandler = walk.enter
    parser.CharacterDataHandler = lambda text: walk.read(len(text))
    with archive.open("content.xml") as xml:
        parser.ParseFile(xml)
    return walk.merges


def _check_xlsx_sheet(archive: ZipFile, part: str) -> None:
    letters, last_row, tail = {b""}, 0, b""
    with archive.open(part) as xml:
        while chunk := xml.read(2**22):
            cells, tail = _FILLED_CELL.findall(tail + chunk), chunk[-200:]
            letters.update(column for column, _ in cells)
            last_row = max(last_row, int(cells[-1][1]) if cells else 0)
    last = max(letters, key=lambda column: (len(column), column))
    width = sum((letter - 64) * 26**i for i, letter in enumerate(reversed(last)))
    check_size(width * last_row, MAX_SHEET_CELLS, f"cells up to {last.decode()}{last_row}")


class _OdsWalk:
    """Follows the cells of an ods file, where one element may stand for a million."""

    def __init__(self) -> None:
        self.merges: dict[str, list[Merge]] = defaultdict(list)
        self.sheet = ""
        self.rows = range(0)
        self.column = self.width = self.n_characters = self.n_copies = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        def count(what: str) -> int:
            return int(attributes.get(f"table:number-{what}", 1))

        if tag == "table:table":
            self.sheet, self.rows, self.width = attributes.get("table:name", ""), range(0), 0
        elif tag == "table:table-row":
            self.rows = range(self.rows.stop, self.rows.stop + count("rows-repeated"))
            self.column = 0
        elif tag in {"table:table-cell", "table:covered-table-cell"}:
            row, column = self.rows.start, self.column
            self.column += count("columns-repeated")
            self.n_copies = count("columns-repeated") * len(self.rows)
            if count("rows-spanned") > 1:
                last = row + count("rows-spanned") - 1, column + count("columns-spanned") - 1
                self.merges[self.sheet].append(((row, column), last))
            if any(name.startswith("office:") for name in attributes):
                self.width = max(self.width, self.column)
                check_size(self.width * self.rows.stop, MAX_SHEET_CELLS, "cells or more in a sheet")
        elif tag == "text:s":
            self.read(int(attributes.get("text:c", 1)))

    def read(self, n_characters: int) -> None:
        self.n_characters += n_characters * self.n_copies
        check_size(self.n_characters, MAX_BYTES, "bytes or more unpacked")
