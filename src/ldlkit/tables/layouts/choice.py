from ldlkit._support.names import listing, option
from ldlkit.tables.arguments import column_names
from ldlkit.tables.layouts.label_columns import LabelColumns
from ldlkit.tables.layouts.single_share import SingleShare
from ldlkit.tables.layouts.vote_columns import VoteColumns
from ldlkit.tables.layouts.vote_lists import list_separator
from ldlkit.tables.layouts.votes import Layout
from ldlkit.tables.table import Table
from ldlkit.tables.table_options import TableOptions


def how_to_name_labels() -> str:
    return (
        f"Name the label columns with {option('labels')}, or one column of answers or shares. "
        f"For single votes, name their columns with {option('vote')}; if an item has several "
        f"lines, add {option('item')}, and {option('count')} if each line holds a number of votes."
    )


def choose_layout(table: Table, options: TableOptions) -> Layout:
    if options.vote:
        return _of_votes(table, options)
    if not options.labels:
        raise ValueError(
            f"{table.name}: {how_to_name_labels()} "
            f"The columns are {listing(table.frame.columns, 40)}."
        )
    names = column_names(options.labels, table)
    columns = _distinct_columns(table, names)
    # Labels keep the caller's spelling, so that it does not change with how the file was saved.
    asked = {table.find(name): name.strip() for name in names if name in table}
    labels = [asked.get(column, column) for column in columns]
    if len(columns) > 1:
        return LabelColumns(labels, options.blank_as_zero, options.allow_gaps, options.allow_empty)
    separator = list_separator([table[columns[0]]], ())
    return (not separator and SingleShare.recognise(table, labels[0])) or VoteColumns(
        columns, separator=separator, missing=options.missing, ordered=options.ordered
    )


def _of_votes(table: Table, options: TableOptions) -> Layout:
    columns = _distinct_columns(table, column_names(options.vote, table))
    labels = column_names(options.labels)
    separator = None if options.count else list_separator([table[name] for name in columns], labels)
    if len(columns) == 1 and not (options.item or separator or labels):
        raise ValueError(
            f"{table.name}: {columns[0]!r} holds one vote in each row, so {option('vote')} needs "
            f"{option('item')}, the column that names each item. If each row is an item of its "
            f"own, use {option('labels', columns[0])}."
        )
    if options.rater and (options.count or len(columns) > 1 or not options.item):
        raise ValueError(
            f"{option('rater')} is for a table with a line for each vote: it needs "
            f"{option('item')}, one column in {option('vote')}, and no {option('count')}."
        )
    return VoteColumns(
        columns,
        labels,
        separator,
        options.item,
        options.count,
        options.blank_as_zero,
        options.missing,
        options.rater,
        options.ordered,
    )


def _distinct_columns(table: Table, names: list[str]) -> list[str]:
    columns = table.find_all(names)
    if len(set(columns)) < len(columns):
        raise ValueError(f"A column is named twice among {listing(names)}.")
    return columns
