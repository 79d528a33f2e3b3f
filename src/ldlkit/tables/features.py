"""Which of a training table's columns are features, and of what kind."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from ldlkit._support.names import option
from ldlkit.tables.columns import kind_named, kind_of
from ldlkit.tables.preparation import TablePreparation
from ldlkit.tables.table import Table, Tables


@dataclass(frozen=True)
class Role:
    """What became of a column: a feature of some `kind`, or left out for a `reason`."""

    kind: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class ChosenFeatures:
    X: pd.DataFrame
    roles: dict[str, Role]
    """Of every column."""
    preparation: TablePreparation
    """Unfitted, and told how the columns were read."""


def choose_features(
    tables: Tables, asked: Sequence[str], excluded: Mapping[str, str], given: Mapping[str, str]
) -> ChosenFeatures:
    """Read the columns `asked` for, or else all that are of use.

    By name, `excluded` holds the reasons for columns that have another role, and `given` the kinds
    that are not to be guessed.
    """
    roles = {name: Role(reason=excluded.get(name, "not asked for")) for name in tables.columns}
    columns, kinds, left_out = {}, {}, []
    for name in asked or tables.columns:
        if name in excluded:
            continue
        table = tables.holding(name)
        kind = kind_named(given[name]) if name in given else kind_of(table[name])
        if not asked and name not in given:
            is_empty = table[name].isna().all()
            if reason := "empty" if is_empty else kind.reason_to_leave_out(table[name]):
                roles[name] = Role(reason=reason)
                left_out.append(f"{name!r} ({reason})")
                continue
        columns[name] = _read(table, name, kind.kind)
        table.notes += kind.training_notes(columns[name], guessed=name not in given)
        roles[name], kinds[name] = Role(kind.kind), kind.kind
    if left_out:
        tables.parts[-1].notes.append(
            f"Left out {', '.join(left_out)}. {option('features')} can name them."
        )
    if not columns:
        raise ValueError(
            " ".join([f"{tables.parts[0].name}: No column is left to be a feature.", *tables.notes])
        )
    preparation = TablePreparation(kinds, **asdict(tables.spelling))
    return ChosenFeatures(tables.side_by_side(columns), roles, preparation)


def _read(table: Table, name: str, kind: str) -> pd.Series:
    try:
        return kind_named(kind).read(table[name], table)
    except ValueError as error:
        hint = f"({option('categorical')} reads a column as categories.)"
        raise ValueError(f"{error} {hint}") from None
