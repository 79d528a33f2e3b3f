"""Gzip and zip around a table."""

import gzip
import io
import zlib
from collections.abc import Collection
from functools import partial
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipFile

from ldlkit._support.names import listing
from ldlkit.tables.limits import MAX_BYTES, check_size

GZIP, ZIP = b"\x1f\x8b", b"PK\x03\x04"
DAMAGE = BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError
"""What is raised for an archive that is cut off, has a password or is packed in a rare way."""

_MOST_LAYERS = 3
_WORKBOOK_PARTS = {"xl/workbook.xml", "content.xml"}
_NO_WORKBOOKS = {
    "xl/workbook.bin": "an Excel binary workbook (xlsb)",
    "word/document.xml": "a Word document",
    "Index/Document.iwa": "an Apple Numbers or Pages document",
}


def unpack(content: bytes, ending: list[str], table_endings: Collection[str]) -> tuple[bytes, str]:
    """What lies inside any archives, with its ending. `ending` has all of the file's own."""
    for _ in range(_MOST_LAYERS + 1):
        try:
            if content.startswith(GZIP):
                content = _gunzip(content)
                ending = [part for part in ending if part not in {".gz", ".gzip"}]
            elif content.startswith(ZIP):
                archive = ZipFile(io.BytesIO(content))
                if _WORKBOOK_PARTS.intersection(archive.namelist()):
                    return content, ".xlsx"
                member = archive.getinfo(_table_in(archive.namelist(), table_endings))
                check_size(member.file_size, MAX_BYTES, "bytes unpacked")
                content = archive.open(member).read(member.file_size)
                ending = PurePosixPath(member.filename.lower()).suffixes
            else:
                return content, "".join(ending[-1:])
        except DAMAGE as error:
            raise ValueError(
                f"It is a gzip, zip or xlsx file that is cut off or locked ({error})."
            ) from None
    raise ValueError(f"It is packed more than {_MOST_LAYERS} times over. Unpack it first.")


def _gunzip(content: bytes) -> bytes:
    """Gzip does not state its size reliably, so that is measured before anything is kept."""
    size = 0
    with gzip.open(io.BytesIO(content)) as stream:
        for chunk in iter(partial(stream.read, 2**20), b""):
            size += len(chunk)
            check_size(size, MAX_BYTES, "bytes or more unpacked")
        stream.seek(0)
        return stream.read(size)


def _table_in(members: list[str], table_endings: Collection[str]) -> str:
    for part, what in _NO_WORKBOOKS.items():
        if part in members:
            raise ValueError(f"It is {what}, which ldlkit does not read. Save it as CSV or xlsx.")
    files = [
        name
        for name in members
        if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
    ]
    tables = [
        name for name in files if set(PurePosixPath(name.lower()).suffixes) & set(table_endings)
    ] or files
    if len(tables) != 1:
        found = listing(tables) or "no file"
        raise ValueError(f"It is a zip file with {found}. Unpack it, and name one table.")
    return tables[0]
