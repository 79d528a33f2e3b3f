"""Why one row got its prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ldlkit._support.arrays import dense
from ldlkit._support.names import canonical
from ldlkit._support.types import Data
from ldlkit.tables.cells.text import as_typed
from ldlkit.workflow.effects.subjects import joint_name
from ldlkit.workflow.effects.view import ModelView, Part, each_predicted, replaced
from ldlkit.workflow.explanations.words import words_behind
from ldlkit.workflow.table_model import checks_of


@dataclass(frozen=True)
class RowExplanation:
    """``average + contributions.sum() + remainder`` is `prediction`."""

    prediction: pd.Series
    average: pd.Series
    """The prediction for a row with every feature at its training mean, and the same offers."""
    contributions: pd.DataFrame
    """For each column, what each share would lose if that column alone were average."""
    remainder: pd.Series
    """What columns do only together; for LDLSF, only what the floor does."""
    values: dict[str, str]
    """The row's own cells."""
    words: pd.DataFrame
    """By text column and word, what each share would lose without that word."""


def explain_row(model: Any, X: Data, row: int = 0) -> RowExplanation:
    """Split the prediction for the row at that position of X over the user's columns.

    A column's part is what the shares would lose if that column alone were at its training mean.
    The remainder is what columns do only together.
    """
    view = ModelView.of(model)
    cells = _row_of(X, row)
    prepared, mean = dense(view.prepare(cells)), view.estimator.spread_.mean.copy()
    offers = sorted(view.offers)
    mean[offers] = prepared[0, offers]
    groups = _groups(view)
    spans = [np.concatenate([part.positions for part in group]) for group in groups]
    averaged = (replaced(prepared, span, mean[span]) for span in spans)
    without = np.vstack(list(each_predicted(view.unfloored, averaged)))

    names = [joint_name(group) for group in groups]
    changes = pd.DataFrame(view.unfloored(prepared) - without, names, view.labels)
    sizes = changes.abs().max(axis=1).sort_values(ascending=False, kind="stable")
    changes = changes.loc[sizes.index[sizes > 1e-7]]
    prediction = pd.Series(view.shares(prepared)[0], view.labels)
    average = pd.Series(view.unfloored(mean[None])[0], view.labels)
    if isinstance(cells, pd.DataFrame):
        typed = {canonical(name): cell for name, cell in cells.astype(object).iloc[0].items()}
    else:
        typed = {canonical(part.name): prepared[0, part.start] for part in view.parts}
    leads = dict(zip(names, (group[0].name for group in groups), strict=True))
    values = {name: _shown(typed.get(canonical(leads[name]))) for name in changes.index}
    words = words_behind(model, cells) if isinstance(cells, pd.DataFrame) else pd.DataFrame()
    remainder = prediction - average - changes.sum()
    return RowExplanation(prediction, average, changes, remainder, values, words)


def _groups(view: ModelView) -> list[list[Part]]:
    """Each column, with the near copies that the training rows showed it to have."""
    effects = checks_of(view.model).effects
    twins = {step.column: step.twins for step in (effects.steps if effects else [])}
    parts = {part.name: part for part in view.parts}
    followers = {name for found in twins.values() for name in found}
    leads = [name for name in parts if name not in followers]
    return [[parts[name] for name in (lead, *twins.get(lead, ()))] for lead in leads]


def _row_of(X: Data, row: int) -> Data:
    if isinstance(X, pd.DataFrame):
        return X.iloc[[row]]
    return (X.tocsr() if hasattr(X, "tocsr") else np.asarray(X))[[row]]


def _shown(cell: object) -> str:
    return f"{cell:,.6g}" if isinstance(cell, float) and not np.isnan(cell) else as_typed(cell)
