import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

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
    Scheduler,
    Source,
    Text,
    build_model,
    check_output,
    check_report,
    comma_list,
    with_option_group,
)
from ldlkit.cli.output import note, show_parts, show_scores
from ldlkit.training.cluster import connected

Stream = Annotated[
    bool, Option("--stream", help="Read in blocks, as large files and folders are anyway.")
]


@with_option_group
def fit(
    source: Source,
    options: DataOptions,
    output: Annotated[Path, Option("--output", "-o", help="The model file to write.")],
    model: ModelName = DEFAULT_MODEL,
    parameters: Parameters = None,
    check: Annotated[
        bool,
        Option(
            help="Also score a copy on held-out rows, and keep that for `explain` and --coverage."
        ),
    ] = True,
    stream: Stream = False,
    scheduler: Scheduler = None,
) -> None:
    """Train a model and save it."""
    from ldlkit.estimators.scoring import final_step
    from ldlkit.workflow.fitting import reads_in_blocks

    estimator = build_model(model, parameters)
    check_output(output, source, options.join)
    if str(output) == "-" or output.suffix.lower() in {".csv", ".tsv", ".xlsx", ".parquet", ".mat"}:
        raise ValueError(f"{output} is no name for a model file. End it in .ldl.")
    in_blocks = reads_in_blocks(
        estimator, source, options.settings({}), asked=stream or bool(scheduler)
    )
    with connected(scheduler), progress(f"Fitting {estimator.method.name}", 2 + check) as advance:
        data: Any = (
            options.stream(source, on_dask=bool(scheduler))
            if in_blocks
            else options.read(source, estimator)
        )
        advance(1)
        fitted = ldlkit.fit_dataset(estimator, data)
        advance(1)
        review = (
            ldlkit.check_on_held_out(fitted, data.sample if in_blocks else data) if check else None
        )
    ldlkit.save(fitted, output)
    if isinstance(estimator, ldlkit.AutoLDL):
        show_parts(final_step(fitted).summary())
    if review:
        ours, constant = (
            review.scores[name]["kl"]["mean"] for name in (estimator.method.name, "mean")
        )
        note(f"KL on held-out rows: {ours:.4f}, against {constant:.4f} for the constant predictor.")
    elif check:
        note("There are too few rows or groups to check the model, so --coverage will not work.")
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
    coverage: Annotated[
        float | None,
        Option(help="Add intervals and a label set that hold this often, such as 0.9."),
    ] = None,
    vote_share: Annotated[
        float | None, Option(help="Let the set hold this share of the votes, not the top label.")
    ] = None,
    stream: Stream = False,
    verbatim: Annotated[
        bool, Option("--verbatim", help="In CSV, put no apostrophe before text such as =1+1.")
    ] = False,
) -> None:
    """Write each row's predicted shares and top label."""
    from ldlkit.tables.formats.parts import suits_parts
    from ldlkit.tables.writing import check_table_path
    from ldlkit.workflow.model_inputs import columns_of

    check_output(output, model_file, source, options.join)
    if str(output) != "-":
        check_table_path(output)
    model = ldlkit.load(model_file)
    settings: dict[str, Any] = asdict(options) | {"coverage": coverage, "vote_share": vote_share}
    if stream or suits_parts(source, columns_of(model)):
        parts = ldlkit.predict_parts(model, source, comma_list(keep), **settings)
    else:
        parts = iter([ldlkit.predict_table(model, source, comma_list(keep), **settings)])
    ldlkit.write_table(map(_noted, parts), output, verbatim=verbatim)


def _noted(table: Any) -> Any:
    note(*table.attrs.pop("notes"))
    return table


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
    jobs: Annotated[
        int, Option(help="Folds to run at a time, for a slow model; -1 uses all cores.")
    ] = 1,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    report: Report = None,
) -> None:
    """Cross-validate a model beside the constant predictor."""
    from ldlkit.workflow.held_out.measuring import MEASURES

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
        n_jobs=jobs,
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
