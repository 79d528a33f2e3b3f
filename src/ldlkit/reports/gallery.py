"""Thumbnails of the images that a model predicted best and worst."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ldlkit import metrics
from ldlkit._support.digits import percent_text
from ldlkit._support.types import Array
from ldlkit.encoders.images import thumbnail
from ldlkit.experiments import Evaluation
from ldlkit.incomplete import fill_gaps

_SHOWN = 6


class Thumbnail(NamedTuple):
    source: str
    name: str
    true: str
    predicted: str


def galleries(evaluation: Evaluation, column: str) -> dict[str, list[Thumbnail]]:
    """The best and the worst of the scored rows that have an image in that column."""
    data = evaluation.data
    paths = data.X[column].to_numpy()
    rows = evaluation.tested[paths[evaluation.tested] != ""]
    if not (n_shown := min(_SHOWN, len(rows) // 2)):
        return {}
    P = evaluation.predictions[rows]
    D = fill_gaps(data.shares[rows], P)

    def leading(shares: Array) -> str:
        top = [label for label in np.argsort(-shares)[:2] if shares[label] >= 0.05]
        return ", ".join(
            f"{data.label_names[label]} {percent_text(shares[label])}" for label in top
        )

    def shown(row: int) -> Thumbnail:
        path = paths[rows[row]]
        return Thumbnail(thumbnail(path), Path(path).name, leading(D[row]), leading(P[row]))

    order = np.argsort(metrics.kl.per_row(D, P), kind="stable")
    ends = {"best": order[:n_shown], "worst": order[::-1][:n_shown]}
    return {end: [shown(row) for row in chosen] for end, chosen in ends.items()}
