"""`aioq show`."""

from pathlib import Path
from typing import Annotated

import typer

from aioq.cli.options import option
from aioq.cli.output import JsonOption, errors_as_json, print_json
from aioq.terminal import printable


def show(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, finished or not.")],
    html: Annotated[Path | None, option("FILE", "Write every item as one self-contained page.")] = None,
    csv: Annotated[Path | None, option("FILE", "Write a row for each answer.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show what a run lost and scored, or write all its items to a file that only you can read.

    Exits 0 (shown), 3 (usage, or not a run folder).
    """
    from aioq.analysis import exports
    from aioq.analysis.html_page import html_page
    from aioq.analysis.overview import overview_of
    from aioq.analysis.terminal import print_run

    files = [(path, render) for path, render in ((html, html_page), (csv, exports.csv_text)) if path]
    with errors_as_json(as_json):
        overview = overview_of(run)
        exports.check_targets([path for path, _ in files], run)
        for path, render in files:
            exports.save(path, render(overview))
            typer.echo(printable(f"Wrote {path}. {overview.notice or ''}".strip()), err=True)
    if as_json:
        if overview.notice:
            exports.keep_redirected_output_private()
        print_json(exports.document(overview))
    elif not files:
        print_run(overview)
