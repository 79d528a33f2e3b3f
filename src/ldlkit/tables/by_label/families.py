"""The families of columns that a user names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ldlkit._support.names import listing, option
from ldlkit._support.state import storable
from ldlkit.tables.arguments import LABEL
from ldlkit.tables.by_label.patterns import Family, family_of
from ldlkit.tables.by_label.spreading import ON_OFFER, Spreading
from ldlkit.tables.table import Tables
from ldlkit.tables.table_options import TableOptions
from ldlkit.training.roles import RoleColumns


@storable("table-roles", spreading="spreading")
@dataclass(frozen=True)
class TableRoles(RoleColumns):
    """With the way to make those of the columns that a table does not have."""

    spreading: Spreading | None = None

    def with_family(self, role: str, name: str, family: Family) -> Self:
        if role == "per-label":
            return replace(self, per_label=self.per_label | {name: family})
        return (
            replace(self, available=family)
            if role == "available"
            else replace(self, previous=family)
        )

    def members(self) -> Iterator[tuple[str, str, str]]:
        """The role, the label and the name of each column in a family."""
        families = [("per-label", family) for family in self.per_label.values()]
        for role, family in *families, ("previous", self.previous), ("available", self.available):
            yield from ((role, label, name) for label, name in family.items())


def named_families(
    tables: Tables, labels: Sequence[str], spreading: Spreading | None, options: TableOptions
) -> tuple[TableRoles, list[str]]:
    """With notes on the labels that lack a column."""
    roles, notes = TableRoles(spreading=spreading), []
    if spreading and spreading.adds_flags:
        roles = roles.with_family("available", ON_OFFER, spreading.family(ON_OFFER))
    dropped = options.dropped(tables)
    columns = [name for name in tables.columns if name not in dropped]
    for role, pattern in options.patterns:
        if spreading and pattern in spreading.columns:
            family = spreading.family(pattern)
        elif not (family := family_of(pattern, columns, labels)):
            raise ValueError(
                f"{tables.parts[0].name}: {option(role.replace('-', '_'), pattern)} names no "
                f"column. One would be {labels[0].join(LABEL.split(pattern))!r}."
            )
        if role == "previous" and len(family) == 1:
            raise ValueError(
                f"{tables.parts[0].name}: {option('previous', pattern)} names only "
                f"{listing(family.values())}. Shares need a column for the other labels too."
            )
        if lacking := [label for label in labels if label not in family]:
            taken = "always on offer" if role == "available" else "0"
            notes.append(f"Read {pattern!r} as {taken} where it has no column: {listing(lacking)}.")
        roles = roles.with_family(role, pattern, family)
    return roles, notes
