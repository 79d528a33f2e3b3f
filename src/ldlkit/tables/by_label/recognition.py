"""Families of columns that nobody named. Names only propose one; its values show what it is.

Yes/no columns are offers if a no never has votes, too often for chance. Shares or counts are the
previous result if their squared gap from the labels' shares is under 80% of the constant
predictor's; of several families, the closest is. Other numbers may be per-label features.

Columns that give the answer away get no role: each label's rank, its votes in another unit, and
flags that only mark where there are votes. With large counts, such a flag passes for an offer.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ldlkit._support.names import listing, option
from ldlkit.tables.by_label import evidence
from ldlkit.tables.by_label.families import TableRoles
from ldlkit.tables.by_label.offers import on_offer
from ldlkit.tables.by_label.patterns import Family, are_mere_codes, families_among
from ldlkit.tables.cells.numbers import as_numbers
from ldlkit.tables.columns import kind_of
from ldlkit.tables.columns.available import as_flags
from ldlkit.tables.columns.number import NumberColumn
from ldlkit.tables.leaks import find_leaks
from ldlkit.tables.table import Tables
from ldlkit.tables.table_options import TableOptions

_MEANINGS = {
    "available": "which labels are on offer (those marked no never have votes)",
    "previous": "the previous result (the labels follow it)",
    "per-label": "a value for each label",
}


@dataclass
class Recognised:
    roles: TableRoles
    leaks: dict[str, str] = field(default_factory=dict)
    """The columns that are computed from the labels, as only their whole family shows."""
    notes: list[str] = field(default_factory=list)

    def add(self, role: str, pattern: str, family: Family) -> None:
        self.roles = self.roles.with_family(role, pattern, family)
        undo = f"{option('drop')} or {option('features')} turns that off."
        self.notes.append(f"Read {pattern!r} as {_MEANINGS[role]}. {undo}")

    def doubt(self, pattern: str, row: object) -> None:
        self.notes.append(
            f"Read {pattern!r} as plain features, although they seem to say what is on offer: row "
            f"{row} has a blank there, or votes beside a no. If that is a slip, mend it."
        )

    def leave_out(self, family: Family, reason: str) -> None:
        self.leaks |= dict.fromkeys(family.values(), reason)
        self.notes.append(f"Left out {listing(family.values())} ({reason}).")


def recognise_families(
    tables: Tables, names: Sequence[str], D: pd.DataFrame, named: TableRoles, options: TableOptions
) -> Recognised:
    """Among these columns, and for the roles that are not `named` already."""
    taken = set(named.columns)
    free = [] if options.features else [name for name in names if name not in taken]
    proposed = {
        pattern: family
        for pattern, family in families_among(free, list(D)).items()
        if len(family) >= max(2, D.shape[1] - 1) or _are_flags(tables, family)
    }
    if not proposed or not (complete := (D.sum(axis=1, skipna=False) > 0).to_numpy()).any():
        return Recognised(named)
    members = {name for family in (*proposed.values(), named.available) for name in family.values()}
    D = D[complete]
    found = _judged(proposed, _numbers(tables, members)[complete], D, named)
    if found.roles == named:
        return found
    # Only now, as it takes all columns to show what is computed from the labels.
    X = _numbers(tables, [*names, *named.columns])[complete]
    return _judged(proposed, X.drop(columns=list(find_leaks(X, D).keys() - taken)), D, named)


def _judged(
    proposed: dict[str, Family], X: pd.DataFrame, D: pd.DataFrame, named: TableRoles
) -> Recognised:
    """The families whose columns are all in X."""
    found, labels, families, used = Recognised(named), list(D), {}, set[str]()
    for pattern, family in proposed.items():
        if all(name in X and name not in used for name in family.values()):
            families[pattern] = family
            used.update(family.values())

    def values(pattern: str) -> pd.DataFrame:
        return pd.DataFrame({label: X[name] for label, name in families[pattern].items()})

    for pattern, family in list(families.items()):
        own = values(pattern)
        are_offers = evidence.are_nearly_offers(own, D, are_codes=are_mere_codes(family))
        if are_offers and len(slips := D.index[evidence.against_offers(own, D)]):
            found.doubt(pattern, slips[0])
            del families[pattern]
        elif are_offers and evidence.only_mark_votes(own, D):
            found.leave_out(families.pop(pattern), "whether the label got any votes")
        elif are_offers and not found.roles.available:
            found.add("available", pattern, families.pop(pattern))
        elif are_offers:
            del families[pattern]
        elif evidence.only_rank_votes(own, D):
            found.leave_out(families.pop(pattern), "the label's rank")
        elif len(family) > 1 and evidence.only_scale_votes(own, D):
            found.leave_out(families.pop(pattern), "the label's votes in another unit")
    if any(name not in X for name in found.roles.available.values()):
        return found  # reading that column will tell what is wrong with it
    offered = pd.DataFrame(on_offer(X, labels, found.roles), D.index, labels)
    gaps = {pattern: evidence.gap_as_previous(values(pattern), D, offered) for pattern in families}
    if gaps and not named.previous and gaps[best := min(gaps, key=gaps.__getitem__)] < 0.8:
        found.add("previous", best, families.pop(best))
    for pattern, family in families.items():
        if evidence.are_per_label(values(pattern), D, offered, are_codes=are_mere_codes(family)):
            found.add("per-label", pattern, family)
    return found


def _are_flags(tables: Tables, family: Family) -> bool:
    starts = (tables.holding(name)[name].iloc[:100] for name in family.values())
    return all(np.isnan(as_flags(cells)).mean() < 0.1 for cells in starts)


def _numbers(tables: Tables, names: Iterable[str]) -> pd.DataFrame:
    """Those of the columns that hold amounts or flags. Faults and notes are left for later."""
    columns = {}
    for name in names:
        cells = (table := tables.holding(name))[name]
        kind = kind_of(cells)
        if issubclass(kind, NumberColumn) and not kind.reason_to_leave_out(cells):
            with suppress(ValueError):
                columns[name] = as_numbers(cells, table.decimal or ".")[0]
    return pd.DataFrame(columns, tables.parts[0].frame.index)
