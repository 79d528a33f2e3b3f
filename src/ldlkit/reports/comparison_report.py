"""A comparison as a document."""

from functools import partial

import pandas as pd

from ldlkit import metrics, plots
from ldlkit._support.files import PathLike
from ldlkit._support.names import listing
from ldlkit.experiments import Comparison
from ldlkit.experiments.cells import OK
from ldlkit.experiments.significance import LEVEL, Friedman
from ldlkit.reports.document import BETTER, WORSE, Document, Figure, Section, Table
from ldlkit.reports.folder import write_folder
from ldlkit.reports.page import check_order
from ldlkit.reports.score_tables import as_table, notes_table, tally, tested_cells


def write_comparison(
    folder: PathLike, result: Comparison, *, control: str | None = None, corrected: bool = True
) -> Document:
    """Write folds.csv, tables.md, tables.tex, report.html and figures.pdf; return their content.

    Other models are tested against the `control`, by default the first, with the corrected t-test
    or the plain one.
    """
    check_order("write_comparison(folder, result)", folder)
    control = result.control(control)
    sections = [
        _overview(result, control, corrected),
        *(_measure_section(result, measure, control, corrected) for measure in result.measures),
    ]
    document = Document(f"Comparison of {len(result.models)} models", sections)
    write_folder(folder, document, result.folds)
    return document


def legend(control: str, corrected: bool) -> str:
    return (
        "Scores are the mean ± standard deviation over the splits; the best of a row is bold, or "
        f"starred in the terminal. {BETTER} means that {control} is significantly better and "
        f"{WORSE} that it is worse, by the {'corrected' if corrected else 'plain'} paired t-test "
        f"at {LEVEL}. Wins, ties and losses are those of {control}."
    )


def rank_figure(title: str, test: Friedman, control: str | None) -> Figure:
    draw = partial(plots.critical_difference, test, control)
    return Figure(title, draw, 6.4, 1.2 + 0.17 * len(test.mean_ranks))


def _overview(result: Comparison, control: str, corrected: bool) -> Section:
    scoring = result.scoring
    protocol = (
        f"{result.splitting}. Tied top labels: {scoring.ties}. Floor under KL: "
        f"{scoring.kl_floor:g}. Any tuning used {scoring.inner_folds} folds of each training set. "
        f"Computed with ldlkit {result.version}."
    )
    seconds = result.folds.groupby("model")["seconds"].mean()
    models = [[name, f"{seconds[name]:.2f}", set_up] for name, set_up in result.models.items()]
    return Section(
        "Set-up",
        [
            protocol,
            *_how_tested(result, control, corrected),
            Table("Data", ["data", "size"], [[name, s.size] for name, s in result.sets.items()]),
            Table("Models", ["model", "seconds a cell", "estimator"], models),
            *result.notes,
            *_reductions_table(result),
            *notes_table(result.folds),
        ],
    )


def _reductions_table(result: Comparison) -> list[Table]:
    """On which of several sets a model was itself."""
    folds = result.folds.assign(reduced=result.folds["reduces_to"] != "")
    fits = folds[folds["status"] == OK].groupby(["data", "model"], sort=False)["reduced"]
    models = folds.loc[folds["reduced"], "model"].unique()
    if len(result.sets) == 1 or not len(models):
        return []
    cells = fits.apply(lambda reduced: f"{(~reduced).sum()} of {len(reduced)}").unstack()
    cells = cells.reindex(index=list(result.sets), columns=models).fillna("n/a")
    return [as_table("Fits that kept the model's own terms", cells)]


def _how_tested(result: Comparison, control: str, corrected: bool) -> list[str]:
    single = [name for name, part in result.sets.items() if len(part.splits) == 1]
    untested = (
        f"There is only one split of {listing(single)}, and so no standard deviation and no "
        "t-test: a difference between two models there may be chance."
    )
    if len(single) == len(result.sets):
        return [f"The best score of a row is bold, or starred in the terminal. {untested}"]
    return [legend(control, corrected), *[untested] * bool(single)]


def _measure_section(result: Comparison, measure: str, control: str, corrected: bool) -> Section:
    verdicts = result.verdicts(measure, control, corrected=corrected)
    cells = tested_cells(result, measure, verdicts, result.models)
    better = "higher" if metrics.get(measure).larger_is_better else "lower"
    title = f"Mean {measure}; {better} is better"
    if len(result.sets) == 1:
        scores = result.scores(next(iter(result.sets)), measure)
        draw = partial(plots.split_scores, scores, measure)
        figure = Figure(f"{measure} on each split", draw, height=0.8 + 0.25 * len(result.models))
        return Section(measure, [as_table(title, cells), figure])

    totals = {
        "win/tie/loss": verdicts.apply(tally),
        "Wilcoxon p (Holm)": result.wilcoxon(measure, control)["p_holm"].map("{:.3g}".format),
    }
    across: list[str | Figure] = []
    if result.mean(measure).notna().all().sum() >= 2:
        test = result.friedman(measure)
        totals["mean rank"] = test.mean_ranks.map("{:.2f}".format)
        across = [_friedman_in_words(test), rank_figure(f"{measure}: all pairs", test, None)]
        if control in test.mean_ranks:
            across.append(rank_figure(f"{measure}: against {control}", test, control))
    footer = pd.DataFrame(totals, index=cells.columns).fillna("").T
    return Section(measure, [as_table(title, pd.concat([cells, footer])), *across])


def _friedman_in_words(test: Friedman) -> str:
    return (
        f"Friedman's test of the {len(test.mean_ranks)} models that finished on all {test.n_sets} "
        f"sets: F = {test.statistic:.4f}, critical value {test.critical_value:.4f}, "
        f"p = {test.p_value:.3g}. {'They differ' if test.rejects else 'No difference is shown'}."
    )
