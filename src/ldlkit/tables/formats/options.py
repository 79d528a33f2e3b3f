from dataclasses import dataclass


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
    """Further codes for a missing value, such as "-1" or "refused"."""
    header_rows: int | None = None
    """How many rows the header takes, where the file cannot show it."""

    def __post_init__(self) -> None:
        if self.decimal not in {None, ".", ","}:
            raise ValueError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")
