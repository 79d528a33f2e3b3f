"""Which of a training table's columns are features, and of what kind."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, TypeAlias

import pandas as pd

from ldlkit._support.names import option
from ldlkit.tables.columns import Column, kind_named, kind_of
from ldlkit.tables.columns.category import CategoryColumn, hardly_recurs, levels_foretell
from ldlkit.tables.columns.text import TextColumn
from ldlkit.tables.leaks import find_leaks
from ldlkit.tables.leaks.running import running_numbers
from ldlkit.tables.preparation import TablePreparation
from ldlkit.tables.table import Table, Tables

Kind: TypeAlias = type[Column]

_MOST_NAMED = 20


class Role(NamedTuple):
    """What became of a column."""

    role: str
    """One of "feature", "left out", "label", or the option that named it, such as "weight"."""
    reason: str = ""
    """Why it is left out; or a feature's kind."""


@dataclass(frozen=True)
class ChosenFeatures:
    X: pd.DataFrame
    roles: dict[str, Role]
    preparation: TablePreparation
    """Unfitted, and told how the columns were read."""


def named_features(
    tables: Tables, names: Sequence[str], given: Mapping[str, str]
) -> ChosenFeatures:
    """All of these columns. By name, `given` holds the kinds that are not to be guessed."""
    kinds, columns = {}, {}
    for name in names:
        cells = (table := tables.holding(name))[name]
        kinds[name] = _kind(cells, given.get(name))
        if name not in given and kinds[name] is CategoryColumn and hardly_recurs(cells):
            kinds[name] = TextColumn  # as levels, they would tell nothing of a new row
        columns[name] = _read(cells, table, kinds[name], guessed=name not in given)
    return _chosen(tables, columns, kinds, given, {})


def useful_features(
    tables: Tables,
    names: Sequence[str],
    given: Mapping[str, str],
    D: pd.DataFrame | None,
    kept: Collection[str] = (),
) -> ChosenFeatures:
    """Those of these columns that are of use, and do not give the labels D away.

    The `kept` ones stay in any case, and may show that others give the labels away.
    """
    kinds, columns, left_out = {}, {}, {}
    for name in names:
        cells = (table := tables.holding(name))[name]
        kinds[name] = kind = _kind(cells, given.get(name))
        reason = None if name in given or name in kept else _reason_to_leave_out(cells, kind)
        if reason == "identifier" and kind is CategoryColumn and D is not None:
            levels = tables.side_by_side(
                {name: _read(cells, table, kind, guessed=name not in given)}
            )[name]
            reason = None if levels_foretell(levels, D.to_numpy(float)) else reason
        if reason:
            left_out[name] = reason
        else:
            columns[name] = _read(cells, table, kind, guessed=name not in given)
    for name in set(running_numbers(columns, D)) - {*given, *kept}:
        left_out[name] = "running number"
        del columns[name]
    suspects = {name: cells for name, cells in columns.items() if not kinds[name].is_content}
    if D is not None and suspects:
        leaks = find_leaks(tables.side_by_side(suspects), D)
        left_out |= {name: reason for name, reason in leaks.items() if name not in kept}
    if left_out:
        reasons = [f"{name!r} ({left_out[name]})" for name in names if name in left_out]
        reasons[_MOST_NAMED:] = [f"{len(reasons) - _MOST_NAMED} more"] * (
            len(reasons) > _MOST_NAMED
        )
        tables.parts[-1].notes.append(
            f"Left out {', '.join(reasons)}. {option('features')} can name them."
        )
    columns = {name: column for name, column in columns.items() if name not in left_out}
    return _chosen(tables, columns, kinds, given, left_out)


def _kind(cells: pd.Series, given: str | None) -> Kind:
    return kind_named(given) if given else kind_of(cells)


def _reason_to_leave_out(cells: pd.Series, kind: Kind) -> str | None:
    is_empty = pd.isna(cells.array[:100]).all() and cells.isna().all()
    return "empty" if is_empty else kind.reason_to_leave_out(cells)


def _read(cells: pd.Series, table: Table, kind: Kind, *, guessed: bool) -> pd.Series:
    try:
        with table.naming_errors():
            return kind.read(cells, table)
    except ValueError as error:
        if kind.is_content or not guessed:
            raise
        hint = f"({option('categorical')} reads a column as categories.)"
        raise ValueError(f"{error} {hint}") from None


def _chosen(
    tables: Tables,
    columns: dict[str, pd.Series],
    kinds: Mapping[str, Kind],
    given: Mapping[str, str],
    left_out: Mapping[str, str],
) -> ChosenFeatures:
    for name, column in columns.items():
        tables.holding(name).notes += kinds[name].training_notes(column, guessed=name not in given)
    used = {name: kinds[name].kind for name in columns}
    roles = {name: Role("feature", kind) for name, kind in used.items()}
    roles |= {name: Role("left out", reason) for name, reason in left_out.items()}
    preparation = TablePreparation(used, **asdict(tables.spelling))
    return ChosenFeatures(tables.side_by_side(columns), roles, preparation)
