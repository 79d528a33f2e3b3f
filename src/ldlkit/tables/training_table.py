"""From a user's table to a `Dataset`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ldlkit import datasets
from ldlkit._support.names import canonical, listing
from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.simplex import one_hot
from ldlkit.tables.arguments import as_names, is_matrix_source, with_range_ends
from ldlkit.tables.cells.text import Distinct, as_text, refuse_cell
from ldlkit.tables.columns import kind_named
from ldlkit.tables.features import choose_features
from ldlkit.tables.formats import ReadOptions, Source, read_table
from ldlkit.tables.items import count_votes, join_items
from ldlkit.tables.labels import answers, share_columns
from ldlkit.tables.table import Table, Tables

VOTE_TOTAL = ("total", "votes")


def read_dataset(
    source: Source,
    labels: Sequence[str] | str = (),
    *,
    features: Sequence[str] | str = (),
    drop: Sequence[str] | str = (),
    categorical: Sequence[str] | str = (),
    kinds: Mapping[str, str] | None = None,
    item: str | None = None,
    vote: str | None = None,
    join: Source | None = None,
    weight: str | None = None,
    group: str | None = None,
    blank_as_zero: bool = False,
    allow_gaps: bool = False,
    sheet: str | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
) -> Dataset:
    """Read training data from a table, a .mat file or a benchmark's name.

    Column names match in any letter case, and ``"a..b"`` means the columns from a to b.

    Parameters
    ----------
    source : path, "-", data frame or benchmark name
    labels
        Columns of shares, counts or percentages, or one column of answers. With `vote`, the
        possible answers in their order.
    features, drop
        The columns to use, or not to use. By default all others are used, except identifiers and
        free text.
    categorical
        Columns to read as categories although they look like numbers.
    kinds
        For columns whose kind should not be guessed, such as "number" or "date", by name.
    item, vote, join
        For one row per vote: the column that names the item, the column that holds the vote, and
        a table with one row per item to take features from.
    weight
        A column of row weights, or "total" for each row's number of votes.
    group
        A column whose equal values mark related rows, which stay in one fold.
    blank_as_zero
        Read a blank label cell beside filled ones as no votes.
    allow_gaps
        Otherwise, read it as an unknown share (NaN), for `IncomLDL` and `WInLDL`.
    sheet, decimal, day_first
        The sheet, decimal mark and date order, where the file leaves them open.
    """
    labels, features, drop, categorical = map(as_names, (labels, features, drop, categorical))
    roles = [name for name in (item, vote, weight, group) if name]
    if is_matrix_source(source):
        if any([labels, features, drop, categorical, roles, join is not None]):
            raise ValueError(
                f"{source} has no named columns, so options that name any do not apply."
            )
        return (
            datasets.load_mat(str(source))
            if Path(str(source)).suffix
            else datasets.load(str(source))
        )
    if (vote or join is not None) and not item:
        raise ValueError("--vote and --join need --item, the column that names each item.")

    options = ReadOptions(sheet, decimal, day_first)
    text = [name for name in (item, group, vote, *categorical) if name]
    text += [name for name, kind in (kinds or {}).items() if kind_named(kind).needs_text]
    text += labels if len(labels) == 1 and not vote else []
    ends = with_range_ends([*labels, *features, *drop])
    table = read_table(source, options, [*roles, *(features if vote else ends)], text)
    varying: list[str] = []
    if vote and item:
        table, D, varying = count_votes(table, item, *answers(table, vote, labels))
        used = [vote]
    else:
        D, used = _labels(table, labels, blank_as_zero, allow_gaps)
    tables = Tables([table])
    if join is not None and item:
        details = read_table(join, replace(options, sheet=None), [item], text)
        tables.parts.append(join_items(table, details, item, training=True))

    _leave_out_varying(table, varying, vote, [*features, weight, group])
    asked = tables.find_all(features)
    if leaking := [name for name in asked if canonical(name) in map(canonical, used)]:
        raise ValueError(f"{listing(leaking)} cannot be both a label and a feature.")
    dropped = (name for name in drop if canonical(name) not in map(canonical, varying))
    excluded = dict.fromkeys(tables.find_all(dropped), "dropped")
    if not asked:
        taken = {item: "item", weight: "weight", group: "group"} | dict.fromkeys(used, "label")
        excluded |= {
            tables.find(name): why for name, why in taken.items() if name and name in tables
        }
    given = {tables.find(name): kind for name, kind in (kinds or {}).items()}
    given |= dict.fromkeys(tables.find_all(categorical), "category")
    chosen = choose_features(tables, asked, excluded, given)
    X = chosen.X
    weights = _weights(tables, weight, D) if weight else None
    groups = _groups(tables, group) if group else None
    X.index = D.index = pd.Index(as_text(table[item])) if item else D.index
    name = Path(source).stem if isinstance(source, str | os.PathLike) else "table"
    name = "stdin" if name == "-" else name
    return Dataset(name, X, D, weights, groups, tables.notes, preparation=chosen.preparation)


def _labels(
    table: Table, labels: list[str], blank_as_zero: bool, allow_gaps: bool
) -> tuple[pd.DataFrame, list[str]]:
    if not labels:
        raise ValueError(
            f"{table.name}: Name the label columns with --labels, or for one row per vote use "
            "--item and --vote; in Python, give them to read_dataset. "
            f"The columns are {listing(table.frame.columns, 40)}."
        )
    columns = table.find_all(labels)
    if len(set(columns)) < len(columns):
        raise ValueError(f"A column is named twice among the labels {listing(labels)}.")
    if len(columns) == 1:
        codes, names = answers(table, columns[0])
        return pd.DataFrame(one_hot(codes, len(names)), table.frame.index, names), columns
    D = share_columns(table, columns, blank_as_zero=blank_as_zero, allow_gaps=allow_gaps)
    # Labels keep the caller's spelling, so that it does not change with how the file was saved.
    asked = {table.find(name): name.strip() for name in labels if name in table}
    return D.rename(columns=asked), columns


def _leave_out_varying(
    table: Table, varying: list[str], vote: str | None, asked_for: list[str | None]
) -> None:
    wanted = {canonical(name) for name in asked_for if name}
    if refused := [name for name in varying if canonical(name) in wanted]:
        raise ValueError(
            f"{table.name}: {listing(refused)} varies within an item, so it describes single votes "
            "and cannot be a feature, weight or group."
        )
    if others := [name for name in varying if canonical(name) != canonical(vote)]:
        table.notes.append(f"Left out what varies within an item: {listing(others)}.")


def _weights(tables: Tables, weight: str, D: pd.DataFrame) -> Array:
    if weight not in tables and canonical(weight) in VOTE_TOTAL:
        if D.isna().any(axis=None):
            raise ValueError("A row with a blank label has no known total to be its weight.")
        return D.sum(axis=1).to_numpy(np.float64)
    table = tables.holding(weight)
    weights = table.numbers(table[weight]).to_numpy()
    if (wrong := ~(weights >= 0)).any():
        with table.naming_errors():
            refuse_cell(table[weight], wrong.argmax(), "is no weight: it must be 0 or more.")
    return weights


def _groups(tables: Tables, group: str) -> Array:
    table = tables.holding(group)
    codes, _, _ = Distinct.of(table[group], missing=[""]).categories()
    if codes.min() < 0:
        with table.naming_errors():
            refuse_cell(
                table[group], int(codes.argmin()), "is missing, but every row needs a group."
            )
    return codes
