import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import ldlkit
from ldlkit._support.names import option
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
    with_option_group,
)
from ldlkit.cli.output import note, show_parts, show_scores
from ldlkit.cli.scoring import ScoringOptions
from ldlkit.training.cluster import connected

if TYPE_CHECKING:
    from ldlkit.experiments import Evaluation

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
        Option(help="Also score held-out rows, and keep that for `explain` and --coverage."),
    ] = True,
    stream: Stream = False,
    scheduler: Scheduler = None,
) -> None:
    """Train a model and save it."""
    from ldlkit.estimators.scoring import final_step
    from ldlkit.workflow.fitting import reads_in_blocks

    estimator = build_model(model, parameters)
    check_output(output, source, *options.files)
    if str(output) == "-" or output.suffix.lower() in {".csv", ".tsv", ".xlsx", ".parquet", ".mat"}:
        raise ValueError(f"{output} is no name for a model file. End it in .ldl.")
    on_dask, name = bool(scheduler), estimator.method.name
    in_blocks = reads_in_blocks(estimator, source, options.settings(), asked=stream or on_dask)

    with connected(scheduler), progress(f"Fitting {name}", 2) as advance:
        data: Any = (
            options.stream(source, on_dask=on_dask)
            if in_blocks
            else options.read(source, estimator)
        )
        advance(1)
        if check:
            fitted, review = ldlkit.fit_and_check(estimator, data)
        else:
            fitted, review = ldlkit.fit_dataset(estimator, data), None
    ldlkit.save(fitted, output)

    if isinstance(estimator, ldlkit.AutoLDL):
        show_parts(final_step(fitted).summary())
    if review:
        ours, constant = (review.scores[each]["kl"]["mean"] for each in (name, "mean"))
        where = "held-out" if in_blocks or data.is_test is None else "the test"
        note(f"KL on {where} rows: {ours:.4f}, against {constant:.4f} for the constant predictor.")
    elif check:
        coverage = option("coverage")
        note(f"There are too few rows or groups to check the model, so {coverage} will not work.")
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
    from ldlkit.tables.formats.parts import needs_parts, suits_parts
    from ldlkit.tables.writing import check_table_path
    from ldlkit.workflow.model_inputs import columns_of

    check_output(output, model_file, source, *options.files)
    if str(output) != "-":
        check_table_path(output)
    model = ldlkit.load(model_file)
    settings: dict[str, Any] = options.settings() | {"coverage": coverage, "vote_share": vote_share}
    # An item's lines may lie in several parts.
    if stream or (needs_parts(source) if options.item else suits_parts(source, columns_of(model))):
        parts = ldlkit.predict_parts(model, source, keep, **settings)
    else:
        parts = iter([ldlkit.predict_table(model, source, keep, **settings)])
    ldlkit.write_table(map(_noted, parts), output, verbatim=verbatim)


def _noted(table: Any) -> Any:
    note(*table.attrs.pop("notes"))
    return table


@with_option_group
def evaluate(
    source: Source,
    options: DataOptions,
    scoring: ScoringOptions,
    model: ModelName = DEFAULT_MODEL,
    parameters: Parameters = None,
    hide: Annotated[
        float, Option(help="Hide this fraction of the training shares, for incom-ldl or win-ldl.")
    ] = 0.0,
    jobs: Annotated[
        int, Option(help="Folds to run at a time, for a slow model; -1 uses all cores.")
    ] = 1,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    report: Report = None,
) -> None:
    """Score a model beside the constant predictor, on rows that it was not trained on."""
    estimator = build_model(model, parameters)
    check_report(report, source, *options.files)
    data = options.read(source, estimator)
    settings: dict[str, Any] = scoring.settings() | ({"hide": hide} if hide else {})
    result = ldlkit.evaluate(estimator, data, **settings, n_jobs=jobs, show_progress=True)
    if as_json:
        print(json.dumps(_as_json(result, settings), indent=2))
    else:
        show_scores(result.basis, result.scores)
    if report:
        ldlkit.write_report(report, ldlkit.explain(ldlkit.fit_dataset(estimator, data)), result)
        note(f"Wrote {report}.")


def _as_json(result: "Evaluation", settings: dict[str, Any]) -> dict[str, Any]:
    n_splits = len(result.folds.index.unique("fold"))
    return {
        "data": result.data.name,
        "rows": len(result.data),
        "folds": n_splits // settings["repeats"],
        "kl_floor": ldlkit.metrics.KL_FLOOR,
        **{name: value for name, value in settings.items() if name != "measures"},
        "scores": result.scores,
    }
