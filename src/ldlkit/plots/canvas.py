from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from ldlkit._support.names import printable

ACCENT = "#2563a8"
MUTED = "#8a919c"
COLOURS = [colormaps["tab20"](index) for index in [*range(0, 20, 2), 1, 3]]
"""For up to twelve labels, in their order."""


def axes(ax: Axes | None) -> Axes:
    """The given axes, or new ones in pyplot."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(text: object, most: int = 44) -> str:
    """A user's text, kept short and safe from being read as mathematics."""
    shown = printable(text)
    return (shown if len(shown) <= most else shown[: most - 1] + "…").replace("$", r"\$")


def in_percent(axis: Axis) -> None:
    axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
