"""Plots of a `Review`: how a model's predictions compare with the truth."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ldlkit._support.names import resolve
from ldlkit.plots.canvas import ACCENT, COLOURS, MUTED, axes, in_percent, plain
from ldlkit.workflow.review import Review


def predicted_vs_true(review: Review, label: str, ax: Axes | None = None) -> Axes:
    """One label's true against its predicted share; a larger dot stands for more rows."""
    ax, index = axes(ax), review.labels.index(resolve(str(label), review.labels, "label"))
    counts, (low, high) = review.counts[index], review.limits[index]
    centres = low + (np.arange(len(counts)) + 0.5) * (high - low) / len(counts)
    across, up = np.nonzero(counts)
    sizes = 3 + 25 * np.sqrt(counts[across, up] / counts.max())
    ax.scatter(centres[across], centres[up], sizes, ACCENT, alpha=0.65, linewidths=0)
    ax.set_title(plain(label, 28))
    return _against_diagonal(ax, low, high)


def calibration(review: Review, ax: Axes | None = None) -> Axes:
    """Mean true against mean predicted share, in each tenth of each label's predictions."""
    ax = axes(ax)
    lines = [
        ax.plot(*points.T, "o-", color=colour, markersize=4, linewidth=1)[0]
        for points, colour in zip(review.calibration, COLOURS, strict=False)
    ]
    _label_legend(ax, lines, review)
    return _against_diagonal(ax, review.calibration.min(), review.calibration.max())


def worst_rows(review: Review, ax: Axes | None = None) -> Axes:
    """The rows of largest KL: true shares above, predicted ones below and paler."""
    if not review.worst_rows:
        raise ValueError(
            "A model keeps no rows. Use the review of `evaluate` or `explain(model, data)`."
        )
    ax, places = axes(ax), np.arange(len(review.worst_rows))
    for shares, shift, alpha in (review.worst_predicted, 0.19, 0.5), (review.worst_true, -0.19, 1):
        starts = shares.cumsum(axis=1) - shares
        bars = [
            ax.barh(places + shift, widths, 0.36, left, color=colour, alpha=alpha)
            for widths, left, colour in zip(shares.T, starts.T, COLOURS, strict=False)
        ]
    _label_legend(ax, bars, review)
    ax.set_yticks(places, [plain(row) for row in review.worst_rows])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(
        xlabel="true shares (upper bar) and predicted shares (lower bar)", ylabel="row", xlim=(0, 1)
    )
    ax.invert_yaxis()
    return ax


def _against_diagonal(ax: Axes, low: float, high: float) -> Axes:
    ax.plot([low, high], [low, high], color=MUTED, linewidth=1, zorder=0)
    ax.set(xlabel="predicted share", ylabel="true share")
    for axis in ax.xaxis, ax.yaxis:
        in_percent(axis)
    return ax


def _label_legend(ax: Axes, handles: list, review: Review) -> None:
    names = [plain(label, 24) for label in review.labels]
    ax.legend(handles, names, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
