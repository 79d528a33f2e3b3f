from typing import Annotated

from typer import Argument, Option

from ldlkit.cli.output import show_table


def datasets() -> None:
    """List the benchmark sets, and which of them are on this machine."""
    from ldlkit.datasets import BENCHMARKS, locate
    from ldlkit.datasets.matlab import describe

    rows = [
        [
            name,
            describe(path) if (path := locate(name)) else "not downloaded",
            entry.subject,
            entry.credit,
        ]
        for name, entry in BENCHMARKS.items()
    ]
    title = "Sets come from the folder in LDLKIT_DATA, or are downloaded on first use."
    show_table(title, ["name", "rows x features, labels", "subject", "credit"], rows)


def models(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="A model to describe.")] = None,
    markdown: Annotated[
        bool, Option("--markdown", help="Print the whole catalogue as a Markdown page.")
    ] = False,
) -> None:
    """List the models, or show one's paper, objective and parameters."""
    from ldlkit.reports import catalogue

    if name is not None and markdown:
        raise ValueError("--markdown prints the whole catalogue, so it takes no NAME.")
    if name is not None or markdown:
        print(catalogue.as_markdown() if name is None else catalogue.find(name).as_text())
        return
    rows = [[e.name, e.kind.task, e.kind.method.choose_when] for e in catalogue.entries()]
    title = "Choose with --model NAME, or for yes/no labels with `enhance --method NAME`."
    show_table(title, ["name", "predicts", "when to choose it"], rows)
    print("`ldlkit models NAME` shows the paper, any departures from it, and the parameters.")
