"""`aioq compare`."""

from pathlib import Path
from typing import Annotated

import typer

from aioq.cli.output import JsonOption, errors_as_json, print_json


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD_RUN", help="A finished run of aioq study --bank.")],
    new: Annotated[Path, typer.Argument(metavar="NEW_RUN", help="Another, of the same bank.")],
    fail_if_lower: Annotated[
        bool, typer.Option("--fail-if-lower", help="Exit 1 if a gate or a provision is lower in NEW_RUN.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Compare two private runs item by item, each by its last arm.

    Exits 0 (compared), 1 (lower, with --fail-if-lower), 3 (not compared: unfinished, another bank, usage).
    """
    from aioq.analysis.comparison import compare_runs
    from aioq.analysis.terminal import print_comparison

    with errors_as_json(as_json):
        comparison = compare_runs(old, new)
    if as_json:
        print_json(comparison)
    else:
        print_comparison(comparison, old, new)
    raise typer.Exit(1 if fail_if_lower and comparison["lower"] else 0)
