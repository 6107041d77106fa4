"""The entry point: its commands, and how failures become messages and exit codes."""

import io
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated

import typer

from aioq.cli.audit import audit
from aioq.cli.compare import compare
from aioq.cli.measure import measure
from aioq.cli.show import show
from aioq.cli.study import study
from aioq.cli.verify import verify
from aioq.errors import AioqError
from aioq.terminal import printable

# 1 and 2 are verdicts on a record or a build, so nothing that went wrong on the way to one may exit with them.
NO_VERDICT = 3

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"aioq {version('aioq')}")
        raise typer.Exit


@app.callback()
def _aioq(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Measure or compare models, privately or on a registry, verify a signed record, or audit a whole registry."""


app.command()(measure)
app.command()(study)
app.command()(show)
app.command()(compare)
app.command()(verify)
app.command()(audit)


def run(arguments: Sequence[str] | None = None) -> int:
    try:
        return app(arguments, prog_name="aioq", standalone_mode=False) or 0
    except typer.TyperException as error:
        error.show()  # type: ignore[attr-defined]
    except typer.Abort:
        typer.echo("Stopped.", err=True)
    except AioqError as error:
        typer.echo("Error: " + "\n".join(map(printable, str(error).split("\n"))), err=True)
    except SystemExit:
        # Typer and rich exit with 1 when a pipe's reader has gone.
        pass
    except Exception:
        traceback.print_exc()
    return NO_VERDICT


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.exit(run())
