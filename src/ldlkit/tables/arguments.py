"""What the arguments that name a source or its columns may look like."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from ldlkit._support.comma_lists import comma_list
from ldlkit.tables.formats import Source
from ldlkit.tables.formats.parts import is_parquet_folder
from ldlkit.tables.table import Table, Tables

Names: TypeAlias = Sequence[str] | str | None
"""A list of names, or a text: one column's name if there is such a column, or else a comma list."""

LABEL = re.compile(r"\{label\}", re.IGNORECASE)
"""Where each label's name stands in a pattern of columns."""


def as_names(names: Names) -> list[str]:
    if names is None:
        return []
    return [names] if isinstance(names, str) else [str(name) for name in names]


def column_names(names: Names, table: Table | Tables | None = None) -> list[str]:
    """The names that an argument stands for."""
    if isinstance(names, str) and not (table and names in table):
        return comma_list(names)
    return as_names(names)


def with_range_ends(names: Names) -> list[str]:
    """What to look for in a header: each name, and both ends of one such as ``a..b``."""
    ends = (end for name in column_names(names) for end in name.split(".."))
    return list(dict.fromkeys(filter(None, [*as_names(names), *column_names(names), *ends])))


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
