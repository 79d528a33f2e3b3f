"""Features that mean more to a model than their numbers: families by label, time and series."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from ldlkit.tables.by_label import Spreading, TableRoles, named_families, recognise_families
from ldlkit.tables.features import Role
from ldlkit.tables.table import Tables
from ldlkit.tables.table_options import TableOptions
from ldlkit.tables.times import kind_of_time, only_date, series_among


@dataclass(frozen=True)
class SpecialFeatures:
    columns: TableRoles
    kinds: dict[str, str] = field(default_factory=dict)
    roles: dict[str, Role] = field(default_factory=dict)
    """Also of the columns that are left out, as their family gives the labels away."""

    @classmethod
    def of(
        cls,
        tables: Tables,
        names: Sequence[str],
        given: Mapping[str, str],
        D: pd.DataFrame | None,
        spreading: Spreading | None,
        options: TableOptions,
    ) -> Self:
        """As the options name them, or as recognised among the columns of no given kind."""
        if options.role_columns is not None:
            return cls(options.role_columns)
        special = cls(TableRoles())
        if options.time:
            free = [name for name in names if given.get(name, "category") == "category"]
            special = cls._of_time(tables, free, tables.find(options.time), options.group)
        free = [name for name in names if name not in given]
        return special if D is None else special._with_families(tables, free, D, spreading, options)

    @classmethod
    def _of_time(cls, tables: Tables, free: Sequence[str], time: str, group: str | None) -> Self:
        table = tables.holding(time)
        kinds, roles = {time: kind_of_time(table, time)}, {time: Role("time")}
        groups = [name for name in map(tables.find, filter(None, [group])) if name != time]
        others = {name: tables.holding(name)[name] for name in (*free, *groups) if name != time}
        series = series_among(others, table[time], groups) or next(iter(groups), None)
        if series:
            kinds[series] = "category"
            roles[series] = Role("series", "the group" if series in groups else "once at each time")
            table.notes.append(f"Read the rows as a series in time for each {series!r}.")
        return cls(TableRoles(time=time, series=series), kinds, roles)

    def _with_families(
        self,
        tables: Tables,
        free: Sequence[str],
        D: pd.DataFrame,
        spreading: Spreading | None,
        options: TableOptions,
    ) -> Self:
        named, notes = named_families(tables, list(D), spreading, options)
        named = replace(named, time=self.columns.time, series=self.columns.series)
        found = recognise_families(tables, free, D, named, options)
        tables.parts[0].notes += notes + found.notes
        kinds, roles, asked = dict(self.kinds), dict(self.roles), set(named.columns)
        for role, label, name in found.roles.members():
            kinds[name] = role
            roles[name] = Role(role, f"of {label!r}" + ", recognised" * (name not in asked))
        roles |= {name: Role("left out", reason) for name, reason in found.leaks.items()}
        return type(self)(found.roles, kinds, roles)

    def with_date_of(self, X: pd.DataFrame, options: TableOptions) -> TableRoles:
        """Where no time is named, the features' one date is the time. No kind changes for that."""
        if options.time or options.role_columns is not None or not (time := only_date(X)):
            return self.columns
        categories = {str(name): X[name] for name in X.select_dtypes("category")}
        return replace(self.columns, time=time, series=series_among(categories, X[time]))
