"""Where a command may write."""

import os
from contextlib import suppress
from pathlib import Path

from ldlkit._support.files import check_writable
from ldlkit.cli.options import Text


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


def check_table_output(output: Path | None, *inputs: Path | Text) -> None:
    from ldlkit.tables.writing import check_table_path

    check_output(output, *inputs)
    if output and str(output) != "-":
        check_table_path(output)


def check_report(report: Path | None, *inputs: Path | Text) -> None:
    check_output(report, *inputs)
    if report and report.suffix.lower() not in {".html", ".htm"}:
        raise ValueError(f"The report is a web page, so {report} should end in .html.")
