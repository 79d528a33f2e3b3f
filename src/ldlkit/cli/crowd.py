import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import ldlkit
from ldlkit.cli.destinations import check_table_output
from ldlkit.cli.options import (
    DEFAULT_MODEL,
    Keep,
    ModelName,
    Ordered,
    Parameters,
    Source,
    TableOutput,
    Verbatim,
    build_model,
    with_option_group,
)
from ldlkit.cli.output import note, show_table
from ldlkit.cli.reading import ColumnOptions, DataOptions

if TYPE_CHECKING:
    import pandas as pd

_MOST_SHOWN = 30

Coverage = Annotated[float, Option(help="How often an interval is to hold.")]


@with_option_group
def estimate(
    source: Source,
    options: DataOptions,
    model: ModelName = DEFAULT_MODEL,
    parameters: Parameters = None,
    keep: Keep = None,
    output: TableOutput = Path("-"),
    coverage: Coverage = 0.9,
    verbatim: Verbatim = False,
) -> None:
    """Write each item's shares, from its own votes and a model together."""
    estimator = build_model(model, parameters)
    check_table_output(output, source, *options.files)
    table = ldlkit.estimate(
        source,
        model=estimator,
        keep=keep,
        coverage=coverage,
        show_progress=True,
        **options.settings(),
    )
    note(*table.attrs.pop("notes"))
    ldlkit.write_table(table, output, verbatim=verbatim)


@with_option_group
def raters(
    source: Source,
    options: ColumnOptions,
    ordered: Ordered = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Also write a table of all raters.")
    ] = None,
    coverage: Coverage = 0.95,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    verbatim: Verbatim = False,
) -> None:
    """Show how far raters agree, and each one's reliability and leaning."""
    check_table_output(output, source, *options.files)
    found = ldlkit.raters(source, coverage=coverage, ordered=ordered, **options.settings())
    if output and found.table.empty:
        raise ValueError(f"There are no raters to write. {found.notes[-1]}")
    note(*found.notes)
    if output:
        table = found.table.join(found.leanings.add_prefix("leaning_to_")).reset_index()
        ldlkit.write_table(table, output, verbatim=verbatim)
    if str(output) == "-":
        return
    if as_json:
        parts = {"alpha": found.alpha, "raters": found.table, "leanings": found.leanings}
        content = {name: json.loads(part.to_json(orient="index")) for name, part in parts.items()}
        print(json.dumps(content, indent=2))
        return
    print(f"{found.basis} In brackets are {100 * coverage:g}% intervals.\n")
    rows = [(level, _with_interval(".3f", *values)) for level, *values in found.alpha.itertuples()]
    show_table("Agreement: 1 is full, 0 is by chance", ["level", "Krippendorff's alpha"], rows)
    if len(found.table):
        _show_raters(found.table)


def _show_raters(table: "pd.DataFrame") -> None:
    forms = {"reliability": ".2f", "leaning": "+.0%", "shift": "+.2f"}
    shown = table.sort_values("finding", key=lambda words: words == "", kind="stable")
    shown = shown.head(_MOST_SHOWN).rename(columns={"n_votes": "votes", "leans_to": "leans to"})
    for name in forms.keys() & set(table):
        ends = shown.pop(f"{name}_low"), shown.pop(f"{name}_high")
        values = zip(shown[name], *ends, strict=True)
        shown[name] = [_with_interval(forms[name], *each) for each in values]
    show_table("Raters", ["rater", *shown], shown.fillna("").itertuples())
    print("Reliability: the share of a rater's votes that attend to the item.")
    print("Leaning: how much more of their votes that label gets than the typical rater's.")
    if "shift" in table:
        print("Shift: how much higher they rate the same items.")
    if len(table) > _MOST_SHOWN:
        n_found = (table["finding"] != "").sum()
        note(
            f"These are {_MOST_SHOWN} of {len(table):,}; {n_found:,} have a finding. -o writes all."
        )


def _with_interval(form: str, value: float, low: float, high: float) -> str:
    interval = f" ({low:{form}} to {high:{form}})" if low <= high else ""
    return "" if math.isnan(value) else f"{value:{form}}{interval}"
