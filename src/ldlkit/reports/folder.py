"""Writing a result to a folder, in every format."""

import warnings
from pathlib import Path

import matplotlib.figure
import pandas as pd
from matplotlib.backends.backend_pdf import PdfPages

from ldlkit._support.files import PathLike, replacing
from ldlkit.experiments.store import make_folder
from ldlkit.plots.canvas import plain
from ldlkit.reports.document import Document, Figure, Score, Table
from ldlkit.reports.markup import as_latex, as_markdown
from ldlkit.reports.page import picture, write_page
from ldlkit.tables import write_table

FILES = FOLDS, MARKDOWN, LATEX, PAGE, FIGURES = (
    "folds.csv",
    "tables.md",
    "tables.tex",
    "report.html",
    "figures.pdf",
)


def write_folder(path: PathLike, document: Document, folds: pd.DataFrame) -> None:
    folder = make_folder(path)
    write_table(folds, folder / FOLDS)
    for name, text in (MARKDOWN, as_markdown(document)), (LATEX, as_latex(document)):
        with replacing(folder / name) as scratch:
            scratch.write_text(text, encoding="utf-8")
    kinds = {Table: "table", Figure: "figure", Score: "score"}
    write_page(
        "document.html",
        folder / PAGE,
        document=document,
        kind=lambda part: kinds.get(type(part)),
        picture=picture,
    )
    _write_figures(folder / FIGURES, document.figures)


def _write_figures(path: Path, figures: list[Figure]) -> None:
    """One page for each figure, for LaTeX's ``includegraphics[page=N]``."""
    if not figures:
        path.unlink(missing_ok=True)  # an earlier run's figures would pass for this one's
        return
    with replacing(path) as scratch, PdfPages(scratch) as pages, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        for figure in figures:
            page = matplotlib.figure.Figure((figure.width, figure.height), layout="constrained")
            figure.draw(page.subplots())
            page.suptitle(plain(figure.title, 90), size="medium")
            pages.savefig(page)
