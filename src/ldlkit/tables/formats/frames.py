"""Tables whose columns already have names and types: pandas, Polars and Arrow."""

import re
from importlib import import_module
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from ldlkit.tables.cells.text import as_typed
from ldlkit.tables.formats.options import Request
from ldlkit.tables.table import Table
from ldlkit.tables.tidying.header import ROWS_SEARCHED, Header, column_names
from ldlkit.tables.tidying.margins import drop_repeated_header
from ldlkit.tables.tidying.subheaders import count_subheaders

_BLANK_NAME = re.compile(r"Unnamed: \d+(_level_\d+)?")


@runtime_checkable
class ArrowFrame(Protocol):
    """A Polars frame, or any other that offers itself to Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def optional_module(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise ValueError(f"{purpose} needs the {package} package: pip install {package}") from None


def as_pandas(frame: pd.DataFrame | ArrowFrame) -> pd.DataFrame:
    """Records become dotted columns, lists stay lists, and long whole numbers keep every digit."""
    if isinstance(frame, pd.DataFrame):
        return frame
    arrow = optional_module("pyarrow", "Such a data frame")
    rows = frame.to_arrow() if hasattr(frame, "to_arrow") else frame
    rows = rows if isinstance(rows, arrow.Table) else arrow.table(rows)
    while any(map(arrow.types.is_struct, rows.schema.types)):
        rows = rows.flatten()
    for place, field in enumerate(rows.schema):
        if arrow.types.is_dictionary(kind := field.type):  # Polars' codes are unsigned
            signed = arrow.dictionary(arrow.int32(), kind.value_type, kind.ordered)
            rows = rows.set_column(place, field.name, rows[place].cast(signed))
    result = rows.to_pandas(date_as_object=False)
    # An index may also be a column.
    levels = [name for name in result.index.names if name and name not in result.columns]
    result = (result.reset_index(levels) if levels else result).reset_index(drop=True)
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        if name not in result.columns:
            continue
        if arrow.types.is_nested(column.type):
            result[name] = pd.Series(column.to_pylist(), dtype=object)
        elif arrow.types.is_integer(column.type) and column.null_count:
            result[name] = whole_numbers(column.to_pandas(types_mapper=pd.ArrowDtype))
    return result


def whole_numbers(column: pd.Series) -> pd.Series:
    """Whole numbers with gaps, as floats unless those would lose digits."""
    largest = max(-int(column.min()), int(column.max())) if column.count() else 0
    if largest <= 2**53:
        return column.astype(np.float64)
    return column.astype("Int64" if largest < 2**63 else "UInt64")


def read_frame(frame: pd.DataFrame, request: Request) -> Table:
    """Rows that belong to the header are looked for only where some columns are expected."""
    levels = [frame.columns.get_level_values(level) for level in range(frame.columns.nlevels)]
    head = [[as_typed(name) for name in level] for level in levels]
    if not request.expected and len(head) == 1:
        return Table(request.name, frame.set_axis(column_names(head), axis=1))
    as_saved = [["" if _BLANK_NAME.fullmatch(name) else name for name in row] for row in head]
    below = _subheaders(frame, as_saved, request) if request.expected else []
    rows = [*as_saved, *below] if below or len(head) > 1 else head
    header = Header(rows, len(head) - 1, column_names(rows, request.expected))
    table = Table(request.name, frame.iloc[len(below) :].set_axis(header.names, axis=1))
    header.note_further_rows(table, [*head, *frame.index[: len(below)]])
    if request.expected:
        drop_repeated_header(table, [*as_saved, *below])
    return table


def _subheaders(frame: pd.DataFrame, head: list[list[str]], request: Request) -> list[list[str]]:
    """A frame that was loaded with one header row has the others as its first rows."""
    given = request.options.header_rows
    typed = [dtype.kind != "O" for dtype in frame.dtypes]
    if request.rows_before or (not given and frame.iloc[:1, typed].notna().any(axis=None)):
        return []
    rows = [list(map(as_typed, row)) for row in frame.iloc[:ROWS_SEARCHED].to_numpy(object)]
    if given:
        return rows[: max(given - len(head), 0)]
    first = frame.index[0] if len(frame) and frame.index.dtype.kind == "i" else 0
    return rows[: count_subheaders([head[-1], *rows], first, request.options.missing)]
