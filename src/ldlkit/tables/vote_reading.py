"""From a table's lines to its votes, and to the columns by label that the lines show."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ldlkit._support.names import option
from ldlkit._support.types import Array
from ldlkit.tables.by_label import Spreading, named_families, recognise_families
from ldlkit.tables.columns.available import as_flags
from ldlkit.tables.items import join_items
from ldlkit.tables.layouts import Layout, Votes
from ldlkit.tables.layouts.label_columns import LabelColumns
from ldlkit.tables.table import Table, Tables
from ldlkit.tables.table_options import TableOptions

_ONE_BY_CHANCE = 0.01


def read_votes(layout: Layout, lines: Table, joined: Table | None, options: TableOptions) -> Votes:
    if isinstance(layout, LabelColumns):
        layout = replace(layout, unoffered=partial(_unoffered, joined=joined, options=options))
    elif options.absent == "unavailable" and not options.count:
        raise ValueError(
            f"{option('absent', 'unavailable')} needs {option('count')}, or a column for each "
            "label. Among single votes, a label that nobody chose is absent too."
        )
    votes = layout.read(lines)
    if options.count and options.absent == "zero" and not options.available:
        lines.notes += _advice_on_absent_lines(votes.D, len(lines.frame))
    if spreading := Spreading.of(options, list(votes.D), layout.columns[0]):
        return replace(votes, table=spreading.added_to(votes.table, lines))
    return votes


def with_joined(table: Table, joined: Table | None, options: TableOptions) -> Tables:
    if joined is None or options.item is None:
        return Tables([table])
    details = replace(joined, notes=list(joined.notes))
    # With a test file, the items that one table lacks may be in the other.
    return Tables([table, join_items(table, details, options.item, training=options.test is None)])


def _unoffered(table: Table, D: pd.DataFrame, joined: Table | None, options: TableOptions) -> Array:
    """Where a label's cell may be blank. The flags are read in earnest once the votes are."""
    if options.absent == "unavailable":
        return np.ones(D.shape, bool)
    tables, labels = with_joined(replace(table, notes=[]), joined, options), list(D)
    if (roles := options.role_columns) is None:
        roles = named_families(tables, labels, None, options)[0]
    if not roles.available:
        taken = {*tables.find_all(labels), *options.dropped(tables)}
        free = [name for name in tables.columns if name not in taken]
        roles = recognise_families(tables, free, D.fillna(0), roles, options).roles
    is_off = np.zeros(D.shape, bool)
    for label, name in roles.available.items():
        is_off[:, labels.index(label)] = as_flags(tables.holding(name)[name]) != 1
    return is_off


def _advice_on_absent_lines(D: pd.DataFrame, n_lines: int) -> list[str]:
    """A label that others vote for by the hundred does not get none by chance."""
    counts = D.to_numpy()
    n_zeros, n_filled = np.sum(counts == 0), np.count_nonzero(counts)
    if n_lines >= D.size or not n_zeros or np.sum(counts == 1) > _ONE_BY_CHANCE * n_filled:
        return []
    return [
        "A label that an item has no line for counts as having no votes. If it was not on offer, "
        f"pass {option('absent', 'unavailable')}."
    ]
