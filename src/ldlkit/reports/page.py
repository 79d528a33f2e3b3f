"""What all pages share: templates that escape their input, and figures inside the page."""

import base64
import io
import os
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import jinja2
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ldlkit import __version__
from ldlkit._support.files import PathLike, replacing


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("ldlkit.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def check_order(call: str, path: object) -> None:
    """`save` takes its path last, so the two are easily swapped."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"The path comes first, as in {call}, but got a {type(path).__name__}.")


def write_page(template: str, path: PathLike, **content: Any) -> None:
    page = _templates().get_template(template).render(version=__version__, **content)
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def picture(draw: Callable[[Axes], object], width: float, height: float) -> str:
    """A data URL of what `draw` puts on new axes; the size is in inches."""
    figure, svg = Figure((width, height), layout="constrained"), io.BytesIO()
    # Text stays text, and the browser finds a font for any script that Matplotlib's lacks.
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "ldlkit", "text.usetex": False}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        draw(figure.subplots())
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
