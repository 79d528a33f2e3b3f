"""Which of a training table's columns are features, and of what kind."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple, TypeAlias

import pandas as pd

from ldlkit._support.names import option
from ldlkit.tables.columns import Column, kind_named, kind_of
from ldlkit.tables.columns.category import CategoryColumn, levels_foretell
from ldlkit.tables.leaks import find_leaks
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
    kinds = _kinds(tables, names, given)
    columns = {name: _read(tables.holding(name), name, kind) for name, kind in kinds.items()}
    return _chosen(tables, columns, kinds, given, {})


def useful_features(
    tables: Tables, names: Sequence[str], given: Mapping[str, str], D: pd.DataFrame | None
) -> ChosenFeatures:
    """Those of these columns that are of use, and do not give the labels D away."""
    kinds, columns, left_out = _kinds(tables, names, given), {}, {}
    for name, kind in kinds.items():
        table = tables.holding(name)
        reason = None if name in given else _reason_to_leave_out(table[name], kind)
        if reason == "identifier" and kind is CategoryColumn and D is not None:
            cells = tables.side_by_side({name: _read(table, name, kind)})[name]
            reason = None if levels_foretell(cells, D.to_numpy(float)) else reason
        if reason:
            left_out[name] = reason
        else:
            columns[name] = _read(table, name, kind)
    if D is not None and columns:
        left_out |= find_leaks(tables.side_by_side(columns), D)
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


def _kinds(tables: Tables, names: Sequence[str], given: Mapping[str, str]) -> dict[str, Kind]:
    return {
        name: kind_named(given[name]) if name in given else kind_of(tables.holding(name)[name])
        for name in names
    }


def _reason_to_leave_out(cells: pd.Series, kind: Kind) -> str | None:
    is_empty = cells.iloc[:100].isna().all() and cells.isna().all()
    return "empty" if is_empty else kind.reason_to_leave_out(cells)


def _read(table: Table, name: str, kind: Kind) -> pd.Series:
    try:
        with table.naming_errors():
            return kind.read(table[name], table)
    except ValueError as error:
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
