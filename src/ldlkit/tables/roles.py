"""What each column of a training table is for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ldlkit._support.names import canonical, listing, option
from ldlkit._support.types import Array
from ldlkit.encoders.encoder import encoder_notes
from ldlkit.tables.arguments import Names, as_names, column_names
from ldlkit.tables.by_label import Spreading
from ldlkit.tables.cells.text import Distinct, refuse_cell
from ldlkit.tables.features import ChosenFeatures, Role, named_features, useful_features
from ldlkit.tables.special_features import SpecialFeatures
from ldlkit.tables.table import Table, Tables
from ldlkit.tables.table_options import KIND_OPTIONS, TableOptions

FEATURE_ROLES = "feature", "available", "per-label", "previous", "time", "series"

_VOTE_TOTAL = "total", "votes"
_VARIES = "varies within an item"


def assign_roles(
    lines: Table,
    tables: Tables,
    labels: Sequence[str],
    D: pd.DataFrame | None,
    options: TableOptions,
) -> tuple[ChosenFeatures, dict[str, Role]]:
    """The features, and the role of every column.

    `tables` have a row for each item, and so lack the columns of `lines` that vary within one.
    """
    spreading = None if D is None else Spreading.of(options, list(D), labels[0])
    every = Tables([lines, *tables.parts[0 if spreading else 1 :]])

    def find(names: Names) -> list[str]:
        return every.find_all(column_names(names, every))

    roles = dict.fromkeys(every.columns, Role("left out", "not asked for"))
    varying = [name for name in roles if name not in tables]
    spread = find(list(spreading.columns if spreading else ()))
    taken = dict.fromkeys(varying, Role("left out", _VARIES))
    taken |= dict.fromkeys(spread, Role("spread", "into a column for each label"))
    taken |= dict.fromkeys(dropped := find(options.drop), Role("left out", "dropped"))
    taken |= {every.find(name): Role(role) for role, name in options.roles.items() if name in every}
    votes = find([*labels, *filter(None, [options.count])])
    taken |= dict.fromkeys(find(labels), Role("label"))

    named = [*find(options.features), *find(options.text), *find(options.image)]
    unwanted, time = {*dropped, *spread}, find(as_names(options.time))
    asked = [name for name in dict.fromkeys(named) if name not in unwanted]
    of_items = [name for name, role in taken.items() if role.role in {"weight", "group", "split"}]
    of_items += asked + time
    if refused := [name for name in of_items if name in varying and name not in votes]:
        raise ValueError(
            f"{lines.name}: {listing(refused)} {_VARIES}, so it describes single votes and cannot "
            "be a feature, weight, group, split or time."
        )
    if others := [name for name in varying if taken[name].reason == _VARIES]:
        advice = f" If it describes the label, as a price does, pass {option('per_label')}."
        note = f"Left out what {_VARIES}: {listing(others)}."
        tables.parts[-1].notes.append(note + advice * bool(options.count))

    given = {every.find(name): kind for name, kind in (options.kinds or {}).items()}
    for name, kind in KIND_OPTIONS.items():
        given |= dict.fromkeys(find(getattr(options, name)), kind)
    if options.features:
        split = find(as_names(options.split))
        names = [name for name in asked if name not in split]
    else:
        names = [name for name in roles if name not in taken]
    _refuse_as_features(asked + spread + time, votes, taken)
    special = SpecialFeatures.of(tables, names, given, D, spreading, options)
    _refuse_as_features(special.columns.columns, votes, taken)
    chosen = _chosen(tables, names, given, D, special, options)
    return chosen, roles | taken | chosen.roles | special.roles


def _refuse_as_features(names: Sequence[str], votes: list[str], taken: dict[str, Role]) -> None:
    if leaking := [name for name in names if name in votes]:
        raise ValueError(f"{listing(leaking)} cannot be both a label and a feature.")
    for name in names:
        role, reason = taken.get(name, Role("feature"))
        if role == "rater" or reason == "dropped":
            raise ValueError(f"{name!r} cannot be both {reason or 'the rater'} and a feature.")


def _chosen(
    tables: Tables,
    names: list[str],
    given: dict[str, str],
    D: pd.DataFrame | None,
    special: SpecialFeatures,
    options: TableOptions,
) -> ChosenFeatures:
    kept, given = special.columns.columns, given | special.kinds
    leaks = special.roles.keys() - kept
    names = [name for name in dict.fromkeys([*names, *kept]) if name not in leaks]
    if options.features:
        chosen = named_features(tables, names, given)
    else:
        chosen = useful_features(tables, names, given, D, kept)
    kinds = chosen.preparation.kinds or {}
    tables.parts[0].notes += encoder_notes(options.encoder, kinds.values())
    roles = special.with_date_of(chosen.X, options)
    chosen.preparation.set_params(roles=roles, encoder=options.encoder)
    return chosen


def weights_of(tables: Tables, options: TableOptions, D: pd.DataFrame) -> Array | None:
    if not (weight := options.weight) or (options.weighs_equally and weight not in tables):
        return None
    if _weighs_by_votes(options) or (weight not in tables and canonical(weight) in _VOTE_TOTAL):
        if D.isna().any(axis=None):
            raise ValueError("A row with a blank label has no known total to be its weight.")
        return D.sum(axis=1).to_numpy(np.float64)
    table = tables.holding(weight)
    weights = table.numbers(table[weight]).to_numpy()
    if (wrong := ~(weights >= 0)).any():
        with table.naming_errors():
            refuse_cell(table[weight], wrong.argmax(), "is no weight: it must be 0 or more.")
    return weights


def groups_of(tables: Tables, group: str | None) -> Array | None:
    if not group:
        return None
    table = tables.holding(group)
    codes, _, _ = Distinct.of(table[group], missing=[""]).categories()
    if codes.min() < 0:
        with table.naming_errors():
            refuse_cell(
                table[group], int(codes.argmin()), "is missing, but every row needs a group."
            )
    return codes


def _weighs_by_votes(options: TableOptions) -> bool:
    """The count of an item is the sum over its lines."""
    return bool(options.count) and canonical(options.weight) == canonical(options.count)
