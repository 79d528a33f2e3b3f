"""How predictions compare with the truth, boiled down to what a report shows."""

from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from ldlkit import metrics
from ldlkit._support.state import storable
from ldlkit._support.types import Array

Scores: TypeAlias = dict[str, dict[str, dict[str, float]]]
"""scores[model][measure] holds "mean" and "std"."""

_MOST_LABELS = 12
_GRID = 40
_BINS = 10
_WORST = 10
_FEWEST_AVERAGED = 5
_FEWEST_ANSWERS = 50


@storable(
    "review",
    basis="basis",
    scores="scores",
    labels="labels",
    limits="limits",
    counts="counts",
    calibration="calibration",
    worst_rows="worst_rows",
    worst_kl="worst_kl",
    worst_true="worst_true",
    worst_predicted="worst_predicted",
    means="means",
    is_one_answer="is_one_answer",
)
@dataclass(frozen=True)
class Review:
    """Its size does not grow with the rows, and it holds no row's features."""

    basis: str
    """Which rows were scored, as a sentence."""
    scores: Scores
    labels: list[str]
    """The labels that the arrays below cover: at most twelve, those of largest mean share."""
    limits: Array
    """Round numbers between which each label's shares lie."""
    counts: Array
    """For each label, rows counted on a grid of predicted by true share."""
    calibration: Array
    """For each label, the mean predicted and true share in each tenth of the predictions."""
    worst_rows: list[str]
    worst_kl: Array
    worst_true: Array
    worst_predicted: Array
    means: Array | None = None
    """Each label's mean true share."""
    is_one_answer: bool = False
    """Whether each row is a single answer, as in a survey, so that its shares are 0 or 1."""

    @classmethod
    def of(
        cls,
        D: Array,
        P: Array,
        labels: list[str],
        rows: Array,
        scores: Scores,
        basis: str,
        weights: Array | None = None,
    ) -> Self:
        weights = np.ones(len(D)) if weights is None else weights
        is_one_answer, means = bool((D.max(axis=1) == 1).all()), np.average(D, 0, weights)
        errors = metrics.kl.per_row(D, P)
        worst = np.argsort(-errors, kind="stable")[:_WORST]
        shown = np.sort(np.argsort(-means, kind="stable")[:_MOST_LABELS])
        limits, counts, calibration = [], [], []
        n_bins = int(
            np.clip(len(D) // (_FEWEST_ANSWERS if is_one_answer else _FEWEST_AVERAGED), 1, _BINS)
        )
        for true, predicted in zip(D.T[shown], P.T[shown], strict=True):
            both = np.append(true, predicted)
            parts = 100 if np.ptp(both) > 0.02 else 1000
            span = np.floor(parts * both.min()) / parts, (np.floor(parts * both.max()) + 1) / parts
            limits.append(span)
            counts.append(np.histogram2d(predicted, true, _GRID, [span, span])[0])
            tenths = np.array_split(np.argsort(predicted), n_bins)
            pairs = np.column_stack([predicted, true])
            calibration.append(
                [np.average(pairs[part], 0, weights[part] + 1e-300) for part in tenths]
            )
        return cls(
            basis,
            scores,
            [labels[label] for label in shown],
            np.array(limits),
            np.array(counts, dtype=np.int32),
            np.array(calibration),
            [str(row) for row in rows[worst]],
            errors[worst],
            D[worst][:, shown],
            P[worst][:, shown],
            means[shown],
            is_one_answer,
        )

    def without_rows(self) -> Self:
        """What a model may keep: the worst rows' names and shares are training data."""
        nothing = np.empty((0, len(self.labels)))
        return replace(
            self, worst_rows=[], worst_kl=np.empty(0), worst_true=nothing, worst_predicted=nothing
        )
