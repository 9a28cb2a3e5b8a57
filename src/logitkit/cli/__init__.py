"""The `logitkit` command. Commands import NumPy and the rest only when they run, to keep `--help` quick."""

import atexit
import gc
import os
import sys
from typing import Any

import click

from logitkit.cli import evaluate, export, fit, predict, trace
from logitkit.errors import InputError
from logitkit.kernels import notice


class _Commands(click.Group):
    """Turns what a user can cause into one message and an exit status. Click silences a closed pipe."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException(
                "There is not enough memory. Use fewer rows, columns or levels."
            ) from None
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(
    cls=_Commands,
    commands=[fit.fit, predict.predict, evaluate.evaluate, export.export, trace.trace],
    epilog=fit.EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="logitkit", message="%(prog)s %(version)s")
def logitkit() -> None:
    """Logistic regression: right by default, fast, and easy to read."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit."""
    if arguments is None:  # The process is ours.
        notice.always = True
        # Imports make some 250,000 objects and little garbage, so do not search them, then or at exit.
        gc.set_threshold(400_000)
        atexit.register(gc.freeze)
        # NumPy's and SciPy's idle BLAS threads would each spin through the imports. 2**20 cycles is enough.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    if hasattr(sys.stdout, "reconfigure"):
        # A name that the terminal's encoding lacks must not cost the user the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    # On Windows Click would expand a glob into many arguments, quoted or not.
    logitkit(arguments, prog_name="logitkit", windows_expand_args=False)
