"""What a reader is told."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from ldlkit._support.names import option


@dataclass(frozen=True)
class ReadOptions:
    """What a file cannot always say for itself."""

    sheet: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    doubt_points: bool = False
    """Whether 1.200 may be 1200 even with tabs between cells, or in a single column."""
    encoding: str | None = None
    """Of a text file that is not in UTF-8, UTF-16 or Windows-1252."""
    missing: tuple[str, ...] = ()
    """Further codes for a missing value, such as -1 or "refused". A string is cut at commas."""
    header_rows: int | None = None
    """How many rows the header takes, where the file cannot show it."""

    def __post_init__(self) -> None:
        codes: Any = () if self.missing is None else self.missing
        if isinstance(codes, str | Real):
            codes = str(codes).split(",")
        object.__setattr__(self, "missing", tuple(filter(None, (str(c).strip() for c in codes))))
        if self.decimal not in {None, ".", ","}:
            raise ValueError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
        if self.header_rows is not None and not 1 <= self.header_rows <= 50:
            raise ValueError(f"{option('header_rows', self.header_rows)} is not from 1 to 50.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(
                f"There is no encoding {self.encoding!r}. Examples: cp1250, latin2, shift_jis."
            ) from None


@dataclass(frozen=True)
class Request:
    """A table that is asked for, and what is known of it beforehand."""

    name: str
    options: ReadOptions
    expected: Collection[str] = ()
    """Names of columns, which tell the header from titles, and the right sheet from others."""
    text_columns: Collection[str] = ()
    """The columns that must stay as typed."""
    path: Path | None = None
    """The file on disk, if the reader is given all of it, as it is."""
    rows_before: int = 0
    """For a part of a file: how many rows lie between the header and the part."""
    header_end: int | None = None
    """For a part of a file: how many rows the titles and the header take."""
