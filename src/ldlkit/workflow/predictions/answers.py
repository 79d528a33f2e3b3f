"""The columns of a table of predictions."""

from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.arrays import sums_by
from ldlkit._support.names import check_output_names, listing, option
from ldlkit._support.types import Array
from ldlkit.estimators.scoring import final_step
from ldlkit.training.dispersion import COUNTLESS
from ldlkit.workflow.predictions.question import Question
from ldlkit.workflow.predictions.ratings import rating_of_labels
from ldlkit.workflow.predictions.reading import NewRows, as_keys
from ldlkit.workflow.uncertainty.predicting import labels_of
from ldlkit.workflow.uncertainty.rows import Rows, mean_shares, numbered
from ldlkit.workflow.uncertainty.totals import Totals
from ldlkit.workflow.uncertainty.uncertainty import Uncertainty

_COVERAGE_OF_TOTALS = 0.95


def answer(model: Any, question: Question, new: NewRows) -> pd.DataFrame:
    uncertainty, plain = question.uncertainty(model), new.scenarios[0]
    columns = _Columns(final_step(model), plain.P.shape[1])
    if question.by:
        by, shown = _groups(new)
        results = [
            _of_totals(columns, rows, by, new.weights, uncertainty, question)
            for rows in new.scenarios
        ]
    else:
        shown = new.shown
        results = [_of_rows(columns, rows, uncertainty, question) for rows in new.scenarios]
    frames = [pd.concat(parts, axis=1).set_axis(shown.index) for parts in results]
    table = pd.concat([shown, frames[0], *(each.add_suffix("_if") for each in frames[1:])], axis=1)
    check_output_names(table.columns)
    table.attrs["notes"] = new.notes + _notes(uncertainty, plain, question)
    return table


class _Columns:
    def __init__(self, estimator: Any, n_labels: int) -> None:
        self.labels = pd.Index(labels_of(estimator, n_labels))
        self.names = self.labels.astype(str)
        self.is_ordered = getattr(estimator, "is_ordered_", False)

    def shares(self, P: Array) -> list[Any]:
        top = pd.Series(self.labels.take(P.argmax(axis=1)), name="top_label")
        parts = [pd.DataFrame(P, columns=self.names, copy=False), top]
        if self.is_ordered:
            parts.append(pd.Series(P @ rating_of_labels(list(self.names)), name="mean_rating"))
        return parts

    def by_label(self, **values: Array) -> pd.DataFrame:
        """Each label's columns side by side, with the keywords as their endings."""
        cells = np.stack(list(values.values()), axis=2)
        names = [f"{label}_{ending}" for label in self.names for ending in values]
        return pd.DataFrame(cells.reshape(len(cells), -1), columns=names)

    def label_sets(self, sets: Array, name: str) -> pd.Series:
        distinct, which = np.unique(sets, axis=0, return_inverse=True)
        names = np.array(["|".join(self.names[members]) for members in distinct], dtype=object)
        return pd.Series(names[which], name=name)


def _of_rows(
    columns: _Columns, rows: Rows, uncertainty: Uncertainty | None, question: Question
) -> list[Any]:
    parts = columns.shares(rows.P)
    if (relevant := rows.relevant) is not None:
        parts.append(columns.label_sets(relevant, "relevant_labels"))
        parts.append(columns.by_label(relevant=relevant.astype(int)))
    if uncertainty and (coverage := question.coverage):
        low, high = uncertainty.intervals(rows, coverage)
        sets = uncertainty.label_sets(rows, coverage, question.vote_share)
        parts += [columns.label_sets(sets, "label_set"), columns.by_label(low=low, high=high)]
    if uncertainty and question.chances:
        parts.append(columns.by_label(chance=uncertainty.chances(rows)))
    return parts


def _groups(new: NewRows) -> tuple[Array, pd.DataFrame]:
    """Each row's group, and each group's cells and number of rows."""
    by = numbered(np.zeros(len(new.shown)), *(as_keys(cells) for _, cells in new.shown.items()))
    shown = new.shown.iloc[np.unique(by, return_index=True)[1]].reset_index(drop=True)
    if not (totals := sums_by(by, new.weights)).all():
        group = listing(shown.iloc[totals.argmin()]) or "the table"
        raise ValueError(f"All rows of {group} have a weight of 0, so they have no mean.")
    return by, pd.concat([shown, pd.Series(np.bincount(by), name="rows")], axis=1)


def _of_totals(
    columns: _Columns,
    rows: Rows,
    by: Array,
    weights: Array,
    uncertainty: Uncertainty | None,
    question: Question,
) -> list[Any]:
    parts = columns.shares(mean_shares(rows.P, by, weights))
    if rows.relevant is not None:
        parts.append(columns.by_label(relevant=mean_shares(rows.relevant, by, weights)))
    if uncertainty:
        totals = Totals(uncertainty, rows, by, weights, question.coverage or _COVERAGE_OF_TOTALS)
        (low, high), (fewest, most) = totals.share_intervals(), totals.win_intervals()
        parts.append(columns.by_label(low=low, high=high))
        parts.append(columns.by_label(wins=totals.wins(), wins_low=fewest, wins_high=most))
    return parts


def _notes(uncertainty: Uncertainty | None, rows: Rows, question: Question) -> list[str]:
    if uncertainty is None:
        unchecked = "The model knows no errors of totals, so wins and intervals are left out. "
        return [f"{unchecked}`ldlkit fit` measures them."] * bool(question.by)
    errors, notes = uncertainty.errors_for(rows), []
    if question.votes is None and errors.usual_votes < COUNTLESS:
        meant = f"the shares among {round(errors.usual_votes):,} votes a row, the usual number"
        if errors.usual_votes == 1:
            meant = "probabilities, since training had one answer a row"
        notes.append(f"Intervals and chances are for {meant}; {option('votes')} changes that.")
    if question.by and rows.groups is None and errors.sharing and "group" in errors.sharing.by_kin:
        notes.append(
            "The table lacks the column that grouped the training rows, so each "
            "total is taken to be of a single group, whose error all its rows share."
        )
    if not question.by and (question.coverage or 0) > (highest := errors.highest_coverage):
        notes.append(f"The held-out rows allow a coverage of {highest:.1%} at most.")
    return notes
