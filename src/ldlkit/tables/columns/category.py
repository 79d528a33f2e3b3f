import hashlib
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from ldlkit._support.names import listing, option
from ldlkit._support.types import Array, Matrix
from ldlkit.tables.cells.codes import MAX_LEVELS
from ldlkit.tables.cells.missing import MISSING_KEYS
from ldlkit.tables.cells.paths import are_image_paths
from ldlkit.tables.cells.samples import is_nested, some_filled
from ldlkit.tables.cells.text import Distinct, as_categories, as_text, is_ordered
from ldlkit.tables.columns.base import Column, Feature, column_kind, level_flags
from ldlkit.tables.remarks import Remark, on_blanks
from ldlkit.tables.table import Table

_BLANK = "(blank)"
_FEW_ROWS = 5
_MANY_LEVELS = 20
_LEAST_EXPLAINED = 0.05


@column_kind("category", keys="keys", levels="levels")
@dataclass(frozen=True)
class CategoryColumn(Column):
    """A flag for each common level. A rare or unseen level raises none.

    Where many levels have few rows each, they may be people's names, so only digests are kept.
    """

    precedence: ClassVar[int] = 0
    needs_text: ClassVar[bool] = True

    keys: list[str]
    levels: list[str]

    @classmethod
    def recognises(cls, cells: pd.Series) -> bool:
        return True

    @classmethod
    def reason_to_leave_out(cls, cells: pd.Series) -> str | None:
        if is_nested(cells):
            return "lists or records"
        return "identifier" if is_mostly_distinct(cells) else None

    @classmethod
    def read(cls, cells: pd.Series, table: Table) -> pd.Series:
        return as_categories(cells)

    @classmethod
    def training_notes(cls, cells: pd.Series, *, guessed: bool) -> list[str]:
        if not (guessed and are_image_paths(cells)):
            return []
        asking = option("image", str(cells.name))
        return [f"Column {cells.name!r} is read as categories; {asking} would read its images."]

    @classmethod
    def learn(cls, cells: pd.Series, shares: Array | None) -> Self:
        codes, keys, levels = Distinct.of(cells).categories()
        keys, levels = ["", *keys], [_BLANK, *levels]
        counts = np.bincount(codes + 1, minlength=len(keys))
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS])
        kept = commonest[counts[commonest] >= min(2, counts.max())]
        if is_ordered(cells):
            ranks = np.empty(len(keys), int)
            ranks[codes + 1] = cells.cat.codes
            kept = kept[np.argsort(ranks[kept], kind="stable")]
        few = [i for i in kept if counts[i] < _FEW_ROWS and keys[i]]
        for number, i in enumerate(few if len(few) > _MANY_LEVELS else [], 1):
            keys[i], levels[i] = _digest(keys[i]), f"(rare level {number})"
        return cls(str(cells.name), [keys[i] for i in kept], [levels[i] for i in kept])

    def remarks(self, cells: pd.Series) -> list[Remark]:
        positions, blank = self._positions(cells)
        remarks = on_blanks(self.name, blank, in_training="" in self.keys)
        if len(unseen := cells[(positions < 0) & ~blank]):
            text = (
                f"{len(unseen):,} of {len(cells):,} rows have a {self.name!r} that was rare "
                f"or unseen in training ({listing(as_text(unseen.drop_duplicates()), 3)})."
            )
            # Among many levels, new ones are usual. Among few, they are spelt another way.
            is_odd = 2 * len(unseen) > (~blank).sum() and len(self.keys) <= 20
            remarks.append(Remark(text, "doubtful" if is_odd else "routine"))
        return remarks

    def features(self) -> list[Feature]:
        return [Feature(f"{self.name} = {level}", "level") for level in self.levels]

    def encode(self, cells: pd.Series) -> Matrix:
        return level_flags(self._positions(cells)[0], len(self.keys))

    def _positions(self, cells: pd.Series) -> tuple[Array, Array]:
        """Each row's flag, or -1; and which rows are blank."""
        # A level that the model has learned stays one, even if its word now counts as blank.
        codes, keys, _ = Distinct.of(cells, set(MISSING_KEYS) - set(self.keys)).categories()
        known, wanted = pd.Index(self.keys, dtype=object), np.array(["", *keys], dtype=object)
        positions = known.get_indexer(wanted)
        unknown = positions < 0
        positions[unknown] = known.get_indexer([_digest(key) for key in wanted[unknown]])
        return positions[codes + 1], codes < 0


def is_mostly_distinct(cells: pd.Series) -> bool:
    filled = some_filled(cells, 5000)
    if 2 * (n_distinct := filled.nunique()) > len(filled):  # a sample overstates how distinct
        filled = cells.dropna()
        n_distinct = filled.nunique()
    return n_distinct > max(2, len(filled) * (0.5 if len(filled) > 40 else 0.9))


def hardly_recurs(cells: pd.Series) -> bool:
    return not is_nested(cells) and cells.nunique() > max(2 * _MANY_LEVELS, 0.9 * cells.count())


def _digest(key: str) -> str:
    return "#" + hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]


def levels_foretell(cells: pd.Series, D: Array) -> bool:
    """Whether many levels recur, and the other rows of a row's level tell much of its shares.

    Most books have an author of their own, as if that were an identifier. Yet it is a category.
    """
    usable = np.isfinite(D).all(axis=1) & (D.sum(axis=1) > 0) & cells.notna().to_numpy()
    codes = pd.factorize(cells[usable])[0]
    counts = np.bincount(codes)
    if (counts >= _FEW_ROWS).sum() <= _MANY_LEVELS:
        return False
    gaps = D[usable] / D[usable].sum(axis=1, keepdims=True)
    gaps -= gaps.mean(axis=0)
    others = pd.DataFrame(gaps).groupby(codes).transform("sum").to_numpy() - gaps
    foretold = others / (counts[codes, None] + 1)  # shrunk, as by two rows at the mean
    return bool(np.square(gaps - foretold).sum() < (1 - _LEAST_EXPLAINED) * np.square(gaps).sum())
