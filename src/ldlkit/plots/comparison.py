"""Plots of several methods' scores."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from ldlkit._support.names import resolve
from ldlkit.experiments.significance import Friedman
from ldlkit.plots.canvas import ACCENT, MUTED, axes, plain

_COLOURS = [ACCENT, *(colormaps["tab10"](index) for index in range(1, 10))]


def critical_difference(test: Friedman, control: str | None = None, ax: Axes | None = None) -> Axes:
    """Mean ranks, with a bar across the methods that cannot be told apart.

    With a `control` the bar joins it to others by Bonferroni-Dunn; without, by Nemenyi.
    """
    ax, ranks = axes(ax), test.mean_ranks.sort_values(kind="stable")
    k, half = len(ranks), -(-len(ranks) // 2)
    control = control and resolve(control, ranks.index, "ranked method")
    bars = undivided_ranges(test, control)
    for row, ends in enumerate(bars):
        height = -0.4 - 0.35 * row
        ax.plot(np.add(ends, [-0.04, 0.04]), [height] * 2, color=ACCENT, linewidth=4, zorder=3)
    top = 0.7 + 0.35 * len(bars)
    for index, (name, rank) in enumerate(ranks.items()):
        left = index < half
        depth, edge = top + 0.8 * (index if left else k - 1 - index), 0.9 if left else k + 0.1
        ax.plot([rank, rank, edge], [0, -depth, -depth], color=MUTED, linewidth=1)
        ax.annotate(
            f"{plain(name, 28)} ({rank:.2f})",
            (edge, -depth),
            (-4 if left else 4, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="center",
            weight="bold" if name == control else "normal",
        )
    name = "Bonferroni-Dunn" if control else "Nemenyi"
    gap = test.bonferroni_dunn if control else test.nemenyi
    finding = f"{name} CD = {gap:.3f}" if test.rejects else "Friedman's test finds no difference"
    ax.set(xlim=(0.85, k + 0.15), ylim=(0.3 - top - 0.8 * half, 0), yticks=[])
    ax.set_xticks(range(1, k + 1))
    ax.set_xlabel(f"mean rank on {test.n_sets} data sets; {finding}")
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.spines[:].set_visible(False)
    ax.spines["top"].set_visible(True)
    return ax


def undivided_ranges(test: Friedman, control: str | None = None) -> list[tuple[float, float]]:
    """The ranges of mean rank within which no difference is significant."""
    ranks = np.sort(test.mean_ranks.to_numpy())
    if not test.rejects:
        groups = [ranks]
    elif control:
        groups = [ranks[np.abs(ranks - test.mean_ranks[control]) < test.bonferroni_dunn]]
    else:
        gap = test.nemenyi
        groups = [ranks[index:][ranks[index:] - best < gap] for index, best in enumerate(ranks)]
    # Of the groups that end at the same method, the first holds the others.
    widest = {group[-1]: group[0] for group in reversed(groups) if len(group) > 1}
    return sorted((float(start), float(end)) for end, start in widest.items())


def split_scores(scores: pd.DataFrame, measure: str = "", ax: Axes | None = None) -> Axes:
    """Each column's scores as dots, with a stroke at their mean."""
    ax, places = axes(ax), np.arange(scores.shape[1])
    across = np.tile(places, len(scores))
    ax.scatter(scores.to_numpy().ravel(), across, 16, MUTED, alpha=0.6, linewidths=0)
    ax.scatter(scores.mean(skipna=False), places, 150, ACCENT, marker="|", linewidths=2.5)
    ax.set_yticks(places, [plain(name, 28) for name in scores.columns])
    ax.set(xlabel=plain(measure), ylim=(len(places) - 0.5, -0.5))
    return ax


def curves(table: pd.DataFrame, measure: str = "", ax: Axes | None = None) -> Axes:
    """A line for each column, against the index."""
    ax, marked = axes(ax), len(table) < 20
    styles = zip(cycle(_COLOURS), cycle("os^vD"))
    lines = [
        ax.plot(table.index, column, color=colour, marker=marker if marked else "", markersize=4)[0]
        for (_, column), (colour, marker) in zip(table.items(), styles, strict=False)
    ]
    ax.set(xlabel=plain(table.index.name or ""), ylabel=plain(measure))
    return _with_legend(ax, lines, table)


def bars(table: pd.DataFrame, measure: str = "", ax: Axes | None = None) -> Axes:
    """A group of bars for each row."""
    ax, places, width = axes(ax), np.arange(len(table)), 0.8 / table.shape[1]
    groups = [
        ax.bar(places - 0.4 + (index + 0.5) * width, column, width, color=colour)
        for (index, (_, column)), colour in zip(enumerate(table.items()), cycle(_COLOURS))
    ]
    ax.set_xticks(places, [plain(name, 20) for name in table.index], rotation=45, ha="right")
    ax.set_ylabel(plain(measure))
    return _with_legend(ax, groups, table)


def _with_legend(ax: Axes, handles: list, table: pd.DataFrame) -> Axes:
    names = [plain(name, 28) for name in table.columns]
    ax.legend(handles, names, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax
