from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import ldlkit
from ldlkit._support.comma_lists import comma_list
from ldlkit._support.names import printable, resolve
from ldlkit.cli.destinations import check_output
from ldlkit.cli.options import Scheduler, Text, build_model, with_option_group
from ldlkit.cli.output import note, show_table
from ldlkit.cli.reading import DataOptions
from ldlkit.cli.scoring import ScoringOptions
from ldlkit.training.cluster import connected

if TYPE_CHECKING:
    from ldlkit.reports.document import Section

Folder = Annotated[
    Path, Option("--output", "-o", help="The folder for the results. A stopped run resumes there.")
]
Jobs = Annotated[int, Option(help="Cells to run at a time, one core each; -1 uses all cores.")]
TimeLimit = Annotated[float | None, Option(help="Seconds for one model on one split.")]


@with_option_group
def compare(
    sources: Annotated[
        list[str], Argument(metavar="DATA...", help="Tables, .mat files or benchmarks' names.")
    ],
    options: DataOptions,
    models: Annotated[
        str, Option(help="Names from `ldlkit models`, with any parameters: ldlm,ldlm:rho=0.5")
    ],
    output: Folder,
    scoring: ScoringOptions,
    tune: Annotated[
        bool, Option("--tune", help="Tune over each model's search space, in each training set.")
    ] = False,
    inner_folds: Annotated[int, Option(help="The number of folds for tuning.")] = 3,
    control: Annotated[
        Text, Option(help="The model to test the others against. Default: the first.")
    ] = None,
    corrected: Annotated[
        bool, Option("--corrected/--plain", help="Allow for overlapping training sets in t-tests.")
    ] = True,
    time_limit: TimeLimit = None,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Compare models on the same splits, with tables, significance tests and figures."""
    typed = comma_list(models)
    from ldlkit.estimators.scoring import predicts_sets, takes_gaps
    from ldlkit.experiments.entrants import TRIVIAL, distinct_names
    from ldlkit.experiments.store import RESULT_FILE
    from ldlkit.reports.folder import FILES, PAGE
    from ldlkit.tables.arguments import is_matrix_source

    entered = {
        label: build_model(name, parameters)
        for label, (name, *parameters) in zip(
            distinct_names(typed), (entry.split(":") for entry in typed), strict=True
        )
    }
    control = control and resolve(control, [*entered, *TRIVIAL], "compared model")
    for name in (*FILES, RESULT_FILE) if output.is_dir() else ():
        check_output(output / name, *sources, *options.files)
    # Gaps are kept if any model takes them, and rows with no yes only if all do.
    reader = max(entered.values(), key=lambda m: (takes_gaps(m), -predicts_sets(m)), default=None)
    with connected(scheduler, for_joblib=True):
        result = ldlkit.compare(
            entered,
            [
                (DataOptions() if is_matrix_source(source) and len(sources) > 1 else options).read(
                    source, reader
                )
                for source in sources
            ],
            **scoring.settings(),
            tune=tune,
            inner_folds=inner_folds,
            time_limit=time_limit,
            n_jobs=jobs,
            output=output,
            show_progress=True,
        )
    _show(ldlkit.write_comparison(output, result, control=control, corrected=corrected).sections)
    note(f"Wrote {output / PAGE}, with the tables and figures beside it.")


def reproduce(
    paper: Annotated[str, Argument(metavar="PAPER", help="ldlm or ldlsf.")],
    output: Folder,
    quick: Annotated[
        bool, Option("--quick", help="Every table and figure, from few rows and splits.")
    ] = False,
    repeats: Annotated[int | None, Option(help="Repetitions. The papers: 10.")] = None,
    folds: Annotated[int | None, Option(help="Folds, for ldlsf. The paper: 10.")] = None,
    inner_folds: Annotated[int | None, Option(help="Folds for tuning. The papers: 10.")] = None,
    max_candidates: Annotated[
        int | None, Option(help="The most settings to try of a grid. Default: 32.")
    ] = None,
    max_rows: Annotated[int | None, Option(help="The most rows to use of a data set.")] = None,
    time_limit: TimeLimit = None,
    jobs: Jobs = -1,
) -> None:
    """Rerun a paper's experiments, under its settings and under our defaults."""
    from ldlkit import reproduction
    from ldlkit.reports.folder import PAGE

    cuts = {
        "repeats": repeats,
        "folds": folds,
        "inner_folds": inner_folds,
        "max_candidates": max_candidates,
        "max_rows": max_rows,
    }
    document = reproduction.reproduce(
        paper,
        output,
        quick=quick,
        n_jobs=jobs,
        time_limit=time_limit,
        show_progress=True,
        **{name: value for name, value in cuts.items() if value is not None},
    )
    _show(document.sections)
    note(f"Wrote {output / PAGE}, with the tables and figures beside it.")


def _show(sections: Iterable["Section"]) -> None:
    from ldlkit.reports.document import Table

    for section in sections:
        for part in section.parts:
            if isinstance(part, str):
                print(printable(part), end="\n\n")
            elif isinstance(part, Table):
                show_table(part.title, part.header, part.rows)
