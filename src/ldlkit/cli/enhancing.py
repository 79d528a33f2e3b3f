import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import ldlkit
from ldlkit._support.digits import score_text
from ldlkit.cli.destinations import check_table_output
from ldlkit.cli.options import Source, Text, parse_parameters, with_option_group
from ldlkit.cli.output import note, show_table
from ldlkit.cli.reading import ColumnOptions

if TYPE_CHECKING:
    import pandas as pd


@with_option_group
def enhance(
    source: Source,
    options: ColumnOptions,
    method: Annotated[str, Option(help="lp, glle, ml, km, fcm, soften or rescale.")] = "lp",
    parameters: Annotated[
        list[str] | None,
        Option("--param", help="A parameter of the method, as name=value. Repeatable."),
    ] = None,
    keep: Annotated[Text, Option(help="Columns to copy into the output, as typed.")] = None,
    output: Annotated[
        Path, Option("--output", "-o", help="A .csv, .tsv, .xlsx or .parquet file.")
    ] = Path("-"),
    verbatim: Annotated[
        bool, Option("--verbatim", help="In CSV, put no apostrophe before text such as =1+1.")
    ] = False,
    evaluate: Annotated[
        bool,
        Option("--evaluate", help="DATA holds shares: binarise them, and score their recovery."),
    ] = False,
    as_json: Annotated[bool, Option("--json", help="With --evaluate, print JSON.")] = False,
) -> None:
    """Turn yes/no labels into shares.

    --labels names columns of yes and no, or of 1 and 0; or --vote names a column of tags.
    """
    from ldlkit.enhancement import Enhancer, enhance_table, evaluate_recovery
    from ldlkit.estimators.registry import create

    enhancer = create(method, Enhancer, **parse_parameters(parameters))
    check_table_output(output, source, *options.files)
    to_file = str(output) != "-"
    if (as_json and (to_file or not evaluate)) or (keep and evaluate):
        raise ValueError("--json goes with --evaluate and without -o; --keep goes with neither.")
    if not evaluate:
        table = enhance_table(source, method=enhancer, keep=keep, **options.settings())
        note(*table.attrs.pop("notes"))
        ldlkit.write_table(table, output, verbatim=verbatim)
        return

    data = options.read(source)
    threshold = getattr(enhancer, "threshold", 0.5)
    scores = evaluate_recovery(data.X, data.D, enhancer, threshold=threshold)
    if to_file:
        ldlkit.write_table(scores.reset_index(), output)
    else:
        _show_recovery(scores, data.name, threshold, as_json)


def _show_recovery(scores: "pd.DataFrame", name: str, threshold: float, as_json: bool) -> None:
    if as_json:
        content = {"data": name, "threshold": threshold, "scores": scores.to_dict("index")}
        print(json.dumps(content, indent=2))
        return
    rows = [
        [
            measure,
            *(score_text(value) for value in values),
            "higher" if ldlkit.metrics.get(measure).larger_is_better else "lower",
        ]
        for measure, values in scores.items()
    ]
    title = f"Shares recovered from yes/no labels made at a threshold of {threshold:g}."
    show_table(title, ["measure", *scores.index, "better"], rows)
