"""Plots of an `Explanation`: what moves which label."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ldlkit._support.digits import points_text
from ldlkit._support.names import resolve
from ldlkit._support.types import Array
from ldlkit.plots.canvas import ACCENT, COLOURS, MUTED, axes, in_percent, plain
from ldlkit.workflow.explanations import Explanation

MOST_LABELS = 5
"""In one plot of effects, or of a curve: those that move most."""
_MOST_LEVELS = 12


def effects(explanation: Explanation, ax: Axes | None = None, top: int = 10) -> Axes:
    """The leading effects as bars, with any intervals or fold errors."""
    rows = leading_rows(explanation, top)
    ax, changes = axes(ax), explanation.effects.iloc[rows]
    if changes.empty:
        return _no_feature(ax)
    colours = _colours_of_most_moved(changes.abs().sum())
    height, bars = 0.8 / len(colours), []
    for place, (label, colour) in enumerate(colours.items()):
        middles = np.arange(len(changes)) - 0.4 + (place + 0.5) * height
        margins = 100 * explanation.margin[label].iloc[rows]
        bars.append(ax.barh(middles, 100 * changes[label], height, color=colour))
        if margins.notna().any():
            ax.errorbar(100 * changes[label], middles, xerr=margins, fmt="none", color="k", lw=1)
    ax.set_yticks(range(len(changes)), _step_names(explanation, rows))
    ax.hlines(np.arange(1, len(changes)) - 0.5, 0, 1, "#e6e9ee", transform=ax.get_yaxis_transform())
    ax.axvline(0, color=MUTED, linewidth=1)
    ax.set(xlabel="change in the share, in percentage points", ylim=(len(changes) - 0.5, -0.5))
    ax.tick_params(axis="y", length=0)
    return _with_legend(ax, bars, list(colours))


def effect_curve(explanation: Explanation, name: str, ax: Axes | None = None) -> Axes:
    """The mean shares when every row is given each value of a feature, or each level.

    Shares that move little beside their distance from each other are drawn around their means.
    """
    ax, curve = axes(ax), explanation.curves[resolve(name, explanation.curves, "curve")]
    moves = curve.max() - curve.min()
    colours = _colours_of_most_moved(moves)
    curve = curve[list(colours)]
    if is_centred := moves.max() < 0.08 * np.ptp(curve.to_numpy()):
        curve = 100 * (curve - curve.mean())
    if curve.index.dtype.kind == "f":
        lines = [ax.plot(curve[label], "o-", color=colours[label], ms=3)[0] for label in colours]
        ax.xaxis.set_major_locator(
            MaxNLocator(5, steps=[1, 2, 5, 10], integer=bool((curve.index % 1 == 0).all()))
        )
        ax.xaxis.set_major_formatter(f"{{x:{',' if curve.index.max() > 9999 else ''}.10g}}")
        ax.set_xlabel(plain(name))
        shares: Any = ax.yaxis
    else:
        curve = _extreme_levels(curve, moves.idxmax())
        places = range(len(curve))
        lines = [ax.plot(curve[label], places, "o", color=colours[label])[0] for label in colours]
        ax.set_yticks(places, [plain(level, 24) for level in curve.index])
        ax.set(ylabel=plain(name, 30), ylim=(len(curve) - 0.5, -0.5))
        ax.grid(axis="y", color="#e6e9ee")
        shares = ax.xaxis
    shares.set_label_text("points above or below average" if is_centred else "predicted share")
    if is_centred:
        shares.set_major_locator(MaxNLocator(5))
    else:
        in_percent(shares)
    return _with_legend(ax, lines, list(colours))


def feature_map(explanation: Explanation, ax: Axes | None = None, top: int = 20) -> Axes:
    """Percentage points that each label gains (blue) or loses (red) by a step in each feature."""
    rows = leading_rows(explanation, top)
    ax, points = axes(ax), 100 * explanation.effects.iloc[rows]
    if points.empty:
        return _no_feature(ax)
    limit, n_labels = np.abs(points.to_numpy()).max(), points.shape[1]
    gaps: Any = (
        {"edgecolors": "white", "linewidth": 0.5} if n_labels <= 30 else {"rasterized": True}
    )
    cells = ax.pcolormesh(points, cmap="RdBu", vmin=-limit, vmax=limit, **gaps)
    ax.figure.colorbar(cells, ax=ax, label="percentage points", aspect=max(2 * len(points), 8))
    ax.set_yticks(np.arange(len(points)) + 0.5, _step_names(explanation, rows))
    ticks = np.arange(0, n_labels, -(-n_labels // 24))
    names = [plain(label, 20) for label in points.columns[ticks]]
    slant: Any = {"rotation": 45, "ha": "left", "rotation_mode": "anchor"}
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.set_xticks(ticks + 0.5, names, **(slant if len(names) * max(map(len, names)) > 50 else {}))
    for (row, column), value in np.ndenumerate(points if n_labels <= 12 else np.empty((0, 0))):
        text = points_text(value / 100, like=limit / 100)
        if float(text):
            colour = "white" if abs(value) > 0.6 * limit else "black"
            ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=8)
    ax.invert_yaxis()
    ax.spines[:].set_visible(False)
    return ax


def importance(explanation: Explanation, ax: Axes | None = None, top: int = 15) -> Axes:
    """The rise in KL when each column is shuffled."""
    ax, values = axes(ax), explanation.importance.head(top)
    names = [plain(name) for name in values.index]
    ax.barh(range(len(values)), values, color=ACCENT, tick_label=names)
    ax.ticklabel_format(axis="x", style="plain")
    ax.locator_params(axis="x", nbins=6)
    ax.set_xlabel("rise in KL divergence when shuffled")
    ax.invert_yaxis()
    return ax


def leading_rows(explanation: Explanation, top: int) -> Array:
    """Of the effects. A column of very many levels leaves room for the other columns."""
    by_column = explanation.features.groupby("column", sort=False)
    is_crowding = (by_column["step"].transform("size") > top / 2) & (by_column.ngroups > 1)
    return np.flatnonzero(~is_crowding | (by_column.cumcount() < top / 3))[:top]


def _step_names(explanation: Explanation, rows: Array) -> list[str]:
    steps = [explanation.measured.steps[row] for row in rows]
    return [
        plain(step.subject)
        + f"  ({step.words})" * (step.form != "level")
        + "*" * bool(step.twins)
        + ", unsure" * is_unsure
        for step, is_unsure in zip(steps, explanation.unsure[rows].tolist(), strict=True)
    ]


def _colours_of_most_moved(moves: pd.Series) -> dict[str, Any]:
    """In the labels' order. Up to twelve labels keep their colours from plot to plot."""
    shown = np.sort(np.argsort(-moves.to_numpy(), kind="stable")[:MOST_LABELS])
    if len(moves) <= len(COLOURS):
        return {moves.index[label]: COLOURS[label] for label in shown}
    moving = np.union1d(shown, np.flatnonzero(moves >= moves.max() / 3))
    # Neighbours move alike.
    apart = moving[np.linspace(0, len(moving) - 1, MOST_LABELS).astype(int)]
    return dict(zip(moves.index[apart], COLOURS, strict=False))


def _extreme_levels(curve: pd.DataFrame, label: str) -> pd.DataFrame:
    if len(curve) <= _MOST_LEVELS:
        return curve
    ranked, half = curve.sort_values(label, ascending=False), _MOST_LEVELS // 2
    gap = pd.DataFrame(np.nan, [f"({len(curve) - _MOST_LEVELS} more)"], curve.columns)
    return pd.concat([ranked.head(half), gap, ranked.tail(half)])


def _with_legend(ax: Axes, handles: list[Any], labels: list[str]) -> Axes:
    names = [plain(label, 22) for label in labels]
    per_line = int(ax.bbox.width / ax.figure.dpi * 15 // (max(map(len, names)) + 4))
    compact: Any = {"fontsize": 9, "handlelength": 1, "handletextpad": 0.4, "columnspacing": 1}
    place: Any = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
    ax.legend(handles, names, frameon=False, ncols=max(per_line, 1), **place, **compact)
    return ax


def _no_feature(ax: Axes) -> Axes:
    ax.text(0.5, 0.5, "The model uses no feature.", ha="center", transform=ax.transAxes)
    ax.set_axis_off()
    return ax
