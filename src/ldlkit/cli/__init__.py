"""The command line: it parses, calls the library and prints.

Commands import the library inside their bodies, so that `--help` answers at once.
"""

import os
import signal
import sys
import warnings
from concurrent.futures import BrokenExecutor
from typing import Annotated

import typer

from ldlkit import __version__
from ldlkit._support.names import options_as_flags
from ldlkit.cli import comparing, crowd, listings, modelling
from ldlkit.cli.demo import demo
from ldlkit.cli.enhancing import enhance
from ldlkit.cli.explaining import explain
from ldlkit.cli.inspecting import inspect
from ldlkit.cli.output import note

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo,
    inspect,
    modelling.fit,
    modelling.predict,
    modelling.evaluate,
    explain,
    crowd.estimate,
    crowd.raters,
    enhance,
    comparing.compare,
    comparing.reproduce,
    listings.datasets,
    listings.models,
):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ldlkit {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Label distribution learning: predict how votes, ratings or shares split over labels."""


def main() -> None:
    """Run a command. A user's mistake gets one plain message and exit status 1."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed
    # Arrow's own allocator reserves a gigabyte at once, which a limit on memory would refuse.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
    try:
        with options_as_flags():
            app(prog_name="ldlkit")
    except OSError as error:
        note(f"Error: {error.filename}: {error.strerror}." if error.filename else f"Error: {error}")
    except ValueError as error:
        note(f"Error: {' '.join(str(error).splitlines())}")
    except MemoryError:
        note("Error: There is not enough memory for this job.")
    except BrokenExecutor:
        note("Error: A worker process died, perhaps for lack of memory. Try fewer --jobs.")
    sys.exit(1)
