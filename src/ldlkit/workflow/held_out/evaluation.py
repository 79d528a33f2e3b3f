from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ldlkit._support.digits import score_text
from ldlkit._support.types import Array
from ldlkit.datasets import Dataset
from ldlkit.incomplete import fill_gaps
from ldlkit.workflow.held_out.folds import FoldScores
from ldlkit.workflow.held_out.measuring import HOW_GAPS_COUNT
from ldlkit.workflow.review import Review, Scores


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`."""

    data: Dataset
    folds: pd.DataFrame
    """One row for each model and fold, and one column for each measure."""
    predictions: Array
    """Each row's shares, from the first fold that held it out; NaN if none did."""
    basis: str
    noise_floor: dict[str, float] | None = None
    """By measure, what a perfect model would score against the rows' numbers of votes."""
    later: "Evaluation | None" = None
    """For a table with a date that was split at random, the same for forecasts of later dates."""
    held_out: float = 0.0
    """The mean share of the rows that a fold tests."""
    models: list[Any] = field(default_factory=list)
    """Each fold's fitted copy, if they were to be kept."""
    notes: list[str] = field(default_factory=list)
    """How often the model equalled a simpler one, as tuning found no use for its own terms."""

    @classmethod
    def of(
        cls, data: Dataset, folds: Iterable[tuple[Array, Array, FoldScores]], basis: str
    ) -> Self:
        """From each fold's test rows, the shares predicted for them, and its scores."""
        predictions = np.full(data.shares.shape, np.nan)
        rows: dict[tuple[str, int], dict[str, float]] = {}
        sizes = []
        for fold, (test, P, scores) in enumerate(folds):
            sizes.append(len(test))
            is_new = np.isnan(predictions[test, 0])
            predictions[test[is_new]] = P[is_new]
            rows |= {(name, fold): row for name, row in scores.items()}
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis(["model", "fold"])
        basis += f" A row's {HOW_GAPS_COUNT}." * data.has_gaps
        return cls(data, table, predictions, basis, held_out=float(np.mean(sizes)) / len(data))

    @cached_property
    def tested(self) -> Array:
        """The positions of the rows that have a prediction."""
        return np.flatnonzero(~np.isnan(self.predictions[:, 0]))

    @cached_property
    def scores(self) -> Scores:
        """`scores[model][measure]` holds the "mean" and the "std" over the folds."""
        scores = {
            str(model): {
                measure: {"mean": float(values.mean()), "std": float(values.std(ddof=0))}
                for measure, values in rows.items()
            }
            for model, rows in self.folds.groupby("model", sort=False)
            if len(rows) == len(self.folds.index.unique("fold"))
        }
        if self.noise_floor:
            floor = self.noise_floor.items()
            scores["noise floor"] = {name: {"mean": value, "std": 0.0} for name, value in floor}
        return scores

    @cached_property
    def review(self) -> Review:
        data, rows, basis = self.data, self.tested, self.basis
        if data.has_gaps:  # filled in this way, a row's KL is that with its gaps pooled
            basis += " In plots, what a row lacks is split over its gaps as predicted."
        P = self.predictions[rows]
        D = fill_gaps(data.shares[rows], P)
        return Review.of(
            D,
            P,
            data.label_names,
            data.row_names[rows],
            self.scores,
            basis,
            data.target.weights[rows],
        )

    def __repr__(self) -> str:
        means = pd.DataFrame(self.scores).map(lambda score: score["mean"])
        later = f"\n\n{self.later!r}" if self.later else ""
        table = means.to_string(float_format=score_text)
        return "\n".join([self.basis, table, *self.notes]) + later
