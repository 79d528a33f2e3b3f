"""The options that say how a table is read, in groups that commands share."""

from dataclasses import asdict, dataclass, fields
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ldlkit._support.comma_lists import comma_list
from ldlkit._support.names import listing
from ldlkit.cli.options import Ordered, Text
from ldlkit.cli.output import note

if TYPE_CHECKING:
    from ldlkit.datasets import Dataset
    from ldlkit.tables.formats import ReadOptions
    from ldlkit.tables.streams import StreamedDataset


@dataclass(frozen=True)
class FileOptions:
    """For every command that reads a table."""

    item: Annotated[Text, Option(help="The column that names each item.")] = None
    join: Annotated[Text, Option(help="A table of the items' features, matched by --item.")] = None
    sheet: Annotated[Text, Option(help="The sheet of a workbook.")] = None
    encoding: Annotated[Text, Option(help="The encoding of a text file, such as latin2.")] = None
    header_rows: Annotated[int | None, Option(help="How many rows the header takes.")] = None
    missing: Annotated[Text, Option(help="Further codes for a missing value: -1,refused")] = None
    decimal: Annotated[Text, Option(help="The decimal mark, where 1,234 is ambiguous.")] = None
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None

    @property
    def files(self) -> tuple[Text, ...]:
        """The further files that are read, and so must not be written."""
        return (self.join,)

    def settings(self, defaults: dict[str, Any] | None = None) -> dict[str, Any]:
        """As the library's keywords. `defaults` stand in for options that are not given."""
        settings = asdict(self) | {"missing": tuple(comma_list(self.missing))}
        return settings | {
            name: settings.get(name) or each for name, each in (defaults or {}).items()
        }

    def reading(self) -> "ReadOptions":
        from ldlkit.tables.formats import ReadOptions

        names = {field.name for field in fields(ReadOptions)}
        return ReadOptions(
            **{name: each for name, each in self.settings().items() if name in names}
        )


@dataclass(frozen=True)
class ColumnOptions(FileOptions):
    """For those that also read its labels."""

    labels: Annotated[
        Text,
        Option(
            help="A column for each label (a,b,c), or one of answers or shares. "
            "With --vote, the answers in order."
        ),
    ] = None
    vote: Annotated[
        Text, Option(help="The column of votes, or of lists of votes; or one for each rater.")
    ] = None
    count: Annotated[
        Text, Option(help="With --item and --vote, the column with each line's number of votes.")
    ] = None
    rater: Annotated[Text, Option(help="The column that says who gave the vote.")] = None
    features: Annotated[
        Text, Option(help="The columns to use; a..b is a range. Default: all that are of use.")
    ] = None
    drop: Annotated[Text, Option(help="Columns not to use.")] = None
    categorical: Annotated[Text, Option(help="Columns to read as categories.")] = None
    text: Annotated[Text, Option(help="Columns to read as free text.")] = None
    image: Annotated[Text, Option(help="Columns of image paths, from the table's folder.")] = None
    encoder: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="A pretrained model for text or images: a Hugging Face name or a folder. "
            "Give it twice for both.",
        ),
    ] = None
    blank_as_zero: Annotated[
        bool, Option("--blank-as-zero", help="A blank label cell means no votes.")
    ] = False

    def read(self, source: str, model: Any = None, **defaults: Any) -> "Dataset":
        """Read data for a model and print its notes. `defaults` stand in for options not given."""
        from ldlkit.estimators.scoring import predicts_sets, takes_gaps
        from ldlkit.tables import read_dataset

        gaps, empty = takes_gaps(model), predicts_sets(model)
        data = read_dataset(source, **self.settings(defaults), allow_gaps=gaps, allow_empty=empty)
        note(*data.notes, f"{data.name}: {data.size}.", *_features_in_brief(data))
        return data


@dataclass(frozen=True)
class DataOptions(ColumnOptions):
    """For those that train or score a model."""

    available: Annotated[
        Text,
        Option(
            metavar="PATTERN", help="Yes/no columns of what is on offer, such as stands_{label}."
        ),
    ] = None
    absent: Annotated[
        str,
        Option(
            metavar="zero|unavailable",
            help="What a label is that an item has no line for. 'unavailable' also covers a blank "
            "label cell.",
        ),
    ] = "zero"
    per_label: Annotated[
        list[str] | None,
        Option(
            metavar="PATTERN",
            help="Columns with a value for each label, such as price_{label}; with --count, one "
            "column. Repeatable.",
        ),
    ] = None
    previous: Annotated[
        Text, Option(metavar="PATTERN", help="Each label's earlier share or count: last_{label}.")
    ] = None
    time: Annotated[
        Text, Option(help="A column of dates, years or waves. Every split then goes forward.")
    ] = None
    ordered: Ordered = None
    weight: Annotated[
        Text,
        Option(
            help="A column of row weights, 'total' for the number of votes, or 'equal'. "
            "Default: trust each row as far as its votes warrant."
        ),
    ] = None
    group: Annotated[Text, Option(help="Rows that agree in this column stay in one fold.")] = None
    split: Annotated[
        Text, Option(help="Score on the rows marked 'test' in this column; train on the others.")
    ] = None
    test: Annotated[Text, Option(metavar="FILE", help="Score on this file's rows.")] = None

    @property
    def files(self) -> tuple[Text, ...]:
        return self.join, self.test

    def read_as_trained(self, source: str, model: Any, labels: list[str]) -> "Dataset":
        """Read data with the features that a fitted model has, in their kinds and roles."""
        from ldlkit.workflow.model_inputs import options_as_trained

        return self.read(source, model, labels=labels, **options_as_trained(model))

    def stream(self, source: str, *, on_dask: bool) -> "StreamedDataset":
        from ldlkit.tables import stream_dataset

        data = stream_dataset(source, on_dask=on_dask, **self.settings())
        size = f"{data.sample.name}: {data.size}, read in blocks."
        note(*data.sample.notes, size, *_features_in_brief(data.sample))
        return data


def _features_in_brief(data: "Dataset") -> list[str]:
    return [f"Features: {listing(data.X.columns, 12)}."] if hasattr(data.X, "columns") else []
