import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

import ldlkit
from ldlkit._support.progress import progress
from ldlkit.cli.options import (
    DEFAULT_MODEL,
    DataOptions,
    FileOptions,
    ModelFile,
    ModelName,
    Parameters,
    Report,
    Source,
    Text,
    build_model,
    check_output,
    check_report,
    comma_list,
    with_option_group,
)
from ldlkit.cli.output import note, show_scores


@with_option_group
def fit(
    source: Source,
    options: DataOptions,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    model: ModelName = DEFAULT_MODEL,
    parameters: Parameters = None,
    check: Annotated[
        bool, Option(help="Also score a copy on held-out rows, and keep that for `explain`.")
    ] = True,
) -> None:
    """Train a model and save it."""
    estimator = build_model(model, parameters)
    check_output(output, source, options.join)
    data = options.read(source, estimator)
    with progress(f"Fitting {estimator.method.name}", 1 + check) as advance:
        fitted = ldlkit.fit_dataset(estimator, data)
        advance(1)
        review = ldlkit.check_on_held_out(fitted, data) if check else None
    ldlkit.save(fitted, output)
    if review:
        ours, constant = (
            review.scores[name]["kl"]["mean"] for name in (estimator.method.name, "mean")
        )
        note(f"KL on held-out rows: {ours:.4f}, against {constant:.4f} for the constant predictor.")
    note(f"Saved {output}.")


@with_option_group
def predict(
    model_file: ModelFile,
    source: Source,
    options: FileOptions,
    keep: Annotated[Text, Option(help="Columns to copy into the output, as typed.")] = None,
    output: Annotated[
        Path, Option("--output", "-o", help="A .csv, .tsv, .xlsx or .parquet file.")
    ] = Path("-"),
    verbatim: Annotated[
        bool, Option("--verbatim", help="In CSV, put no apostrophe before text such as =1+1.")
    ] = False,
) -> None:
    """Write each row's predicted shares and top label."""
    from ldlkit.tables.writing import check_table_path

    check_output(output, model_file, source, options.join)
    if str(output) != "-":
        check_table_path(output)
    table = ldlkit.predict_table(
        ldlkit.load(model_file), source, comma_list(keep), **asdict(options)
    )
    note(*table.attrs.pop("notes"))
    ldlkit.write_table(table, output, verbatim=verbatim)


@with_option_group
def evaluate(
    source: Source,
    options: DataOptions,
    model: ModelName = DEFAULT_MODEL,
    parameters: Parameters = None,
    folds: Annotated[int, Option(help="The number of folds.")] = 10,
    seed: Annotated[int, Option(min=0, help="Shuffles the rows into folds.")] = 0,
    measures: Annotated[Text, Option(help="Measures to show, such as kl,spearman.")] = None,
    ties: Annotated[
        str, Option(help="Which of several tied top labels is right: any or first.")
    ] = "any",
    hide: Annotated[
        float, Option(help="Hide this fraction of the training degrees, for incom-ldl or win-ldl.")
    ] = 0.0,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    report: Report = None,
) -> None:
    """Cross-validate a model beside the constant predictor."""
    from ldlkit.experiments.evaluation import MEASURES

    estimator = build_model(model, parameters)
    check_report(report, source, options.join)
    data = options.read(source, estimator)
    result = ldlkit.evaluate(
        estimator,
        data,
        folds=folds,
        seed=seed,
        measures=comma_list(measures) or MEASURES,
        ties=ties,
        hide=hide,
        show_progress=True,
    )
    if as_json:
        settings = {"folds": folds, "seed": seed, "ties": ties, "kl_floor": ldlkit.metrics.KL_FLOOR}
        settings |= {"hide": hide} if hide else {}
        print(
            json.dumps(
                {"data": data.name, "rows": len(data), **settings, "scores": result.scores},
                indent=2,
            )
        )
    else:
        show_scores(result.basis, result.scores)
    if report:
        ldlkit.write_report(report, ldlkit.explain(ldlkit.fit_dataset(estimator, data)), result)
        note(f"Wrote {report}.")
