"""What the arguments that name a source or its columns may look like."""

import os
from collections.abc import Sequence
from pathlib import Path

from ldlkit.tables.formats import Source
from ldlkit.tables.formats.parts import is_parquet_folder


def as_names(names: Sequence[str] | str) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]


def with_range_ends(names: list[str]) -> list[str]:
    """What to look for in a header: each name, and both ends of one such as ``a..b``."""
    return [end for name in names for end in [name, *name.split("..")]]


def is_matrix_source(source: Source) -> bool:
    """Whether it is a .mat file, or a bare name that no file has and so means a benchmark."""
    if not isinstance(source, str | os.PathLike) or str(source) == "-":
        return False
    path = Path(source)
    is_name = (
        not path.suffix
        and path.name == str(source)
        and not path.is_file()
        and not is_parquet_folder(path)
    )
    return is_name or path.suffix.lower() == ".mat"
