"""Plots of one model: from a `Review` of its predictions, or from its `Explanation`."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ldlkit._support.names import resolve
from ldlkit.plots.canvas import ACCENT, MUTED, axes, plain
from ldlkit.workflow.explanations import Explanation
from ldlkit.workflow.review import Review

_COLOURS = [colormaps["tab20"](index) for index in [*range(0, 20, 2), 1, 3]]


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
        for points, colour in zip(review.calibration, _COLOURS, strict=False)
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
            for widths, left, colour in zip(shares.T, starts.T, _COLOURS, strict=False)
        ]
    _label_legend(ax, bars, review)
    ax.set_yticks(places, [plain(row) for row in review.worst_rows])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set(
        xlabel="true shares (upper bar) and predicted shares (lower bar)", ylabel="row", xlim=(0, 1)
    )
    ax.invert_yaxis()
    return ax


def feature_map(explanation: Explanation, ax: Axes | None = None, top: int = 20) -> Axes:
    """Percentage points that each label gains (blue) or loses (red) by a step in each feature."""
    ax, points = axes(ax), 100 * explanation.effects.head(top)
    if points.empty:
        ax.text(0.5, 0.5, "The model uses no feature.", ha="center", transform=ax.transAxes)
        ax.set_axis_off()
        return ax
    limit = np.abs(points.to_numpy()).max()
    ax.pcolormesh(points, cmap="RdBu", vmin=-limit, vmax=limit, edgecolors="white", linewidth=0.5)
    steps = explanation.summary(top)
    names = [
        f"{plain(name)}  ({step})"
        for name, step in zip(steps["feature"], steps["step"], strict=True)
    ]
    ax.set_yticks(np.arange(len(points)) + 0.5, names)
    every = -(-points.shape[1] // 30)
    ticks = np.arange(0, points.shape[1], every)
    ax.set_xticks(
        ticks + 0.5,
        [plain(label, 20) for label in points.columns[ticks]],
        rotation=0 if len(ticks) < 6 else 60,
    )
    if points.shape[1] <= 12:
        for (row, column), value in np.ndenumerate(points):
            if value:
                colour = "white" if abs(value) > 0.6 * limit else "black"
                text = f"{value:+.{1 if limit >= 5 else 2}f}"
                ax.text(
                    column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=9
                )
    ax.invert_yaxis()
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    return ax


def importance(explanation: Explanation, ax: Axes | None = None, top: int = 15) -> Axes:
    """The rise in KL when each column is shuffled."""
    ax, values = axes(ax), explanation.importance.head(top)
    ax.barh(
        range(len(values)), values, color=ACCENT, tick_label=[plain(name) for name in values.index]
    )
    ax.set_xlabel("rise in KL divergence when shuffled")
    ax.invert_yaxis()
    return ax


def _against_diagonal(ax: Axes, low: float, high: float) -> Axes:
    ax.plot([low, high], [low, high], color=MUTED, linewidth=1, zorder=0)
    ax.set(xlabel="predicted share", ylabel="true share")
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    return ax


def _label_legend(ax: Axes, handles: list, review: Review) -> None:
    names = [plain(label, 24) for label in review.labels]
    ax.legend(handles, names, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
