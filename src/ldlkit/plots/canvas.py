from matplotlib.axes import Axes

from ldlkit._support.names import printable

ACCENT = "#2563a8"
MUTED = "#8a919c"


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
