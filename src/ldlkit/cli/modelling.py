import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import ldlkit
from ldlkit._support.digits import score_text
from ldlkit._support.names import option
from ldlkit._support.progress import progress
from ldlkit.cli.destinations import check_output, check_report, check_table_output
from ldlkit.cli.options import (
    DEFAULT_MODEL,
    Keep,
    ModelFile,
    ModelName,
    Parameters,
    Report,
    Scheduler,
    Source,
    TableOutput,
    Text,
    Verbatim,
    build_model,
    with_option_group,
)
from ldlkit.cli.output import note, show_parts, show_scores
from ldlkit.cli.reading import DataOptions, FileOptions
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
    from ldlkit.estimators.scoring import final_step, predicts_sets
    from ldlkit.workflow.effects.view import has_errors
    from ldlkit.workflow.fitting import reads_in_blocks
    from ldlkit.workflow.reductions import reduction_notes, reduction_of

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
    elif has_errors(final_step(fitted)):
        print(final_step(fitted).summary())
    note(*reduction_notes(name, [reduction_of(fitted)]))
    if review:
        key, title = ("micro_f1", "Micro F1") if predicts_sets(estimator) else ("kl", "KL")
        ours, constant = (score_text(review.scores[each][key]["mean"]) for each in (name, "mean"))
        where = "held-out" if in_blocks or data.is_test is None else "the test"
        note(f"{title} on {where} rows: {ours}, against {constant} for the constant predictor.")
    elif check:
        rows = data.sample if in_blocks else data
        few = f"too few rows or {'times' if rows.is_forward else 'groups'}"
        note(f"There are {few} to check the model, so {option('coverage')} will not work.")
    note(f"Saved {output}.")


@with_option_group
def predict(
    model_file: ModelFile,
    source: Source,
    options: FileOptions,
    keep: Keep = None,
    output: TableOutput = Path("-"),
    coverage: Annotated[
        float | None,
        Option(help="Add intervals and a label set that hold this often, such as 0.9."),
    ] = None,
    vote_share: Annotated[
        float | None, Option(help="Let the set hold this share of the votes, not the top label.")
    ] = None,
    votes: Annotated[
        Text,
        Option(
            metavar="N|COL",
            help="Intervals and chances are for the shares that so many votes would show; "
            "inf gives the probability. Default: as is usual in training.",
        ),
    ] = None,
    chances: Annotated[
        bool, Option("--chances", help="Add each label's chance of winning the row.")
    ] = False,
    by: Annotated[
        Text, Option(help="Give totals for each group of these columns instead, or for 'all' rows.")
    ] = None,
    weight: Annotated[Text, Option(help="With --by, a column of the rows' weights.")] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="COL=VALUE", help="Add a scenario with this value. Repeatable."),
    ] = None,
    stream: Stream = False,
    verbatim: Verbatim = False,
) -> None:
    """Write each row's predicted shares and top label, or totals for groups of rows."""
    from ldlkit.tables.formats.parts import needs_parts, suits_parts
    from ldlkit.workflow.model_inputs import columns_of

    check_table_output(output, model_file, source, *options.files)
    model = ldlkit.load(model_file)
    settings = options.settings()
    settings |= {"coverage": coverage, "vote_share": vote_share, "votes": votes}
    settings |= {"chances": chances, "by": by, "weight": weight, "set": _scenario(changes or [])}
    # An item's lines may lie in several parts.
    if stream or (needs_parts(source) if options.item else suits_parts(source, columns_of(model))):
        parts = ldlkit.predict_parts(model, source, keep, **settings)
    else:
        parts = iter([ldlkit.predict_table(model, source, keep, **settings)])
    ldlkit.write_table(map(_noted, parts), output, verbatim=verbatim)


def _scenario(changes: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for change in changes:
        column, equals, value = (part.strip() for part in change.partition("="))
        if not equals:
            raise ValueError(f"{option('set')} takes column=value, not {change!r}.")
        if values.setdefault(column, value) != value:
            raise ValueError(f"{option('set')} gives {column!r} two values. Run once for each.")
    return values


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
    result = ldlkit.evaluate(
        estimator, data, **settings, n_jobs=jobs, keep_models=bool(report), show_progress=True
    )
    if as_json:
        print(json.dumps(_as_json(result, settings), indent=2))
    else:
        for each in filter(None, [result, result.later]):
            show_scores(each.basis, each.scores)
    note(*result.notes)
    if report:
        fitted, _ = ldlkit.fit_and_check(estimator, data)
        ldlkit.write_report(report, ldlkit.explain(fitted), result)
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
        **({"later": {"scores": result.later.scores}} if result.later else {}),
    }
