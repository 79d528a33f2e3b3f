from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ldlkit._support.names import canonical, option
from ldlkit.encoders.encoder import EncoderNames, as_encoder_names
from ldlkit.tables.arguments import LABEL, Names, as_names, column_names, with_range_ends
from ldlkit.tables.columns import kind_named
from ldlkit.tables.formats import ReadOptions, Source, read_table
from ldlkit.tables.table import Table, Tables

KIND_OPTIONS = {"categorical": "category", "text": "text", "image": "image"}
"""The options that name columns of one kind."""


@dataclass(frozen=True, kw_only=True)
class TableOptions(ReadOptions):
    """The keywords of `read_dataset`, which says what each means."""

    labels: Names = ()
    vote: Names = ()
    count: str | None = None
    item: str | None = None
    rater: str | None = None
    join: Source | None = None
    features: Names = ()
    drop: Names = ()
    categorical: Names = ()
    text: Names = ()
    image: Names = ()
    encoder: EncoderNames = None
    kinds: Mapping[str, str] | None = None
    available: str | None = None
    absent: str = "zero"
    per_label: Sequence[str] | str | None = ()
    previous: str | None = None
    time: str | None = None
    ordered: bool | None = None
    weight: str | None = None
    group: str | None = None
    split: str | None = None
    test: Source | None = None
    blank_as_zero: bool = False
    allow_gaps: bool = False
    allow_empty: bool = False
    role_columns: Any = None
    """The `TableRoles` of a training table, for further rows. Nothing is recognised anew."""

    def __post_init__(self) -> None:
        codes = [self.missing] if isinstance(self.missing, int | float) else self.missing
        object.__setattr__(self, "missing", tuple(column_names(codes)))
        super().__post_init__()
        for name in "labels", "vote", "features", "drop", *KIND_OPTIONS:
            names = getattr(self, name)
            object.__setattr__(self, name, names if isinstance(names, str) else as_names(names))
        if self.encoder:
            object.__setattr__(self, "encoder", as_encoder_names(self.encoder))
        if self.join is not None and not self.item:
            raise ValueError(
                f"{option('join')} needs {option('item')}, the column that names each item."
            )
        if self.count and not (self.item and self.vote):
            raise ValueError(
                f"{option('count')} needs {option('item')} for what was voted on, and "
                f"{option('vote')} for the label whose votes the line counts."
            )
        if self.split and self.test is not None:
            raise ValueError(f"Give the test rows by {option('split')} or by {option('test')}.")
        self._check_patterns()
        spreading = self.role_columns and self.role_columns.spreading
        if spreading and spreading.absent_is_unavailable:
            object.__setattr__(self, "absent", "unavailable")

    def _check_patterns(self) -> None:
        if self.absent not in {"zero", "unavailable"}:
            raise ValueError(f"{option('absent')} is 'zero' or 'unavailable', not {self.absent!r}.")
        if self.absent == "unavailable" and LABEL.search(self.available or ""):
            raise ValueError(
                f"Say what is on offer by {option('available')} or by {option('absent')}."
            )
        if not self.count and self.spread_columns:
            name, role = next(iter(self.spread_columns.items()))
            raise ValueError(
                f"{option(role.replace('-', '_'), name)} needs {{label}} where the label's name "
                f"stands, as in {name + '_{label}'!r}. One column will do only with "
                f"{option('count')}, in a table with a line for each item and label."
            )

    @property
    def patterns(self) -> list[tuple[str, str]]:
        """The role and the pattern of each family of columns by label."""
        given = {
            "per-label": self.per_label,
            "previous": self.previous,
            "available": self.available,
        }
        return [(role, pattern) for role, names in given.items() for pattern in as_names(names)]

    @property
    def spread_columns(self) -> dict[str, str]:
        """The columns of a long table that hold each line's label's value, with their roles."""
        return {name: role for role, name in self.patterns if not LABEL.search(name)}

    def dropped(self, tables: Tables) -> list[str]:
        """Those that these tables have: a column that varies within an item is gone already."""
        names = column_names(self.drop, tables)
        return tables.find_all(
            name for name in names if all(map(tables.__contains__, name.split("..")))
        )

    @property
    def roles(self) -> dict[str, str]:
        """The single columns that are set aside, by what they are for."""
        names = "item", "rater", "count", "weight", "group", "split"
        return {role: getattr(self, role) for role in names if getattr(self, role)}

    @property
    def weighs_equally(self) -> bool:
        return canonical(self.weight) == "equal"

    @property
    def names_columns(self) -> bool:
        roles = self.roles.keys() - {"weight" if self.weighs_equally else None}
        special = self.patterns or self.time or self.absent != "zero"
        return any(
            [self.labels, self.vote, self.features, self.drop, self.of_kinds, roles, special]
        )

    @property
    def of_kinds(self) -> list[str]:
        """What to look for in a header of the columns whose kind an option gives."""
        return [end for name in KIND_OPTIONS for end in with_range_ends(getattr(self, name))]

    def read(self, source: Source, keep: Names = ()) -> Table:
        """The cells, with the columns to `keep`, and others that hold no numbers, as typed."""
        kept = with_range_ends(keep)
        return read_table(source, self, self.expected_columns + kept, self.text_columns + kept)

    def read_joined(self) -> Table | None:
        if self.join is None or self.item is None:
            return None
        layout_of_its_own = replace(self, sheet=None, header_rows=None)
        return read_table(self.join, layout_of_its_own, [self.item], self.text_columns)

    @property
    def expected_columns(self) -> list[str]:
        """The names by which the header is told from any titles."""
        named = self.vote or self.labels, self.features, self.drop
        return [*self.roles.values(), *(end for names in named for end in with_range_ends(names))]

    @property
    def text_columns(self) -> list[str]:
        labels = column_names(self.labels) if len(column_names(self.labels)) == 1 else []
        whole = [self.labels] if isinstance(self.labels, str) else []
        answers = with_range_ends(self.vote) or [*labels, *whole]
        names = self.item, self.rater, self.group, self.split, *answers, *self.of_kinds
        typed = [name for name, kind in (self.kinds or {}).items() if kind_named(kind).needs_text]
        return [name for name in (*names, *typed) if name]
