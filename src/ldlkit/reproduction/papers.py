"""Reproducing a paper by its name."""

from dataclasses import replace

from ldlkit._support.files import PathLike
from ldlkit._support.names import listing, resolve
from ldlkit.experiments.store import make_folder
from ldlkit.reports.document import Document
from ldlkit.reports.folder import write_folder
from ldlkit.reproduction import ldlm, ldlsf
from ldlkit.reproduction.study import Effort, Study, load_sets

PAPERS = {"ldlm": ldlm, "ldlsf": ldlsf}
QUICK = Effort(repeats=2, folds=2, inner_folds=2, max_candidates=2, max_rows=500)


def reproduce(
    paper: str,
    output: PathLike,
    *,
    quick: bool = False,
    n_jobs: int | None = None,
    time_limit: float | None = None,
    show_progress: bool = False,
    **cuts: int,
) -> Document:
    """Run the experiments of "ldlm" or "ldlsf", and write their tables and figures to a folder.

    `quick` covers all of them with little effort. `cuts` set `repeats`, `folds`, `inner_folds`,
    `max_candidates` or `max_rows`. As with `compare`, a run that was stopped resumes.
    """
    experiments = PAPERS[resolve(paper, PAPERS, "paper")]
    effort = replace(QUICK if quick else Effort(), **cuts)
    sets, absent = load_sets(experiments.SETS, effort.max_rows)
    if not sets:
        raise FileNotFoundError(
            f"None of the paper's data sets is on this machine or could be downloaded. Put "
            f"{listing(f'{name}.mat' for name in absent)} in the folder that LDLKIT_DATA names."
        )
    running = {"n_jobs": n_jobs, "time_limit": time_limit, "show_progress": show_progress}
    study = Study(sets, absent, effort, make_folder(output), experiments.PROTOCOL | running)
    document = experiments.report(study)
    write_folder(output, document, study.folds)
    return document
