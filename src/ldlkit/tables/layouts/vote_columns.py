"""Columns whose cells name labels: one answer, a vote for each rater, lists, or counted lines."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import pdtr

from ldlkit._support.arrays import MAX_CELLS
from ldlkit._support.names import listing, option
from ldlkit._support.types import Array
from ldlkit.tables.cells.numbers import holds_numbers
from ldlkit.tables.cells.text import Distinct, refuse_cell
from ldlkit.tables.items import item_numbers, one_row_per_item
from ldlkit.tables.layouts.answers import (
    Answers,
    advice_on_order,
    check_labels,
    check_order,
    read_answers,
)
from ldlkit.tables.layouts.counts import are_counts
from ldlkit.tables.layouts.label_columns import amounts
from ldlkit.tables.layouts.sums import label_that_is_a_total
from ldlkit.tables.layouts.vote_lists import single_votes
from ldlkit.tables.layouts.votes import SingleVotes, Votes, keep_rows
from ldlkit.tables.limits import check_size
from ldlkit.tables.table import Table


@dataclass(frozen=True)
class VoteColumns:
    columns: list[str]
    labels: Sequence[str] = ()
    """The possible answers in their order, if they are known."""
    separator: str | None = None
    """What parts the votes in a cell that holds several."""
    item: str | None = None
    count: str | None = None
    blank_as_zero: bool = False
    missing: Collection[str] = ()
    rater: str | None = None
    ordered: bool | None = None
    """What the user said of the labels."""

    @property
    def description(self) -> str:
        if self.count:
            return "a count on each line"
        if self.separator:
            return "a list of votes in each cell"
        if len(self.columns) > 1:
            return "a column for each rater"
        return "a vote on each line" if self.item else "one answer in each row"

    def read(self, table: Table) -> Votes:
        answers, lines, columns = self._answers(table)
        codes, labels = answers.codes[answers.codes >= 0], answers.labels
        sizes = self._counts(table)[lines] if self.count else None
        items = item_numbers(table, self.item) if self.item else np.arange(len(table.frame))
        with table.naming_errors():
            n_cells = (items.max() + 1) * len(labels)
            check_size(n_cells, MAX_CELLS, "pairs of item and label")
            counts = np.bincount(items[lines] * len(labels) + codes, sizes, n_cells)
        counts = counts.reshape(-1, len(labels))
        single = self._single(table, items[lines], codes, lines, columns)
        has_votes: Array = counts.sum(axis=1) > 0
        if not has_votes.all():
            keep_rows(table, has_votes[items])
            counts, items = counts[has_votes], pd.factorize(items[has_votes[items]])[0]
        rows, varying = one_row_per_item(table, self.item, items) if self.item else (table, [])
        D = pd.DataFrame(counts, rows.frame.index, labels, copy=False)
        D.columns.name = self.columns[0] if len(self.columns) == 1 else None
        with table.naming_errors():
            if self.count:
                _refuse_lines_of_totals(D)
            elif self.item and len(self.columns) == 1 and not self.separator:
                _refuse_uncounted_lines(
                    counts, [table[n] for n in varying if n not in self.columns]
                )
        is_counted = not self.count or are_counts(D, [self.count])
        return Votes(rows, D, replace(self, labels=labels), answers.is_ordered, is_counted, single)

    def _answers(self, table: Table) -> tuple[Answers, Array, Array]:
        """Drops the lines that have no answer, and gives each answer's line and column."""
        with table.naming_errors():
            votes = (single_votes(table[name], self.separator) for name in self.columns)
            cells, lines = zip(*votes, strict=True)
            answers = read_answers(cells, self.labels, self.missing)
        voted = np.concatenate(lines)[answers.codes >= 0]
        kept = np.bincount(voted, minlength=len(table.frame)) > 0
        what = repr(self.columns[0]) if len(self.columns) == 1 else "votes"
        blanks = f", counting {listing(answers.blanks)} as blank" if answers.blanks else ""
        keep_rows(table, kept, f"with no {what}{blanks}")
        with table.naming_errors():
            check_labels(answers, self.columns[0], are_given=bool(self.labels or self.count))
            if self.ordered and not self.labels:
                check_order(answers, self.columns)
        if not self.labels and self.ordered is None:
            table.notes += advice_on_order(answers, self.columns)
        columns = np.repeat(np.arange(len(lines)), list(map(len, lines)))[answers.codes >= 0]
        return answers, (kept.cumsum() - 1)[voted], columns

    def _single(
        self, table: Table, rows: Array, labels: Array, lines: Array, columns: Array
    ) -> SingleVotes | None:
        if self.rater:
            raters, _, names = Distinct.of(table[self.rater], missing=[""]).categories()
            if raters.min() < 0:
                with table.naming_errors():
                    problem = "is blank, but every vote needs a rater."
                    refuse_cell(table[self.rater], int(raters.argmin()), problem)
            return SingleVotes(rows, labels, raters[lines], names)
        is_by_rater = len(self.columns) > 1 and not (self.separator or self.count)
        return SingleVotes(rows, labels, columns, self.columns) if is_by_rater else None

    def _counts(self, table: Table) -> Array:
        counts = amounts(table, name := str(self.count)).to_numpy()
        if (blank := np.isnan(counts)).any() and not self.blank_as_zero:
            with table.naming_errors():
                advice = f"If a blank means no votes, pass {option('blank_as_zero', True)}."
                refuse_cell(table[name], int(blank.argmax()), f"is no count. {advice}")
        return np.where(blank, 0, counts)


def _refuse_lines_of_totals(D: pd.DataFrame) -> None:
    if total := label_that_is_a_total(D):
        raise ValueError(
            f"The label {total!r} is the sum of the others. "
            f"Skip its lines with {option('missing', total)}."
        )


def _refuse_uncounted_lines(counts: Array, varying: list[pd.Series]) -> None:
    """Voters agree at least by chance. Lines that never do are one for each label."""
    numbers = [c.name for c in varying if holds_numbers(c) and c.iloc[:1000].nunique() > 2]
    n_lines, shares = counts.sum(axis=1), counts.sum(axis=0) / counts.sum()
    agreeing = (counts * (counts - 1)).sum() / 2
    by_chance = n_lines @ (n_lines - 1) / 2 * (shares @ shares)
    is_nearly_full = len(counts) > 2 and not agreeing and counts.mean() > 0.75
    is_beyond_chance = agreeing < by_chance / 5 and pdtr(agreeing, by_chance) < 1e-4
    if len(counts) > 1 and (counts == 1).all():
        cause = "Every item has each label once"
    elif numbers and (is_nearly_full or is_beyond_chance):
        cause = "Almost every item has each of its labels once"
    elif numbers and _always_tie(counts):
        cause = "Almost every item has its labels equally often"
    else:
        return
    raise ValueError(
        f"{cause}, so a line is not one vote. Name the column that holds each line's number of "
        f"votes with {option('count')}" + (f" (among {listing(numbers)})." if numbers else ".")
    )


def _always_tie(counts: Array) -> bool:
    """As do the lines for each label in each of an item's precincts, years or ways of voting."""
    second, first = np.partition(counts, -2, axis=1)[:, -2:].T
    ties = (first == second)[first > 1]
    are_all_equal = len(counts) > 2 and counts.min() == counts.max()
    return bool(are_all_equal or (len(ties) >= 10 and ties.mean() >= 0.9))
