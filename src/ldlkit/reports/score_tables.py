"""Tables of mean ± std, with the best scores and the significant differences marked."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ldlkit import metrics
from ldlkit._support.digits import score_text
from ldlkit.experiments import Comparison
from ldlkit.experiments.cells import OK
from ldlkit.experiments.comparison import LOSS, VERDICTS, WIN
from ldlkit.experiments.significance import DECIMALS
from ldlkit.reports.document import BETTER, WORSE, Score, Table

_MARKS = {WIN: BETTER, LOSS: WORSE}


def is_best(means: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Which scores are the best of their row, ties included."""
    losses = means.round(DECIMALS) * (-1 if metrics.get(measure).larger_is_better else 1)
    return losses.eq(losses.min(axis="columns"), axis="index")


def score_cells(mean: pd.DataFrame, std: pd.DataFrame, measure: str) -> pd.DataFrame:
    """A `Score` for each entry."""
    best = is_best(mean, measure)

    def cell(name: str, model: str) -> Score:
        value, spread = mean.loc[name, model], std.loc[name, model]
        text = score_text(value, spread)
        return Score("n/a" if np.isnan(value) else text, bool(best.loc[name, model]))

    cells = [[cell(name, model) for model in mean.columns] for name in mean.index]
    return pd.DataFrame(cells, mean.index, mean.columns, dtype=object)


def tested_cells(
    result: Comparison, measure: str, verdicts: pd.DataFrame, models: Iterable[str]
) -> pd.DataFrame:
    """As `score_cells`, with the marks of the verdicts, and the reason where there is no score."""
    shown = list(models)
    std = result.std(measure)[shown]
    std.loc[[len(part.splits) == 1 for part in result.sets.values()]] = np.nan
    cells = score_cells(result.mean(measure)[shown], std, measure)
    for name, part in result.sets.items():
        for model in shown:
            outcomes = part.outcomes[model]
            score, mark = cells.at[name, model], _MARKS.get(verdicts.loc[name].get(model), "")
            ends = Counter(outcome.status for outcome in outcomes if outcome.status != OK)
            reason = ", ".join(f"{end} ({n} of {len(outcomes)})" for end, n in ends.items())
            cells.at[name, model] = Score(reason or score.text, score.best, mark)
    return cells


def tally(verdicts: pd.Series) -> str:
    if (verdicts == "").all():
        return "n/a"
    return "/".join(str((verdicts == verdict).sum()) for verdict in VERDICTS)


def as_table(title: str, cells: pd.DataFrame, corner: str = "data") -> Table:
    rows = [[str(name), *row] for name, row in zip(cells.index, cells.to_numpy(), strict=True)]
    return Table(title, [corner, *map(str, cells.columns)], rows)


def notes_table(folds: pd.DataFrame) -> list[Table]:
    """The warnings and failures among the cells, if there are any."""
    noted = folds[folds["notes"] != ""].groupby(["model", "status", "notes"], sort=False)["data"]
    rows = [
        [model, status, str(len(sets)), ", ".join(sets.unique()), note]
        for (model, status, note), sets in noted
    ]
    header = ["model", "status", "cells", "data", "note"]
    return [Table("Warnings and failures", header, rows)] if rows else []
