"""Options that several commands share."""

import ast
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

DEFAULT_MODEL = "auto"

Text = str | None
Source = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A table (CSV, xlsx, JSON, Parquet, ...), a .mat file, a benchmark's name, "
        "or - for standard input.",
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
Keep = Annotated[Text, Option(help="Columns to copy into the output, as typed.")]
TableOutput = Annotated[
    Path, Option("--output", "-o", help="A .csv, .tsv, .xlsx or .parquet file.")
]
Verbatim = Annotated[
    bool, Option("--verbatim", help="In CSV, put no apostrophe before text such as =1+1.")
]
Ordered = Annotated[
    bool | None,
    Option(
        "--ordered/--unordered",
        help="Whether the labels form a scale. Default: if their names show one.",
    ),
]
Report = Annotated[Path | None, Option("--output", "-o", help="Also write an HTML report.")]


def with_option_group(command: Callable[..., None]) -> Callable[..., None]:
    """Show the fields of each of the command's dataclass parameters as options of its own."""
    signature = inspect.signature(command)
    parameters = signature.parameters.values()
    groups: dict[str, Any] = {
        p.name: p.annotation for p in parameters if is_dataclass(p.annotation)
    }
    own = [parameter for parameter in parameters if parameter.name not in groups]
    shared = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for group in groups.values()
        for parameter in inspect.signature(group).parameters.values()
    ]

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})
        command(**given)

    run.__signature__ = signature.replace(parameters=own + shared)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
    return run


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
