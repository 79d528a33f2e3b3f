import ldlkit
from ldlkit._support.names import printable
from ldlkit.cli.options import Source, with_option_group
from ldlkit.cli.output import note, show_table
from ldlkit.cli.reading import DataOptions


@with_option_group
def inspect(source: Source, options: DataOptions) -> None:
    """Show how a table is read: its rows, its labels, and each column's role."""
    found = ldlkit.inspect(source, **options.settings())
    print(*map(printable, found.summary), sep="\n", end="\n\n")
    if not found.labels.empty:
        rows = [
            [label, f"{share:.1%}", *(f"{count:,}" for count in counts)]
            for label, share, *counts in found.labels.itertuples()
        ]
        show_table("Labels", ["label", *found.labels], rows)
    show_table("Columns", ["column", *found.columns], found.columns.itertuples())
    note(*found.notes)
