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


def models() -> None:
    """List the models."""
    from ldlkit.estimators.catalogue import MODELS

    rows = [[name, kind.task, kind.method.choose_when] for name, kind in sorted(MODELS.items())]
    show_table("Choose one with --model NAME.", ["name", "predicts", "when to choose it"], rows)
