"""A column of counts, shares or percentages for each label."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ldlkit._support.names import listing, option
from ldlkit._support.types import Array
from ldlkit.incomplete import as_incomplete
from ldlkit.relevance import is_yes_no
from ldlkit.tables.cells.numbers import holds_numbers, is_percent
from ldlkit.tables.cells.text import Distinct, as_text, refuse_cell
from ldlkit.tables.layouts.counts import are_counts
from ldlkit.tables.layouts.scales import is_scale
from ldlkit.tables.layouts.sums import check_row_sums, label_that_is_a_total
from ldlkit.tables.layouts.votes import Votes, keep_rows
from ldlkit.tables.table import Table

_RATER = re.compile(
    r"(ann|annotator|rater|coder|worker|labell?er|reviewer|grader|judge)[\W_]*(\d+|[a-z])", re.I
)
_ROWS_SEEN = 200


@dataclass(frozen=True)
class LabelColumns:
    columns: list[str]
    blank_as_zero: bool = False
    allow_gaps: bool = False
    allow_empty: bool = False
    unoffered: Callable[[Table, pd.DataFrame], Array] | None = None
    """Given the labels' numbers with their blanks: where a label is not on offer."""
    description = "a column for each label"

    def read(self, table: Table) -> Votes:
        """If blanks are left as gaps, all rows come back as shares."""
        with table.naming_errors():
            _refuse_raters(table.frame.iloc[:_ROWS_SEEN][table.find_all(self.columns)])
            D = pd.DataFrame({name: amounts(table, name) for name in self.columns}, copy=False)
        if self.unoffered and (blank := D.isna().to_numpy()).any():
            has_any = ~blank.all(axis=1, keepdims=True)
            D = D.mask(blank & has_any & self.unoffered(table, D), 0)
        with table.naming_errors():
            has_gap = self._gaps(D)
            positive = (D > 0).to_numpy()
            in_percent = self._in_percent(table, positive.any(axis=0))
        keep_rows(table, kept := positive.any(axis=1) | has_gap | self._all_no(D))
        D = D if kept.all() else D[kept]
        with table.naming_errors():
            if has_gap.any():
                D = pd.DataFrame(as_incomplete(D, D.index), D.index, D.columns)
            else:
                D = D.fillna(0) if self.blank_as_zero else D
                if total := label_that_is_a_total(D):
                    raise ValueError(
                        f"The label {total!r} is the sum of the others. "
                        f"Leave it out of {option('labels')}."
                    )
                table.notes += check_row_sums(D, in_percent=in_percent)
        return Votes(table, D, self, is_scale(self.columns), are_counts(D, self.columns))

    def _gaps(self, D: pd.DataFrame) -> Array:
        blank = D.isna().to_numpy()
        has_gap = blank.any(axis=1) & ~blank.all(axis=1) & (not self.blank_as_zero)
        if has_gap.any() and not self.allow_gaps:
            row = has_gap.argmax()
            models = option("allow_gaps", True, flag="--model incom-ldl or win-ldl")
            raise ValueError(
                f"Row {D.index[row]} is blank under {listing(D.columns[blank[row]])} but not under "
                f"the other labels. If a blank means no votes, pass {option('blank_as_zero', True)}"
                f". If it means not on offer, pass {option('absent', 'unavailable')}. If it means "
                f"an unknown share, pass {models}."
            )
        return has_gap

    def _all_no(self, D: pd.DataFrame) -> Array | bool:
        """The rows to keep although they have no yes, if the labels are yes or no."""
        if not (self.allow_empty and is_yes_no(D.fillna(0).to_numpy()) and D.any(axis=None)):
            return False
        return ((D.fillna(0) if self.blank_as_zero else D) == 0).all(axis=1).to_numpy()

    def _in_percent(self, table: Table, has_votes: Array) -> bool:
        percent = np.array([is_percent(table[name]) for name in self.columns])
        if percent.any() and (plain := ~percent & has_votes).any():
            names = np.array(self.columns)[plain]
            raise ValueError(f"Some labels are in per cent, but {listing(names)} not.")
        return bool(percent.any())


def amounts(table: Table, name: str) -> pd.Series:
    """A column of counts or shares."""
    numbers = table.numbers(table[name])
    if (negative := (numbers < 0).to_numpy()).any():
        with table.naming_errors():
            refuse_cell(
                table[name], int(negative.argmax()), "is negative, which no share or count can be."
            )
    return numbers


def _refuse_raters(cells: pd.DataFrame) -> None:
    """Votes in words show themselves. Ratings look like small counts, so the names must tell."""
    is_named_so = all(_RATER.fullmatch(name) for name in cells)
    if not is_named_so and any(dtype.kind in "biuf" for dtype in cells.dtypes):
        return
    answers = [set(Distinct.of(as_text(column)).categories()[1]) for _, column in cells.items()]
    pooled = set().union(*answers)
    if any(holds_numbers(column) for _, column in cells.items()):
        are_votes = is_named_so and len(pooled) <= 11 and not any("." in key for key in pooled)
    else:
        are_votes = len(pooled) < sum(map(len, answers))
    if are_votes:
        raise ValueError(
            f"The columns {listing(cells)} hold single votes ({listing(sorted(pooled), 3)}), and "
            f"not counts or shares. Name a column for each rater with {option('vote')}, "
            f"in place of {option('labels')}."
        )
