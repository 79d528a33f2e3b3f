"""SPSS and Stata files, whose codes carry labels.

Codes that the file declares as missing are blank. A variable whose values all have labels becomes a
category in the order of its codes, which is a scale unless the file calls it nominal. One with
labels for only some values stays numbers, and a note lists those labels.
"""

import io
from typing import Any

import pandas as pd

from ldlkit._support.arrays import MAX_CELLS
from ldlkit._support.names import canonical, listing, option
from ldlkit.tables.cells.text import as_typed
from ldlkit.tables.formats.frames import optional_module
from ldlkit.tables.formats.options import Request
from ldlkit.tables.limits import check_shape
from ldlkit.tables.table import Table
from ldlkit.tables.tidying.codes import blank_codes


def read_spss(content: bytes, request: Request) -> Table:
    return _read("read_sav", "an SPSS", content, request)


def read_stata(content: bytes, request: Request) -> Table:
    return _read("read_dta", "a Stata", content, request)


def _read(function: str, kind: str, content: bytes, request: Request) -> Table:
    """The codes that the file declares as missing come back blank."""
    pyreadstat = optional_module("pyreadstat", f"Reading {kind} file")
    read, encoding = getattr(pyreadstat, function), request.options.encoding
    try:
        _, about = read(io.BytesIO(content), metadataonly=True, encoding=encoding)
        check_shape(about.number_rows or 0, about.number_columns)
        frame, about = read(
            io.BytesIO(content),
            encoding=encoding,
            dates_as_pandas_datetime=True,
            row_limit=MAX_CELLS // max(about.number_columns, 1) + 1,  # some do not state their rows
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise ValueError(f"It is cut off, or not {kind} file ({error}).") from None
    check_shape(len(frame), frame.shape[1], "cells or more")
    frame.index += 1
    table = Table(request.name, frame.mask(frame == "").infer_objects())
    blank_codes(table, request.options.missing)  # by their numbers, while those are still there
    _apply_labels(table, about, request.options.missing)
    return table


def _apply_labels(table: Table, about: Any, missing: tuple[str, ...]) -> None:
    """A variable with unlabelled numbers, such as a scale with named ends, stays numbers."""
    unwanted, partly = set(map(canonical, missing)), []
    for name, labels in about.variable_value_labels.items():
        column = table.frame[name]
        column = column.mask(column.isin([c for c in labels if canonical(labels[c]) in unwanted]))
        codes = sorted(column.dropna().unique())
        labelled = [code for code in codes if code in labels]
        if labelled and (labelled == codes or column.dtype.kind == "O"):
            names = {code: labels.get(code) or as_typed(code) for code in codes}
            levels = list(dict.fromkeys(names.values()))
            ordered = about.variable_measure.get(name) != "nominal"
            column = column.map(names).astype(pd.CategoricalDtype(levels, ordered))
        else:
            partly += [f"{name}: {as_typed(code)} is {labels[code]}" for code in labelled]
        table.frame[name] = column
    if partly:
        table.notes.append(
            f"Read as numbers the variables with labels for only some values ({listing(partly)}). "
            f"If a code means no answer, name it in {option('missing')}."
        )
