from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import ldlkit
from ldlkit._support.digits import points_text, score_text
from ldlkit._support.names import counted, option, printable
from ldlkit.cli.destinations import check_report
from ldlkit.cli.options import ModelFile, Report, Text, with_option_group
from ldlkit.cli.output import note, show_parts, show_scores, show_table
from ldlkit.cli.reading import DataOptions

if TYPE_CHECKING:
    import pandas as pd

    from ldlkit.workflow import Explanation


@with_option_group
def explain(
    model_file: ModelFile,
    options: DataOptions,
    source: Annotated[
        Text, Argument(metavar="[DATA]", help="Rows to score, or that hold --row.")
    ] = None,
    row: Annotated[
        Text, Option(help="Explain one row of DATA: its number in a spreadsheet, or its --item.")
    ] = None,
    top: Annotated[int, Option(min=1, help="How many features to show.")] = 15,
    folds: Annotated[
        int | None, Option(help="Fit so many copies to DATA, to show how stable the effects are.")
    ] = None,
    report: Report = None,
) -> None:
    """Show which features move which label, or why one row got its prediction."""
    from ldlkit.estimators.scoring import final_step
    from ldlkit.workflow.model_inputs import columns_of

    check_report(report, model_file, source, *options.files)
    model = ldlkit.load(model_file)
    if row is not None:
        if source is None or report:
            raise ValueError(f"{option('row')} needs the DATA that holds it, and writes no report.")
        _show_row(model, source, options, row, top)
        return

    columns, data = columns_of(model), None
    if source is not None:
        labels = [str(label) for label in final_step(model).label_names_] if columns else []
        if labels and not (options.labels or options.vote):
            others = f"{option('labels')} or {option('vote')}"
            note(f"Looking for a column for each label; {others} names other columns.")
        data = options.read_as_trained(source, model, labels)
    explanation = ldlkit.explain(model, data, folds=folds)
    _show_effects(explanation, top)
    if len(words := explanation.word_summary()):
        show_table("Percentage points that a word or phrase moves", words.columns, words.to_numpy())
    if len(importance := explanation.importance.head(top)):
        rows = [(column, score_text(rise)) for column, rise in importance.items()]
        show_table("Permutation importance", ["column", "rise in KL when shuffled"], rows)
    if explanation.parts is not None:
        show_parts(explanation.parts)
    if explanation.coefficients:
        print(*map(printable, explanation.coefficients.splitlines()), "", sep="\n")
    if data is not None and explanation.review:
        show_scores(explanation.review.basis, explanation.review.scores)
    if report:
        ldlkit.write_report(report, explanation)
        note(f"Wrote {report}.")


def _show_effects(explanation: "Explanation", top: int) -> None:
    if len(explanation.effects):
        summary = explanation.summary(top)
        count = f"{len(summary)} of {counted(len(explanation.effects), 'feature')}"
        title = f"Percentage points that a step in each feature moves, on average ({count})"
        show_table(title, summary.columns, summary.to_numpy())
        print(explanation.basis + "\n")
        has_time = {"time", "period"} & set(explanation.kinds.values())
        if explanation.margin.isna().all(axis=None) and not has_time:
            note(f"With the training data, {option('folds', 5)} shows how stable the effects are.")
    elif explanation.is_constant:
        print("The model uses no feature: it gives every row the same shares.\n")


def _show_row(model: Any, source: str, options: DataOptions, row: str, top: int) -> None:
    from ldlkit.tables.as_trained import known_rows
    from ldlkit.tables.rows import position_of
    from ldlkit.workflow.model_inputs import read_features

    keep = [options.item] if options.item else []
    X, kept, notes, _ = read_features(
        model, source, keep, options.reading(), options.item, options.join
    )
    note(*notes)
    with known_rows():
        reasons = ldlkit.explain_row(model, X, position_of(row, kept))
    labels = reasons.prediction.nlargest(8).index
    labels = reasons.prediction.index.intersection(labels, sort=False)

    shown = reasons.contributions.head(top)
    like = min(shown.abs().to_numpy().max(initial=0), 0.005) or 0.005

    def line(name: str, shares: "pd.Series", sign: str, value: str = "") -> list[str]:
        texts = (points_text(share, like=like).replace("+", sign, 1) for share in shares[labels])
        value = value if len(value) <= 40 else f"{value[:19]}…{value[-20:]}"
        return [name, value, *(text.rjust(7) for text in texts)]

    rest = reasons.contributions.iloc[top:].sum() + reasons.remainder
    lines = [
        line("an average row", reasons.average, ""),
        *(line(name, shares, "+", reasons.values[name]) for name, shares in shown.iterrows()),
        line("all else", rest, "+"),
        line("prediction", reasons.prediction, ""),
    ]
    show_table(f"Row {row}, in per cent", ["column", "value", *labels], lines)
    if len(words := reasons.words.head(top)):
        lines = [line(name, shares, "+", word) for (name, word), shares in words.iterrows()]
        show_table("Percentage points that each word adds", ["column", "word", *labels], lines)
