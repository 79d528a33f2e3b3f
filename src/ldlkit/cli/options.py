"""Options that several commands share."""

import ast
import csv
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ldlkit._support.files import check_writable
from ldlkit.cli.output import note

if TYPE_CHECKING:
    from ldlkit.datasets import Dataset
    from ldlkit.tables.streams import StreamedDataset

DEFAULT_MODEL = "auto"

Text = str | None
Source = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A CSV, TSV, xlsx, Parquet or .mat file, a benchmark's name, or - for standard input.",
    ),
]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file that `fit` wrote.")]
ModelName = Annotated[str, Option("--model", help="A name from `ldlkit models`.")]
Parameters = Annotated[
    list[str] | None, Option("--param", help="A parameter of the model, as name=value. Repeatable.")
]
Scheduler = Annotated[
    Text, Option(metavar="ADDRESS", help="Work on this Dask scheduler's cluster.")
]
Report = Annotated[Path | None, Option("--output", "-o", help="Also write an HTML report.")]


@dataclass(frozen=True)
class FileOptions:
    item: Annotated[Text, Option(help="The column that names each item.")] = None
    join: Annotated[Text, Option(help="A table of the items' features, matched by --item.")] = None
    sheet: Annotated[Text, Option(help="The sheet of a workbook.")] = None
    decimal: Annotated[Text, Option(help="The decimal mark, where 1,234 is ambiguous.")] = None
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.")
    ] = None


@dataclass(frozen=True)
class DataOptions(FileOptions):
    labels: Annotated[
        Text,
        Option(
            help="Columns of shares (a,b,c), or one of answers. With --vote, the answers in order."
        ),
    ] = None
    features: Annotated[
        Text, Option(help="The columns to use; a..b is a range. Default: all others.")
    ] = None
    drop: Annotated[Text, Option(help="Columns not to use.")] = None
    categorical: Annotated[Text, Option(help="Columns to read as categories.")] = None
    vote: Annotated[Text, Option(help="With one row per vote, the column that holds it.")] = None
    weight: Annotated[
        Text, Option(help="A column of row weights, or 'total' for the number of votes.")
    ] = None
    group: Annotated[Text, Option(help="Rows that agree in this column stay in one fold.")] = None
    blank_as_zero: Annotated[
        bool, Option("--blank-as-zero", help="A blank label cell means no votes.")
    ] = False

    def read(self, source: str, model: Any = None, **defaults: Any) -> "Dataset":
        """Read data for a model and print its notes. `defaults` stand in for options not given."""
        from ldlkit.estimators.scoring import takes_gaps
        from ldlkit.tables import read_dataset

        data = read_dataset(source, **self.settings(defaults), allow_gaps=takes_gaps(model))
        note(*data.notes, f"{data.name}: {data.size}.")
        return data

    def stream(self, source: str, *, on_dask: bool) -> "StreamedDataset":
        from ldlkit.tables import stream_dataset

        data = stream_dataset(source, on_dask=on_dask, **self.settings({}))
        note(*data.sample.notes, f"{data.sample.name}: {data.size}, read in blocks.")
        return data

    def settings(self, defaults: dict[str, Any]) -> dict[str, Any]:
        settings = asdict(self)
        for name in "labels", "features", "drop", "categorical":
            settings[name] = comma_list(settings[name]) or defaults.get(name, [])
        return settings


def with_option_group(command: Callable[..., None]) -> Callable[..., None]:
    """Show the fields of the command's dataclass parameter, `options`, as options of its own."""
    signature = inspect.signature(command)
    group = signature.parameters["options"].annotation
    own = [parameter for parameter in signature.parameters.values() if parameter.name != "options"]
    shared = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in inspect.signature(group).parameters.values()
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        options = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(options=options, **given)

    run.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    return run


def comma_list(text: Text) -> list[str]:
    """Split a,b,"c, d" into names."""
    names = next(csv.reader([text], skipinitialspace=True)) if text else []
    return [name.strip() for name in names if name.strip()]


def build_model(name: str, parameters: list[str] | None) -> Any:
    from ldlkit.estimators.registry import create

    return create(name, **parse_parameters(parameters))


def parse_parameters(parameters: list[str] | None) -> dict[str, Any]:
    values = {}
    for setting in parameters or []:
        key, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise ValueError(f"--param takes name=value, not {setting!r}.")
        values[key] = {"true": True, "false": False, "none": None}.get(text.lower(), text)
        with suppress(ValueError, SyntaxError):
            values[key] = ast.literal_eval(text)
    return values


def check_output(output: Path | None, *inputs: Path | Text) -> None:
    """Refuse, before any work, an output that cannot be written or that is one of the inputs."""
    from ldlkit import datasets

    if output is None or str(output) == "-":
        return
    check_writable(output)
    for source in filter(None, inputs):
        with suppress(ValueError):
            source = source if Path(source).exists() else datasets.locate(str(source)) or source
        if Path(source).is_dir() and output.resolve().is_relative_to(Path(source).resolve()):
            raise ValueError(f"{output} is inside the input folder. Choose another output.")
        with suppress(OSError):
            if os.path.samestat(
                output.stat(), os.fstat(0) if source == "-" else Path(source).stat()
            ):
                raise ValueError(f"{output} is an input of this command. Choose another output.")


def check_report(report: Path | None, *inputs: Path | Text) -> None:
    check_output(report, *inputs)
    if report and report.suffix.lower() not in {".html", ".htm"}:
        raise ValueError(f"The report is a web page, so {report} should end in .html.")
