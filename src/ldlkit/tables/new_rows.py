"""From a user's table to the features of rows that are to be predicted."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ldlkit._support.names import listing, option
from ldlkit.tables.as_trained import read_as_trained, remarks_on
from ldlkit.tables.by_label import Spreading
from ldlkit.tables.cells.text import refuse_cell
from ldlkit.tables.columns import Column
from ldlkit.tables.formats import ReadOptions, Source, read_table
from ldlkit.tables.formats.parts import Part
from ldlkit.tables.items import item_numbers, join_items, one_row_per_item
from ldlkit.tables.preparation import TablePreparation
from ldlkit.tables.probing import probe
from ldlkit.tables.table import Table, Tables


def open_tables(
    source: Source,
    options: ReadOptions,
    needed: Collection[str],
    text: Collection[str],
    item: str | None,
    join: Source | None,
    spreading: Spreading | None = None,
) -> Tables:
    """The table, and any that is joined to it. The `text` columns stay as typed."""
    sources = spreading.sources if spreading else []
    keys = sources[:2] if spreading and spreading.vote else []
    main = read_table(source, options, [*needed, *text, *sources], [*text, *keys])
    if spreading and not all(name in main for name in spreading.names):
        main = _spread(main, spreading, [*needed, *text], is_part=isinstance(source, Part))
    tables = Tables([main])
    if join is not None:
        if not item:
            raise ValueError(
                f"{option('join')} needs {option('item')}, the column that names each item."
            )
        details = read_table(join, replace(options, sheet=None, header_rows=None), [item], text)
        tables.parts.append(join_items(main, details, item, training=False))
    if missing := [name for name in needed if name not in tables]:
        raise ValueError(
            f"{main.name}: It lacks columns that the model needs: {listing(missing)}. "
            f"It has {listing(tables.columns, 20)}."
        )
    return tables


def _spread(lines: Table, spreading: Spreading, needed: Collection[str], *, is_part: bool) -> Table:
    """A row for each item, with the columns by label that were made in training."""
    with lines.naming_errors():
        if lacking := [name for name in spreading.sources if name not in lines]:
            form = (
                "a line for each item and label"
                if spreading.vote
                else "a column for each label, blank where it is not on offer"
            )
            raise ValueError(f"The model needs {form}, but it lacks {listing(lacking)}.")
        if not spreading.item:
            return spreading.added_to(lines, lines)
        if is_part:
            raise ValueError(
                "An item's lines may lie in several blocks, so it must be read whole. Pass "
                f"{option('item', spreading.item)}, and do not stream it."
            )
        rows, varying = one_row_per_item(lines, spreading.item, item_numbers(lines, spreading.item))
        wanted = [name for name in dict.fromkeys(needed) if name not in spreading.sources]
        if refused := [name for name in wanted if name in lines and lines.find(name) in varying]:
            raise ValueError(
                f"{listing(refused)} varies within an item, and the result has one row for each."
            )
    return spreading.added_to(rows, lines)


def read_prepared(tables: Tables, preparation: TablePreparation) -> pd.DataFrame:
    cells = read_as_trained(tables, preparation.columns_, preparation.spelling())
    return tables.side_by_side(cells)


def read_plain(tables: Tables, names: Sequence[str]) -> pd.DataFrame:
    """For a model that was fitted on a matrix: numbers, and no blanks."""
    holders = {name: tables.holding(name) for name in names}
    X = tables.side_by_side({name: table.numbers(table[name]) for name, table in holders.items()})
    for row, column in np.argwhere(X.isna().to_numpy())[:1]:
        with tables.parts[0].naming_errors():
            refuse_cell(X.iloc[:, column], row, "is missing, and this model takes no gaps.")
    return X


def notes_or_refusal(
    cells: Mapping[str, pd.Series], columns: Sequence[Column], name: str, *, is_whole: bool
) -> list[str]:
    """How the rows differ from training. One part of a sorted file may, so it is not refused."""
    remarks = remarks_on(cells, columns)
    if is_whole and (unusable := [each.text for each in remarks if each.gravity == "unusable"]):
        raise ValueError(f"{name}: {unusable[0]}")
    return [remark.text for remark in remarks]


def check_parts(parts: list[Part], options: ReadOptions, preparation: TablePreparation) -> None:
    """Refuse a file in parts as it would be refused whole, judging by rows from start to end."""
    names = [column.name for column in preparation.columns_]
    text = [column.name for column in preparation.columns_ if column.needs_text]
    table = probe(parts, options, names, text)
    present = [column for column in preparation.columns_ if column.name in table]
    try:
        cells = read_as_trained(Tables([table]), present, preparation.spelling())
    except ValueError:  # the part that holds the cell will name it
        return
    notes_or_refusal(cells, present, table.name, is_whole=True)
