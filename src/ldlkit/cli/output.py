"""Results go to standard output, notes to standard error. Users' text is never markup."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ldlkit._support.digits import score_text
from ldlkit._support.names import printable

if TYPE_CHECKING:
    import pandas as pd

    from ldlkit.workflow.review import Scores


def note(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def show_table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    print(printable(title))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)
    print()


def show_parts(parts: "pd.DataFrame") -> None:
    rows = [
        (name, score_text(score), f"{weight:.0%}") for name, score, weight in parts.itertuples()
    ]
    show_table("What was tried, on held-out training rows", ["part", *parts.columns], rows)


def show_scores(title: str, scores: "Scores") -> None:
    from ldlkit import metrics

    def cell(score: dict[str, float] | None) -> str:
        return score_text(score["mean"], score["std"]) if score else ""

    rows = [
        [
            measure,
            *(cell(of_model.get(measure)) for of_model in scores.values()),
            "higher" if metrics.get(measure).larger_is_better else "lower",
        ]
        for measure in next(iter(scores.values()))
    ]
    names = ["mean (constant)" if name == "mean" else name for name in scores]
    show_table(title, ["measure", *names, "better"], rows)
