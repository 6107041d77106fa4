"""The options of `aioq study`."""

from typing import Annotated

import typer

from aioq.cli.options import RunOptions, option, with_run_options


@with_run_options
def study(
    options: RunOptions,
    bank: Annotated[
        list[str] | None, option("PATH|starter|URL", "Score privately on these items, with no --server. Repeatable.")
    ] = None,
    sealed: Annotated[bool, typer.Option("--sealed", help="Add the sealed pool. Needs a verified domain.")] = False,
    against_model: Annotated[str | None, option("NAME", "The first arm. The difference is --model less it.")] = None,
    against_version: Annotated[str | None, option("V", "Its version.")] = None,
    against_url: Annotated[str | None, option("URL", "Its endpoint. Default: --base-url.")] = None,
) -> None:
    """Score or compare models on one large paper, with intervals.

    With --server the study is signed and published. With --bank it is scored on this machine, and nothing is published.

    Only --base-url sees OPENAI_API_KEY and --header, and only --against-url sees AIOQ_AGAINST_API_KEY.

    Exits 0 (done), 1 (stopped; --resume continues), 2 (the study does not hold), 3 (usage, network).
    """
    against = {"against_model": against_model, "against_version": against_version, "against_url": against_url}
    options.run({"bank": bank, "sealed": sealed, **against}, study=True)
