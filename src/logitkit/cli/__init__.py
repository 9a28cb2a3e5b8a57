"""The `logitkit` command. Commands import NumPy and the rest only when they run, to keep `--help` quick."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from logitkit.cli import evaluate, export, predict, trace
from logitkit.cli.fit import EXAMPLES, fit
from logitkit.errors import InputError
from logitkit.kernels import notice

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(epilog=EXAMPLES, no_args_is_help=True)(fit)
app.command(epilog=predict.EXAMPLES, no_args_is_help=True)(predict.predict)
app.command(epilog=evaluate.EXAMPLES, no_args_is_help=True)(evaluate.evaluate)
app.command(epilog=export.EXAMPLES, no_args_is_help=True)(export.export)
app.command(epilog=trace.EXAMPLES, no_args_is_help=True)(trace.trace)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"logitkit {version('logitkit')}")
        raise typer.Exit


@app.callback(epilog=EXAMPLES)
def _logitkit(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Logistic regression: right by default, fast, and easy to read."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. Typer itself turns Ctrl-C into status 130 and a closed pipe into silence."""
    if arguments is None:  # The process is ours.
        notice.always = True
        # Imports make many objects and little garbage, so search it less often, and not at exit.
        gc.set_threshold(10_000)
        atexit.register(gc.freeze)
    if hasattr(sys.stdout, "reconfigure"):
        # A name that the terminal's encoding lacks must not cost the user the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="logitkit")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    except MemoryError:
        print("Error: There is not enough memory. Use fewer rows, columns or levels.", file=sys.stderr)
        sys.exit(1)
